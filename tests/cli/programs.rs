//! The self-checking CUDA programs in `fixtures/programs`, executed as AMD machine code and in the emulator.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// Builds the programs whose names are accepted, each as a target of its own.
fn build(sandbox: &Sandbox, backend: &str, accepts: impl Fn(&str) -> bool) -> Call {
    sandbox.tool("cp", &["-r", repository().join("fixtures/programs").to_str().unwrap(), "src"]);
    let mut manifest = "schema = 1\n".to_owned();
    for name in sandbox.files("src").iter().filter_map(|file| file.strip_suffix(".cu")).filter(|name| accepts(name)) {
        writeln!(manifest, "[target.{name}]\nkind = \"executable\"\ncuda.sources = [\"{name}.cu\"]").unwrap();
    }
    sandbox.write("src/kernelwright.toml", manifest);
    sandbox.build_at("src", backend)
}

fn all_are_right(rocm: Option<&Path>, archs: &[&str], accepts: impl Fn(&str) -> bool) {
    let sandbox = Sandbox::with(&[]);
    let with_rocm = |call: Call| rocm.into_iter().fold(call, |call, rocm| call.env("ROCM_PATH", rocm));
    let built = with_rocm(build(&sandbox, "rocm", accepts).args(&["--arch", &archs.join(",")])).succeeds();
    assert!(!built.stdout.contains("\"warp-") && !built.stdout.contains("inline-ptx"), "{}", built.stdout);
    assert!(built.artifacts().len() > 20);
    for program in built.artifacts() {
        for arch in archs {
            with_rocm(sandbox.kernelwright(&["simulate", "--arch", arch, "--", &program])).succeeds();
        }
    }
}

/// HIP 5.2 has no hipCUB, and the emulator no CUB.
fn needs_no_cub(name: &str) -> bool {
    !name.contains("-cub-")
}

#[test]
fn they_give_cudas_answers_on_the_oldest_hip() {
    all_are_right(None, &["gfx90a"], needs_no_cub);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn they_give_cudas_answers_on_rocm_6() {
    all_are_right(Some(&extra("KERNELWRIGHT_TEST_ROCM6")), &["gfx942"], |_| true);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn slow_they_give_cudas_answers_with_32_lanes_on_rocm_6() {
    all_are_right(Some(&extra("KERNELWRIGHT_TEST_ROCM6")), &["gfx1100"], |_| true);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn slow_they_give_cudas_answers_on_rocm_7() {
    all_are_right(Some(&extra("KERNELWRIGHT_TEST_ROCM7")), &["gfx942"], |_| true);
}

/// Some of them use names that CUDA 13's CUB has dropped.
#[test]
#[ignore = "needs an H100 or H200, and KERNELWRIGHT_TEST_CUDA12"]
fn gpu_gives_the_answers_that_they_ask_for() {
    let sandbox = Sandbox::with(&[]);
    let call = build(&sandbox, "cuda", |_| true).args(&["--arch", crate::machine::HOPPER]);
    let programs = call.env("CUDA_HOME", extra("KERNELWRIGHT_TEST_CUDA12")).succeeds().artifacts();
    assert!(programs.len() > 20);
    for program in programs {
        sandbox.tool(program, &[]);
    }
}

#[test]
fn the_emulator_gives_the_same_answers_for_warps_groups_and_ptx() {
    let sandbox = Sandbox::with(&[]);
    let accepts =
        |name: &str| ["warp-functions", "warp-matrix", "groups-", "ptx-"].iter().any(|start| name.starts_with(start));
    let programs = build(&sandbox, "emulator", accepts).succeeds().artifacts();
    assert_eq!(programs.len(), 5);
    for program in programs {
        assert_eq!(Call(Command::new(program)).succeeds().stdout, "right\n");
    }
}
