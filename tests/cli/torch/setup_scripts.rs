//! One project's `setup.py` and tests, with no GPU: in the emulator, and against a stand-in for a ROCm torch.

use std::process::Command;

use super::*;

/// It holds the stand-in, and in `cpu` the real torch 2.13 for the CPU that that is made from.
const TORCH: &str = "KERNELWRIGHT_TEST_TORCH_STAND_IN";

fn project() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.tool("cp", &["-r", &format!("{}/fixtures/extension/.", repository().display()), "."]);
    sandbox
}

fn run(sandbox: &Sandbox, line: &str) -> Call {
    let mut command = Command::new(extra(TORCH).join("cpu/bin/python"));
    command.arg("-B").args(shlex::split(line).unwrap()).current_dir(&sandbox.root);
    for name in ["CC", "CXX", "FORCE_CUDA", "KERNELWRIGHT_BACKEND", "CUDA_HOME"] {
        command.env_remove(name);
    }
    Call(command)
        .env("PYTHONPATH", repository().join("python"))
        .env("TORCH_EXTENSIONS_DIR", sandbox.path("build/jit"))
        .env("KERNELWRIGHT_PROGRAM", env!("CARGO_BIN_EXE_kernelwright"))
}

fn for_rocm(call: Call) -> Call {
    let path = std::env::join_paths([repository().join("python"), extra(TORCH)]).unwrap();
    call.env("PYTHONPATH", path)
        .env("ROCM_HOME", extra("KERNELWRIGHT_TEST_ROCM6"))
        .env("ROCM_PATH", "/usr")
        .env("PYTORCH_ROCM_ARCH", "gfx942")
}

#[test]
#[ignore = "needs torch 2.13"]
fn a_projects_own_gpu_tests_run_in_the_emulator_and_a_report_fails_only_its_test() {
    let sandbox = project();
    let build = || run(&sandbox, "setup.py build_ext --inplace").env("KERNELWRIGHT_BACKEND", "emulator");
    let said = build().succeeds().stderr;
    assert!(said.contains("kernels.cu: warning[source-left-out]") && said.contains("FORCE_CUDA=1"), "{said}");
    let install =
        run(&sandbox, "-m pip install --no-build-isolation --no-index --use-pep517 --prefix build/prefix -e .");
    install.env("KERNELWRIGHT_BACKEND", "emulator").env("FORCE_CUDA", "1").succeeds();

    let pytest = "-m pytest -p kernelwright.pytest_plugin -p no:cacheprovider --tb=line";
    assert!(run(&sandbox, pytest).succeeds().stdout.contains(" 8 skipped"));
    let said = run(&sandbox, &format!("{pytest} --kernelwright-emulate")).exits(1).stdout;
    for words in
        [" 2 failed, 6 passed", "RuntimeError: kernels.cu:40: error: divergent barrier", "device-side assert triggered"]
    {
        assert!(said.contains(words), "{said}");
    }
}

#[test]
#[ignore = "needs torch 2.13 and ROCm 6.4"]
fn torchs_own_cuda_extension_gets_our_translation_and_the_module_loads_into_the_stand_in() {
    let sandbox = project();
    sandbox.write("setup.py", sandbox.read("setup.py").replace("\"--keep\"", "\"--keep\", \"--offload-arch=native\""));
    let before = sandbox.files(".");
    for_rocm(run(&sandbox, "setup.py build_ext --inplace")).env("FORCE_CUDA", "1").succeeds();
    let added = sandbox.files(".").into_iter().filter(|file| !before.contains(file) && !file.starts_with("build/"));
    assert_eq!(added.collect::<Vec<_>>(), ["sample.so"]);
    assert!(holds(sandbox.path("sample.so").to_str().unwrap(), "amdhsa--gfx942"));
    let script = "-c 'import torch; torch.ops.load_library(\"sample.so\"); print(torch.ops.sample.has_cuda_11())'";
    assert_eq!(for_rocm(run(&sandbox, script)).succeeds().stdout, "True\n");
}

#[test]
#[ignore = "needs torch 2.13 and ROCm 6.4"]
fn the_users_sources_are_built_even_if_torch_has_translated_them_first() {
    let script = "from setuptools import setup\nfrom glob import glob\nfrom torch.utils.cpp_extension import CUDAExtension\n\
        extension = CUDAExtension('a', glob('cuda/*.cu') + glob('*.cpp'), py_limited_api=True)\nextension.sources.append('more.cuh')\n\
        from kernelwright.torch import BuildExtension\nsetup(name='a', py_modules=[], ext_modules=[extension], cmdclass={'build_ext': BuildExtension})\n";
    let sources =
        [("cuda/a.cu", KERNEL), ("b.cpp", "#include <cuda_runtime.h>\n"), ("more.cuh", ""), ("setup.py", script)];
    let sandbox = Sandbox::with(&sources);
    // The second run's globs find the first one's copies.
    for _ in 0..2 {
        let commands =
            for_rocm(run(&sandbox, "setup.py build_ext")).env("KERNELWRIGHT_FLAGS", "--dry-run").succeeds().stdout;
        let manifest = sandbox.files("build").into_iter().find(|file| file.ends_with("generated.toml")).unwrap();
        let manifest = sandbox.read(&format!("build/{manifest}"));
        assert!(
            sandbox.path("b_hip.cpp").exists() && !manifest.contains("_hip.cpp") && !manifest.contains(".hip"),
            "{manifest}"
        );
        assert_eq!(commands.matches(" -c ").count(), 3, "{commands}");
        assert!(commands.contains("Py_LIMITED_API=0x030A0000") && !commands.contains("torch_python"), "{commands}");
    }
}

#[test]
#[ignore = "needs torch 2.13"]
fn slow_load_inline_binds_a_kernel_that_runs_inside_the_block() {
    let script = r#"
import torch
from kernelwright.torch import emulate, include_paths, load_inline
kernel = "__global__ void fill(float* p) { p[threadIdx.x] = threadIdx.x; }\nvoid run(torch::Tensor x) { fill<<<1, 3>>>(x.data_ptr<float>()); }"
module = load_inline("inline", "void run(torch::Tensor x);", kernel, functions="run", extra_cflags=["-O0"])
with emulate():
    module.run(x := torch.zeros(3, device="cuda"))
print(x.tolist(), torch.cuda.is_available(), bool(include_paths()))
"#;
    let sandbox = Sandbox::with(&[("a.py", script)]);
    assert_eq!(
        run(&sandbox, "a.py").env("KERNELWRIGHT_BACKEND", "emulator").succeeds().stdout,
        "[0.0, 1.0, 2.0] False True\n"
    );
}
