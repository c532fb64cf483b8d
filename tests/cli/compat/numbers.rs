//! The differential test of `fixtures/compat/numbers`: every function's type and values against its reference.

use super::*;

/// The program fails on any difference. This makes sure that it compared something.
fn assert_rows(output: &str, at_least: u32) {
    let rows: u32 = output.split(' ').next().and_then(|rows| rows.parse().ok()).unwrap_or_else(|| panic!("{output}"));
    assert!(rows >= at_least && output.ends_with(" 0 rows differ\n"), "{output}");
}

fn agree_on(machine: Machine) {
    assert_rows(&execute(machine, "numbers"), 1500);
}

#[test]
fn on_the_oldest_hip() {
    agree_on(OLDEST_HIP);
}

#[test]
fn in_the_emulator() {
    agree_on(Machine::Emulator);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn on_rocm_6() {
    agree_on(Machine::Amd("gfx942,gfx1100", Some(ROCM_6)));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn slow_on_rocm_7() {
    agree_on(Machine::Amd("gfx942", Some(ROCM_7)));
}

#[test]
#[ignore = "needs an H100 or H200"]
fn gpu_gives_what_the_references_say() {
    agree_on(Machine::Hopper);
}

/// nvcc must find each row's type, and CUDA's own host code each row's values, to be what the tables say.
#[test]
#[ignore = "needs KERNELWRIGHT_TEST_CUDA12"]
fn the_references_agree_with_cuda() {
    let (sandbox, nvcc) = (Sandbox::with(&[]), extra("KERNELWRIGHT_TEST_CUDA12").join("bin/nvcc"));
    let files = files_in("fixtures/compat/numbers");
    let with_suffix = |suffix| files.iter().filter_map(move |path| path.to_str().filter(|path| path.ends_with(suffix)));
    let common = ["-std=c++17", "-w", "--expt-relaxed-constexpr", "-arch=compute_100"];
    for source in with_suffix(".cu") {
        // The front end checks the types, and this stops after it.
        sandbox.tool(&nvcc, &[&common[..], &["-fdevice-syntax-only", "-ptx", source]].concat());
    }
    let sources: Vec<_> = with_suffix(".cu").chain(with_suffix(".cpp")).collect();
    sandbox.tool(&nvcc, &[&common[..], &["-DON_HOST", "-o", "witness"], &sources].concat());
    assert_rows(&sandbox.tool(sandbox.path("witness"), &[]), 700);
}
