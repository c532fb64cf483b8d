//! PyTorch extensions. Real torch headers take half a minute a file, so the shortcuts are tested on a miniature torch.

mod batches;
mod families;
mod importing;
mod preludes;
mod python;
mod setup_scripts;

use std::collections::BTreeMap;
use std::path::PathBuf;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::support::*;

const LIBRARY: &str = r#"#pragma once
#ifndef AT_SCALE
#define AT_SCALE 3
#endif
namespace at {
#if defined(__CUDACC__) || defined(__HIPCC__)
__host__ __device__
#endif
inline int scaled(int x) {
#ifdef __gfx90a__
  return x * AT_SCALE + 90;
#else
  return x * AT_SCALE;
#endif
}
}
"#;

/// A project beside a torch that has one header, for the backend's toolkit.
fn miniature(backend: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.write("torch/include/ATen/ATen.h", LIBRARY);
    let facts = match backend {
        "cpu" => "cuda = None\nhip = None".to_owned(),
        "rocm" => "cuda = None\nhip = '6.4.0'".to_owned(),
        _ => {
            let banner = sandbox.tool(real_compiler("cuda"), &["--version"]);
            format!("cuda = '{}'\nhip = None", banner.split("release ").nth(1).unwrap().split(',').next().unwrap())
        }
    };
    sandbox.write("torch/version.py", format!("__version__ = '2.7.1'\n{facts}\n"));
    sandbox
}

fn compile(sandbox: &Sandbox, backend: &str) -> Call {
    sandbox.build(backend).args(&["--kind", "torch-extension", "--torch", "torch", "--no-link"])
}

fn python() -> PathBuf {
    extra("KERNELWRIGHT_TEST_TORCH").join("bin/python")
}

/// The machine code of each function whose name holds `word`, in these objects and in the GPU images inside them.
fn code_of(word: &str, objects: &[String]) -> BTreeMap<(String, u32), Vec<u8>> {
    let mut code = BTreeMap::new();
    for bytes in objects.iter().map(|path| std::fs::read(path).unwrap()) {
        for image in memchr::memmem::find_iter(&bytes, b"\x7fELF").map(|start| &bytes[start..]) {
            let (file, target) =
                (object::File::parse(image).unwrap(), u32::from_le_bytes(image[48..52].try_into().unwrap()));
            for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition()) {
                let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
                let body = section.data_range(symbol.address(), symbol.size()).unwrap().unwrap();
                code.insert((symbol.name().unwrap().to_owned(), target), body.to_vec());
            }
        }
    }
    code.retain(|(name, _), _| name.contains(word));
    code
}

#[test]
fn a_missing_or_wrong_torch_is_named_with_the_cure() {
    let sandbox = miniature("cpu", &[("src/a.cpp", "")]);
    let build = |folder| sandbox.build("cpu").args(&["--kind", "torch-extension", "--torch", folder]);
    build(".").exits(2).says("bad-torch", &["did you mean", "/torch"]);
    build("torch").exits(1).says("bad-torch", &["libc10.so", "--no-link"]);
    sandbox.tool("python3", &["-m", "venv", "--without-pip", "bare"]);
    let without = sandbox.build("cpu").args(&["--kind", "torch-extension", "--python", "bare/bin/python"]);
    without.exits(1).says("missing-torch", &["bare/bin/python", "--torch"]);
}

#[test]
fn torchs_headers_come_before_another_copy_in_a_system_folder() {
    let sandbox =
        miniature("cpu", &[("src/a.cpp", "#include <ATen/ATen.h>\n"), ("other/ATen/ATen.h", "#error other\n")]);
    let flags = format!("host-flags = [\"-isystem\", {:?}]", sandbox.path("other"));
    sandbox.write("src/kernelwright.toml", format!("schema = 1\n[target.t]\nsources = [\"a.cpp\"]\n{flags}\n"));
    assert_eq!(compile(&sandbox, "cpu").succeeds().compiled(), 1);
}

#[test]
fn translation_follows_the_hipify_of_the_torch_in_use() {
    let source = "#include <c10/cuda/CUDAGuard.h>\n#include <THC/THCAtomics.cuh>\nat::cuda::CUDAGuard guard;\n";
    for (hipify, expected) in [
        ("1.0.0", ["ATen/hip/impl/HIPGuardImplMasqueradingAsCUDA.h", "at::hip::HIPGuardMasqueradingAsCUDA"]),
        ("2.0.0", ["c10/hip/HIPGuard.h", "at::cuda::CUDAGuard"]),
    ] {
        let sandbox = miniature("rocm", &[("src/binding.cpp", source)]);
        sandbox.write("torch/utils/hipify/version.py", format!("__version__ = '{hipify}'\n"));
        let (namespace, class) = expected[1].rsplit_once("::").unwrap();
        sandbox.write(
            &format!("torch/include/{}", expected[0]),
            format!("namespace {namespace} {{ struct {class} {{}}; }}"),
        );
        sandbox.write("torch/include/THH/THHAtomics.cuh", "");
        let before = sandbox.snapshot("src");
        assert_eq!(compile(&sandbox, "rocm").succeeds().compiled(), 1);
        assert_eq!(sandbox.snapshot("src"), before);

        let offline = || sandbox.kernelwright(&["hipify", "src", "--out", "mirror"]);
        assert!(offline().succeeds().stderr.contains("--torch"));
        assert!(sandbox.read("mirror/binding.cpp").ends_with(source));
        assert!(!offline().args(&["--torch", "torch"]).succeeds().stderr.contains("--torch"));
        assert!(expected.iter().all(|name| sandbox.read("mirror/binding.cpp").contains(name)));
    }
}
