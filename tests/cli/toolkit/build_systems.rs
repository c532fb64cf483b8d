//! One project, built unchanged through each build system.

use super::*;
use crate::machine::ROCM_7;

const TOOLS: &str = "KERNELWRIGHT_TEST_BUILD_SYSTEMS";

/// The commands, the program that they make, and its `__CUDA_ARCH__`.
type Route = (&'static str, &'static str, u32);

const MAKE: Route = ("make", "build/sample", 800);
const CMAKE: Route = ("/usr/bin/cmake -B build && /usr/bin/cmake --build build", "build/sample", 520);
const FIND_CUDA: Route = ("/usr/bin/cmake -S find-cuda -B build && /usr/bin/cmake --build build", "build/sample", 800);
const NEWEST_CMAKE: Route = (
    "$TOOLS/bin/cmake -G Ninja -S find-toolkit -B build -DCMAKE_CUDA_ARCHITECTURES=$ARCH && ninja -C build",
    "build/sample",
    890,
);
const MESON: Route = ("CUDA_PATH=$TOOLKIT $TOOLS/bin/meson setup build && ninja -C build", "build/sample", 800);
const CARGO: &str = "cargo build --manifest-path crate/Cargo.toml";

fn add_sample(sandbox: &Sandbox) {
    sandbox.tool("cp", &["-r", &format!("{}/fixtures/toolkit/.", repository().display()), "."]);
}

fn check(project: &Project, (commands, program, level): Route) {
    add_sample(project);
    let call = project.shell(commands).env("ARCH", "native");
    let run = if commands.contains("$TOOLS") { call.env("TOOLS", extra(TOOLS)) } else { call }.succeeds();
    assert!(!run.stderr.contains("warning") && !run.stdout.contains("warning:"), "{run:?}");
    // Each lane adds twice its number, and 6.
    let sum = 2 * (0..32).sum::<i32>() + 32 * 6;
    assert_eq!(
        project.simulate(program),
        format!("sum {sum}, warps of 32 and 32, arch {level}, size 192 and 192, scaled 42, runtime and driver, 1\n")
    );
}

#[test]
fn make_builds_the_sample_and_builds_again_after_a_header_that_only_the_device_reads() {
    let project = Project::with(&[]);
    check(&project, MAKE);
    project.shell("make --question").succeeds();
    project.write("include/device_only.h", "#define BIAS 16\n");
    let run = project.shell("make").succeeds();
    assert!(run.stdout.contains("measure.cu") && !run.stdout.contains("factor.cu"), "{run:?}");
    assert!(project.simulate("build/sample").starts_with("sum 1200, "));
}

#[test]
#[ignore = "needs ROCm 6.4 and CMake"]
fn cmake_builds_the_sample() {
    check(&Project::on_rocm_6(&[]), CMAKE);
}

#[test]
#[ignore = "needs ROCm 6.4 and CMake"]
fn find_cuda_builds_the_sample() {
    check(&Project::on_rocm_6(&[]), FIND_CUDA);
}

#[test]
#[ignore = "needs ROCm 7.2 and the newest CMake"]
fn the_newest_cmake_builds_the_sample_for_a_native_gpu_that_is_not_there() {
    check(&Project::on(extra(ROCM_7), "gfx1100", &[]), NEWEST_CMAKE);
}

#[test]
#[ignore = "needs ROCm 6.4 and Meson"]
fn meson_builds_the_sample() {
    check(&Project::on_rocm_6(&[]), MESON);
}

#[test]
#[ignore = "needs ROCm 6.4 and a registry of crates"]
fn the_cc_crate_builds_the_sample_and_rust_calls_the_runtime() {
    let project = Project::on_rocm_6(&[]);
    add_sample(&project);
    project.shell(CARGO).succeeds();
    let program = "crate/target/debug/sample";
    assert_eq!(project.simulate(program), "[0, 0, 0, 0], 12121212, warps of 32, scaled 42\n");
    // It starts with no variable set, and the real runtime finds no GPU or the wrong one.
    assert!(project.shell(program).succeeds().stdout.contains("warps of"));
}

#[test]
#[ignore = "needs CUDA 12.9, CMake and Meson"]
fn slow_nvidias_nvcc_builds_the_sample_in_each_way() {
    let cuda = extra("KERNELWRIGHT_TEST_CUDA12");
    let routes = [MAKE, CMAKE, FIND_CUDA, NEWEST_CMAKE, MESON].map(|(commands, program, _)| (commands, program));
    for (commands, program) in routes.into_iter().chain([(CARGO, "crate/target/debug/sample")]) {
        let sandbox = Sandbox::with(&[]);
        add_sample(&sandbox);
        let call = with_toolkit(&sandbox, &cuda, commands).env("TOOLS", extra(TOOLS)).env("ARCH", "89");
        // conda-forge keeps the toolkit's files where FindCUDA and the crate do not look.
        let files = cuda.join("targets/x86_64-linux");
        call.env("CUDA_INC_PATH", &files)
            .env("CUDA_LIB_PATH", &files)
            .env("CUDA_NVCC_EXECUTABLE", cuda.join("bin/nvcc"))
            .env("LIBRARY_PATH", files.join("lib"))
            .succeeds();
        let inspection = sandbox.kernelwright(&["inspect", program, "--message-format", "json"]).succeeds();
        assert_eq!(inspection.records("artifact")[0]["backends"], serde_json::json!(["cuda"]), "{commands}");
    }
}
