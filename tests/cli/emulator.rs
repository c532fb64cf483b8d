//! The emulator: that it computes what a GPU would, and says so where it cannot.

use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

const WIDTHS: [u32; 2] = [32, 64];

fn fixture(name: &str) -> PathBuf {
    repository().join("fixtures/emulator").join(name)
}

fn build(sandbox: &Sandbox, path: &str, lanes: u32) -> Call {
    sandbox.build_at(path, "emulator").args(&["--arch", &format!("wave{lanes}"), "--kind", "executable"])
}

fn build_fixture(sandbox: &Sandbox, name: &str, lanes: u32) -> Call {
    build(sandbox, fixture(name).to_str().unwrap(), lanes)
}

fn program(call: Call) -> Call {
    Call(Command::new(call.succeeds().artifact()))
}

/// The place in `faults.cu` that a comment marks with a fault's name.
fn place_of(fault: &str) -> String {
    let text = std::fs::read_to_string(fixture("faults.cu")).unwrap();
    format!("faults.cu:{}", text.lines().position(|line| line.ends_with(&format!("// {fault}"))).unwrap() + 1)
}

#[test]
fn programs_behave_as_on_a_gpu_at_both_widths() {
    let sandbox = Sandbox::with(&[]);
    for lanes in WIDTHS {
        let run = program(build_fixture(&sandbox, "semantics", lanes)).succeeds();
        assert_eq!((run.stdout, run.stderr), (format!("cudaSuccess with {lanes} lanes\n"), String::new()));
    }
}

#[test]
fn code_that_assumes_32_lanes_gives_the_hardwares_wrong_sums_on_64() {
    let sandbox = Sandbox::with(&[]);
    let sums = |call| program(call).succeeds().stdout;
    let build = |lanes| build_fixture(&sandbox, "assumes_32_lanes.cu", lanes);
    assert_eq!(sums(build(32)), "8256 8256 8256 8256 40\n");
    assert_eq!(build(32).succeeds().compiled(), 0);
    // Lane 0 of each wavefront sums only its first half: 1..=32 and 65..=96.
    let halves = (1..=32).chain(65..=96).sum::<i32>();
    assert_eq!(sums(build(64)), format!("8256 {halves} 8256 {} 64\n", 2 * halves));
    // Now the code that follows the real width is wrong: an offset of 32 makes each lane add its own value.
    let narrow = sums(build(64).args(&["-D", "KERNELWRIGHT_WARPS_OF_32"]));
    assert_eq!(narrow, format!("8256 {halves} {} 8256 40\n", 2 * halves));
}

#[test]
fn faults_are_reported_at_their_lines() {
    let sandbox = Sandbox::with(&[]);
    let executable = build_fixture(&sandbox, "faults.cu", 32).succeeds().artifact();
    for (fault, status, report, output) in [
        ("skipped", 1, "error: divergent barrier: only 16 of the block's 64 threads", ""),
        ("different", 1, "error: divergent barrier", ""),
        ("uneven", 1, "error: divergent barrier: only 32", ""),
        ("absent", 1, "error: not all lanes of the mask 0xffffffff", ""),
        ("overruns", 1, "outside the 252 bytes of `values`", ""),
        ("returned", 0, "warning: 48 of the block's 64 threads returned", "16 arrived\ncudaSuccess\n"),
        ("cast", 0, "warning: a float does not fit", "cudaSuccess\n"),
        ("shift", 0, "warning: a shift's count", "cudaSuccess\n"),
        ("asserts", 0, "thread: [3,0,0] Assertion `threadIdx.x != 3` failed", "cudaErrorAssert\n"),
    ] {
        let run = Call(Command::new(&executable)).arg(fault).exits(status);
        assert!(run.stderr.contains(&place_of(fault)) && run.stderr.contains(report), "{fault}: {run:?}");
        assert_eq!(run.stdout, output);
        assert!(run.stderr.matches("warning").count() <= 1 && !run.stderr.contains("emulated/"), "{run:?}");
    }
    assert_eq!(Call(Command::new(&executable)).arg("none").succeeds().stderr, "");
}

#[test]
fn address_sanitizer_sees_overruns_and_nothing_else() {
    let sandbox = Sandbox::with(&[]);
    let call = build_fixture(&sandbox, "faults.cu", 64).arg("--debug").env("CXXFLAGS", "-fsanitize=address");
    let executable = call.succeeds().artifact();
    let run = |fault| Call(Command::new(&executable)).arg(fault).env("ASAN_OPTIONS", "detect_stack_use_after_return=1");
    for fault in ["global", "shared", "dynamic"] {
        let report = run(fault).exits(1).stderr;
        assert!(report.contains("AddressSanitizer") && report.contains(&place_of(fault)), "{report}");
    }
    for harmless in ["none", "returned", "asserts"] {
        assert!(!run(harmless).succeeds().stderr.contains("Sanitizer"));
    }
}

#[test]
fn what_cannot_run_is_an_error_at_its_line() {
    let sandbox = Sandbox::with(&[
        ("src/ptx.cu", "__global__ void k(int* p) {\n  asm volatile(\"mov.u32 %0, %%smid;\"\n : \"=r\"(*p));\n}\n"),
        ("src/blas.cu", "\n\n#include <cublas_v2.h>\n"),
        ("src/texture.cu", "cudaTextureObject_t texture;\n"),
        (
            "src/portable.cu",
            "__global__ void old(int* p) {\n#if __CUDA_ARCH__ >= 800\n  asm(\"exit;\");\n#endif\n  asm(\"\" ::: \"memory\");\n}\n",
        ),
    ]);
    let run = build(&sandbox, "src", 32).args(&["--keep-going", "--no-link"]).exits(1);
    let mut places = run.places("error");
    places.sort();
    assert_eq!(places, ["compile-error src/texture.cu:1", "inline-ptx src/ptx.cu:2", "not-emulated src/blas.cu:3"]);
    run.says("compile-error", &["no textures"]).says("cuda-arch", &["750"]);
}

#[test]
fn wrong_widths_and_kinds_are_refused() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let call = |arguments: &[&str]| sandbox.build_at("src", "emulator").arg("--dry-run").args(arguments);
    call(&["--arch", "gfx90a"]).exits(2).says("unknown-arch", &["gfx90a", "wave64"]);
    call(&["--arch", "wave32,wave64"]).exits(2).says("unknown-arch", &["one width"]);
    call(&["--kind", "device-code"]).exits(2).says("unsupported-kind", &["device-code"]);
    assert_eq!(call(&[]).succeeds().finished()["archs"][0], "wave32");

    let manifest = |arch| {
        format!("schema = 1\n[target.a.cuda]\nsources = [\"a.cu\"]\n[target.a.emulator]\narchs = [\"{arch}\"]\n")
    };
    sandbox.write("src/kernelwright.toml", manifest("wave64"));
    assert_eq!(call(&[]).succeeds().finished()["archs"][0], "wave64");
    sandbox.write("src/kernelwright.toml", manifest("wave16"));
    assert_eq!(call(&[]).exits(2).places("error"), ["unknown-arch src/kernelwright.toml:5"]);
}

#[test]
fn libraries_of_each_width_work_in_one_process() {
    let sandbox = Sandbox::with(&[
        ("outside/sum.cuh", "template <class T> __global__ void sum(T* p) { __shared__ T s; s = warpSize; *p = s; }"),
        ("src/cuda/a.cu", "#include \"../../outside/sum.cuh\"\nextern \"C\" void run(int* p) { sum<<<1, 2>>>(p); }"),
        (
            "main.cpp",
            "#include <dlfcn.h>\n#include <cstdio>\nextern \"C\" void run(int*);\nint main(int, char** v) { int a, b; run(&a);\n\
             ((void (*)(int*))dlsym(dlopen(v[1], RTLD_NOW), \"run\"))(&b); std::printf(\"%d %d\", a, b); }",
        ),
    ]);
    let library = |arch, kind| sandbox.build_at("src", "emulator").args(&["--arch", arch, "--kind", kind]).succeeds();
    sandbox.tool("g++", &["main.cpp", &library("wave32", "static").artifact(), "-pthread", "-ldl", "-o", "main"]);
    assert_eq!(sandbox.tool(sandbox.path("main"), &[&library("wave64", "shared").artifact()]), "32 64");
}

fn cub_program() -> Sandbox {
    Sandbox::with(&[("a.cu", include_str!("../../fixtures/emulator/cub.cu"))])
}

#[test]
fn cubs_algorithms_agree_with_the_host() {
    assert_eq!(crate::machine::Machine::Emulator.execute(&cub_program(), "a.cu"), "checked\n");
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn slow_hipcub_passes_the_same_checks() {
    assert_eq!(
        crate::machine::Machine::Amd("gfx942", Some(crate::machine::ROCM_6)).execute(&cub_program(), "a.cu"),
        "checked\n"
    );
}
