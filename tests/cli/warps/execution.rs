//! What native warps compute, and a target that needs both models.

use serde_json::json;

use crate::support::*;

fn run(sandbox: &Sandbox, fixture: &str, backend: &str, arch: &str) -> Call {
    let path = repository().join("fixtures/warps").join(fixture);
    sandbox.kernelwright(&["run", path.to_str().unwrap(), "--backend", backend, "--arch", arch, "--out", "out"])
}

#[test]
fn native_warps_are_wavefronts_on_a_gpu_and_in_the_emulator() {
    let sandbox = Sandbox::with(&[]);
    let simulated = run(&sandbox, "native.cu", "rocm", "gfx90a").args(&["--warp", "native", "--simulate"]);
    assert_eq!(simulated.succeeds().stdout, "right\n");
    assert_eq!(run(&sandbox, "native.cu", "emulator", "wave64").succeeds().stdout, "right\n");
}

#[test]
fn each_source_of_a_target_gets_the_width_that_it_needs() {
    let sandbox = Sandbox::with(&[]);
    let run = run(&sandbox, "both-models", "rocm", "gfx90a").arg("--simulate").succeeds();
    assert_eq!(run.stdout, "8256 8256\n");
    assert!(run.stderr.contains("ported.cu:3: note[warp-model]") && !run.stderr.contains("warp-size"), "{run:?}");
    let inspect = ["inspect", "out/rocm-release/bin/both-models", "--message-format", "json"];
    let artifact = sandbox.kernelwright(&inspect).succeeds().records("artifact").remove(0);
    assert_eq!(artifact["stamps"][0]["warp"], json!(["32", "native"]));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn the_wavefronts_width_is_a_constant_on_rocm_7_too() {
    let source = "__global__ void k(int* p) { __shared__ int part[1024 / warpSize]; *p = part[*p]; }\n\
        #if defined(__gfx942__) && __AMDGCN_WAVEFRONT_SIZE != 64 || defined(__gfx1100__) && __AMDGCN_WAVEFRONT_SIZE != 32\n\
        static_assert(false);\n#endif\n";
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    let build = sandbox.build_at("src", "rocm").args(&["--arch", "gfx942,gfx1100", "--no-link"]);
    build
        .env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM7"))
        .succeeds()
        .says("warp-model", &["__AMDGCN_WAVEFRONT_SIZE"]);
}

#[test]
fn the_readmes_example_prints_what_the_readme_says() {
    let sandbox = Sandbox::with(&[]);
    let printed = run(&sandbox, "../../examples/sum.cu", "rocm", "gfx90a").arg("--simulate").succeeds().stdout;
    assert_eq!(printed, "1 + 2 + ... + 1000 = 500500\n");
    assert!(include_str!("../../../README.md").contains(&printed));
}
