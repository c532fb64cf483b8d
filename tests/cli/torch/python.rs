//! The Python package, with a real torch.

use std::process::Command;

use super::importing::module;
use super::*;

const SCALE: &str = r#"#include <torch/csrc/utils/pybind.h>
#include "factor.h"
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", [](at::Tensor x) { return x.mul(FACTOR).add(OFFSET + SHIFT); }); }
"#;

const FILL: &str = r#"#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
__global__ void fill(int* p) { *p = VALUE; }
int launch(int* p) {
  if (!p) return VALUE;
  fill<<<1, 1, 0, c10::cuda::getCurrentCUDAStream()>>>(p);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return 0;
}
"#;

fn setup(imports: &str, extension: &str) -> String {
    format!(
        "from setuptools import setup\n{imports}\nfrom kernelwright.torch import BuildExtension\n\
         setup(name='demo', version='1', packages=['demo'], ext_modules=[{extension}], cmdclass={{'build_ext': BuildExtension}})\n"
    )
}

/// Runs Python with this checkout's package and program.
fn run(sandbox: &Sandbox, arguments: &[&str]) -> Call {
    let mut command = Command::new(python());
    command.arg("-B").args(arguments).current_dir(&sandbox.root).env_remove("CC").env_remove("CXX");
    Call(command)
        .env("PYTHONPATH", repository().join("python"))
        .env("KERNELWRIGHT_PROGRAM", env!("CARGO_BIN_EXE_kernelwright"))
}

fn modules(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    sandbox.files(folder).into_iter().filter(|file| file.ends_with(".so") && !file.contains("linked")).collect()
}

#[test]
#[ignore = "needs torch"]
fn a_cpu_extension_builds_with_one_changed_import_and_computes() {
    let extension = "CppExtension('demo._C', ['c src/scale.cpp'], include_dirs=['include', 'absent'], \
        define_macros=[('OFFSET', '1')], extra_compile_args={'cxx': ['-O0', '-g0', '-DSHIFT=10']})";
    let sandbox = Sandbox::with(&[
        ("setup.py", &setup("from torch.utils.cpp_extension import CppExtension", extension)),
        ("demo/__init__.py", ""),
        ("include/factor.h", "#define FACTOR 3\n"),
        ("c src/scale.cpp", SCALE),
    ]);
    let built = run(&sandbox, &["setup.py", "build_ext", "--inplace"]).env("MAX_JOBS", "1").succeeds();
    assert!(built.stderr.contains("from MAX_JOBS"), "{}", built.stderr);
    let computes = "import torch; from demo import _C; print(_C.scale(torch.tensor([1, 2])).tolist())";
    assert_eq!(run(&sandbox, &["-c", computes]).succeeds().stdout, "[14, 17]\n");

    sandbox.write("c src/scale.cpp", "int no_binding;");
    assert!(run(&sandbox, &["setup.py", "build_ext", "--inplace"]).exits(1).stderr.contains("PyInit__C"));
    assert_eq!(modules(&sandbox, "."), [""; 0]);
}

#[test]
#[ignore = "needs torch"]
fn several_extensions_are_built_at_once_and_each_lands_in_its_place() {
    let extensions = "CppExtension(name, ['a.cpp'], define_macros=[('A', str(n))]) \
        for n, name in enumerate(['demo.a', 'demo.b', 'demo.inner.a'])";
    let script = setup("from kernelwright.torch import CppExtension", extensions);
    let source = module("TORCH_EXTENSION_NAME", "", "A");
    let files = [("setup.py", &*script), ("demo/__init__.py", ""), ("demo/inner/__init__.py", ""), ("a.cpp", &source)];
    let sandbox = Sandbox::with(&files);
    let builds =
        || run(&sandbox, &["setup.py", "build_ext", "--inplace"]).succeeds().stderr.matches("Finished").count();
    assert_eq!(builds(), 2, "two modules of one name cannot be in one build");
    let answers = "from demo import a, b; from demo.inner import a as c; print(a.answer, b.answer, c.answer)";
    assert_eq!(run(&sandbox, &["-c", answers]).succeeds().stdout, "0 1 2\n");

    let subclass = "class Each(BuildExtension):\n    def build_extension(self, ext):\n        \
        ext.define_macros = [('A', '7')]\n        super().build_extension(ext)\nsetup(";
    sandbox.write("setup.py", script.replace("setup(", subclass).replace(": BuildExtension}", ": Each}"));
    assert_eq!(builds(), 3);
    assert_eq!(run(&sandbox, &["-c", answers]).succeeds().stdout, "7 7 7\n");
}

#[test]
#[ignore = "needs torch"]
fn wheels_and_editable_installs_hold_the_module() {
    let script = setup("from kernelwright.torch import CppExtension", "CppExtension('demo._C', ['a.cpp'])");
    let source = module("TORCH_EXTENSION_NAME", "", "42");
    let sandbox = Sandbox::with(&[("setup.py", &script), ("demo/__init__.py", ""), ("a.cpp", &source)]);
    let pip = |arguments: &[&str]| {
        run(&sandbox, &["-m", "pip"])
            .args(arguments)
            .args(&["--no-build-isolation", "--no-deps", "--no-index"])
            .succeeds()
    };
    pip(&["wheel", ".", "--wheel-dir", "dist"]);
    let wheel = format!("dist/{}", sandbox.files("dist")[0]);
    assert!(run(&sandbox, &["-m", "zipfile", "-l", &wheel]).succeeds().stdout.contains("demo/_C.cpython-"));
    assert!(modules(&sandbox, "demo").is_empty());
    pip(&["install", "--use-pep517", "--editable", ".", "--prefix", "prefix"]);
    assert_eq!(modules(&sandbox, "demo").len(), 1);
}

#[test]
#[ignore = "needs torch and CUDA 12"]
fn a_cuda_extension_links_and_imports_with_no_gpu() {
    let extension = "CUDAExtension('demo._C', ['a.cpp', 'fill.cu'], extra_compile_args={'nvcc': ['-O2', '-DVALUE=7']})";
    let sandbox = Sandbox::with(&[
        ("setup.py", &setup("from torch.utils.cpp_extension import CUDAExtension", extension)),
        ("demo/__init__.py", ""),
        ("a.cpp", &module("TORCH_EXTENSION_NAME", "int launch(int*);", "launch(nullptr)")),
        ("fill.cu", FILL),
    ]);
    let build =
        run(&sandbox, &["setup.py", "build_ext", "--inplace"]).env("CUDA_HOME", extra("KERNELWRIGHT_TEST_CUDA12"));
    let built = build.env("TORCH_CUDA_ARCH_LIST", "8.6+PTX").succeeds();
    assert!(built.stderr.contains("sm_86, compute_86 (from TORCH_CUDA_ARCH_LIST)"), "{}", built.stderr);
    assert_eq!(run(&sandbox, &["-c", "import torch; from demo import _C; print(_C.answer)"]).succeeds().stdout, "7\n");
}

#[test]
#[ignore = "needs torch and ROCm 6.4"]
fn our_cuda_extension_compiles_for_rocm_and_writes_nothing_among_the_sources() {
    let flags = "['--expt-relaxed-constexpr', '-gencode', 'arch=compute_80,code=sm_80', '-DVALUE=7']";
    let extension = format!("CUDAExtension('demo._C', ['csrc/fill.cu'], extra_compile_args={{'nvcc': {flags}}})");
    let script = setup("from kernelwright.torch import CUDAExtension", &extension);
    let sandbox = Sandbox::with(&[("setup.py", &script), ("demo/__init__.py", ""), ("csrc/fill.cu", FILL)]);
    // The ROCm torch has only headers. As a package in the script's folder, it is found before the real one.
    sandbox.write("torch/__init__.py", "raise ImportError");
    for part in ["include", "utils", "version.py"] {
        sandbox.link(&format!("torch/{part}"), extra("KERNELWRIGHT_TEST_TORCH_ROCM").join(part));
    }
    let before = sandbox.snapshot("csrc");
    let build = run(&sandbox, &["setup.py", "build_ext"]).env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6"));
    let built = build.env("PYTORCH_ROCM_ARCH", "gfx942").env("KERNELWRIGHT_FLAGS", "--no-link").succeeds();
    assert!(holds(built.stdout.lines().find(|line| line.ends_with(".o")).unwrap(), "amdhsa--gfx942"));
    assert_eq!(sandbox.snapshot("csrc"), before);
}

#[test]
#[ignore = "needs torch"]
fn load_builds_just_in_time_and_again_after_an_edit() {
    let script = r#"
from pathlib import Path
from kernelwright.torch import BuildError, load
build = lambda: load("jit", "a.cpp", extra_cflags=["-DA=1 -DB=2"], build_directory="out")
first = build()
assert build() is first
Path("a.cpp").write_text(Path("a.cpp").read_text().replace("A + B", "A - B"))
print(first.answer, build().answer)
Path("a.cpp").write_text("oops")
try:
    build()
except BuildError as error:
    print("a.cpp:1" in str(error))
"#;
    let sandbox = Sandbox::with(&[("a.cpp", &module("TORCH_EXTENSION_NAME", "", "A + B"))]);
    assert_eq!(run(&sandbox, &["-c", script]).succeeds().stdout, "3 -1\nTrue\n");
}
