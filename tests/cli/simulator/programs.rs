//! Self-checking HIP programs, as each release compiles them.

use super::*;

/// Builds a fixture, runs it on each architecture, and returns what it printed there.
fn outputs(rocm: &Rocm, name: &str, flags: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::with(&[]);
    rocm.hipcc(&sandbox, &[&[&fixture(name), "-o", "program"], flags].concat());
    let run = |arch: &&str| {
        let lanes = if arch.starts_with("gfx9") { "64" } else { "32" };
        rocm.kernelwright(&sandbox, &["simulate", "--arch", arch, "./program", arch, lanes]).succeeds().stdout
    };
    rocm.archs.iter().map(run).collect()
}

fn agrees_with_the_host(rocm: &Rocm) {
    for output in outputs(rocm, "selftest.hip", &[]) {
        assert!(output.contains("thread 71: text  1.75 10000000000 z, and a format long enough"), "{output}");
        assert!(output.ends_with("413280 values, 0 wrong\n"), "{output}");
    }
}

fn serves_the_runtime(rocm: &Rocm) {
    assert_eq!(outputs(rocm, "runtime.hip", &[]).concat(), "");
    assert_eq!(outputs(rocm, "waiting.hip", &[]).concat(), "");
}

fn loads_modules_and_libraries(rocm: &Rocm, flags: &[&str]) {
    let sandbox = Sandbox::with(&[("text", "no code")]);
    rocm.hipcc(&sandbox, &[&fixture("modules.cpp"), "-ldl", "-o", "modules"]);
    rocm.hipcc(&sandbox, &[&[&fixture("add.hip"), "--cuda-device-only", "-c", "-o", "add.co"], flags].concat());
    rocm.hipcc(&sandbox, &[&[&fixture("add.hip"), "-fPIC", "-shared", "-o", "add.so"], flags].concat());
    let run = |arch: &str, code: &str| rocm.simulate(&sandbox, arch, &["./modules", code, "./add.so"]);
    for arch in rocm.archs {
        run(arch, "add.co").succeeds();
    }
    run("gfx908", "add.co").exits(100).says("launch-refused", &["no code for gfx908", rocm.archs[0]]);
    run("gfx908", "text").exits(100).says("launch-refused", &["neither an AMD code object"]);
    let whole = std::fs::read(sandbox.path("add.co")).unwrap();
    sandbox.write("cut.co", &whole[..whole.len() / 2]);
    run(rocm.archs[0], "cut.co").exits(100).says("launch-refused", &["cannot be loaded"]);
}

#[test]
fn device_code_agrees_with_the_same_functions_on_the_host() {
    agrees_with_the_host(&Rocm::debian());
}

#[test]
fn the_runtime_serves_ordinary_programs() {
    serves_the_runtime(&Rocm::debian());
}

#[test]
fn unoptimised_code_runs_with_its_calls_and_spills() {
    assert_eq!(outputs(&Rocm::debian(), "waiting.hip", &["-O0"]).concat(), "");
}

#[test]
fn modules_and_libraries_are_loaded_at_run_time() {
    loads_modules_and_libraries(&Rocm::debian(), &[]);
}

#[test]
fn relocatable_units_share_their_variables() {
    let main = "#include <hip/hip_runtime.h>\nextern __device__ int total;\nvoid add(int);\n\
        __global__ void twice() { total *= 2; }\n\
        int main() { add(20); twice<<<1, 1>>>(); int got; hipMemcpyFromSymbol(&got, total, 4); return got; }";
    let other = "#include <hip/hip_runtime.h>\n__device__ int total = 1;\n\
        __global__ void k(int n) { total += n; }\nvoid add(int n) { k<<<1, 1>>>(n); }";
    let (rocm, sandbox) =
        (Rocm { archs: &["gfx90a"], ..Rocm::debian() }, Sandbox::with(&[("a.hip", main), ("b.hip", other)]));
    rocm.hipcc(&sandbox, &["-fgpu-rdc", "a.hip", "b.hip", "-o", "program"]);
    rocm.simulate(&sandbox, "gfx90a", &["./program"]).exits(42);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn what_rocm_6_compiles_runs() {
    let rocm = Rocm::six();
    agrees_with_the_host(&rocm);
    serves_the_runtime(&rocm);
    loads_modules_and_libraries(&rocm, &["--offload-compress"]);
    assert_eq!(outputs(&rocm, "library.hip", &[]), ["library: 0 wrong\n"; 2]);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn what_rocm_7_compiles_runs() {
    let rocm = Rocm::seven();
    agrees_with_the_host(&rocm);
    serves_the_runtime(&rocm);
    loads_modules_and_libraries(&rocm, &["--offload-compress"]);
}
