//! Agreement with the vendors' own tools, and with a real Ascend build.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

fn names(list: &Value) -> BTreeSet<String> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
#[ignore = "needs CUDA 12.9 with cuobjdump"]
fn agrees_with_cuobjdump() {
    let (sandbox, bin) = (Sandbox::with(&[]), extra("KERNELWRIGHT_TEST_CUDA12").join("bin"));
    let codes = "-gencode=arch=compute_75,code=[sm_75,compute_75] -gencode=arch=compute_120,code=compute_120";
    // This cuobjdump does not see the `a` in a newer nvcc's machine code.
    for (nvcc, packing, arch) in [(bin.join("nvcc"), "speed", "90a"), (real_compiler("cuda"), "size", "90")] {
        let codes = format!("{codes} -gencode=arch=compute_{arch},code=sm_{arch}");
        let flags = format!("-ccbin g++ -c {codes} -Xfatbin=-compress-all --compress-mode={packing}");
        sandbox.compile(nvcc, "fill", &flags, "a.o");
        let dump = |flag| sandbox.tool(bin.join("cuobjdump"), &[flag, "a.o"]);
        let listed = |flag| dump(flag).lines().map(|line| line.rsplit('.').nth(1).unwrap().to_owned()).collect();
        let artifact = sandbox.artifact("a.o");
        let ours = |form: &str| -> BTreeSet<_> {
            let images = artifact["images"].as_array().unwrap().iter().filter(|image| image["form"] == form);
            images.map(|image| image["arch"].as_str().unwrap().replace("compute_", "sm_")).collect()
        };
        assert_eq!((ours("machine-code"), ours("ptx")), (listed("-lelf"), listed("-lptx")));
        let symbols = dump("-symbols");
        let entries = symbols.lines().filter(|line| line.contains("STO_ENTRY"));
        assert_eq!(
            names(&artifact["kernels"]),
            entries.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
        );
    }
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn agrees_with_clang_offload_bundler() {
    let (sandbox, rocm) = (Sandbox::with(&[]), extra("KERNELWRIGHT_TEST_ROCM6"));
    let (hipcc, archs) = (rocm.join("bin/hipcc"), "-c -fPIC --offload-arch=gfx90a:xnack+ --offload-arch=gfx1030");
    for (compiler, flags, object) in [
        (&real_compiler("rocm"), "-O2", "old.o"),
        (&hipcc, "--offload-compress", "a.o"),
        (&hipcc, "--offload-compress --offload-arch=gfx11-generic -mcode-object-version=6", "b.o"),
    ] {
        sandbox.compile(compiler, &object[..1], &format!("{archs} {flags}"), object);
        sandbox.tool("objcopy", &["-O", "binary", "--only-section=.hip_fatbin", object, "bundle"]);
        let listed =
            sandbox.tool(rocm.join("llvm/bin/clang-offload-bundler"), &["--list", "--type=o", "--input=bundle"]);
        let theirs = listed.lines().filter_map(|id| Some(id[id.find("gfx")?..].to_owned())).collect();
        assert_eq!(names(&sandbox.artifact(object)["archs"]), theirs);
    }
    sandbox.tool("g++", &["-shared", "old.o", "a.o", "b.o", "-o", "all.so"]);
    assert_eq!(sandbox.artifact("all.so")["kernels"], json!(["_Z1aPi", "_Z1bPi", "_Z1oPi"]));
    sandbox.judge("b.o", "gfx1101", 0);
    sandbox.judge("all.so", "gfx1101", 1).says("wrong-arch", &["only 1 of its 3 kernels"]);

    sandbox.compile(&hipcc, "fill", &format!("{archs} -fgpu-rdc --offload-new-driver"), "new.o");
    assert_eq!(sandbox.code_in("new.o"), json!([["rocm"], ["gfx90a:xnack+", "gfx1030"], ["_Z4fillPi"]]));
}

#[test]
#[ignore = "needs PyPI"]
fn recognises_the_ascend_library_in_pto_kernels() {
    let sandbox = Sandbox::with(&[]);
    let download = "-m pip download --no-deps --only-binary=:all: --python-version=3.11 --platform=manylinux_2_34_x86_64 pto-kernels==0.1.7";
    sandbox.tool("python3", &download.split(' ').collect::<Vec<_>>());
    let [wheel] = sandbox.files("").try_into().unwrap();
    let artifact = sandbox.artifact(&wheel);
    let library = &artifact["members"][0];
    assert!(library["file"].as_str().unwrap().ends_with("libno_workspace_kernel.so"));
    assert_eq!((&artifact["backends"], &library["images"][0]["count"]), (&json!(["ascend"]), &json!(21)));
    assert!(names(&artifact["kernels"]).contains("triv_inv_col_sweep_fp16"));
    sandbox.judge(&wheel, "sm_80", 1).says("wrong-arch", &["ascend", "none for cuda"]);
}
