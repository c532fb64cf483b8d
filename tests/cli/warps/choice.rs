//! Which warp model a tree is given, and the findings that go with it. No compiler is needed.

use crate::support::*;

const SUM_OF_32: &str = "__global__ void sum(int* p) {\n  int v = p[threadIdx.x];\n  \
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);\n  p[threadIdx.x] = v;\n}\n";
const CHOSE_64: &str = "#ifdef USE_ROCM\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif\n";

/// The notes and warnings for one source, with the model that its mirror has.
fn translate(source: &str, flags: &[&str]) -> (Vec<String>, bool) {
    let sandbox = Sandbox::with(&[("src/a.cu", &format!("{source}\n__device__ int size() {{ return warpSize; }}\n"))]);
    let run = sandbox.hipify().args(flags).succeeds();
    let is_native = sandbox.read("hip/kernelwright_compat/warp_model.h").contains("KERNELWRIGHT_NATIVE_WARPS 1");
    ([run.places("note"), run.places("warning")].concat(), is_native)
}

#[test]
fn code_for_hip_that_counts_on_wavefronts_gets_them() {
    for (line, source) in [
        (2, CHOSE_64),
        (2, "#if defined(__HIP_PLATFORM_AMD__)\nconstexpr int kWarpSize{64};\n#endif"),
        (3, "constexpr int physical_warp_size() {\n#if defined(__GFX9__)\n  return 64;\n#endif\n}"),
        (2, "#ifdef __HIPCC__\nconstexpr int wave_size = IS_RDNA ? 32 : 64;\n#endif"),
        (1, "#if __AMDGCN_WAVEFRONT_SIZE == 64\nint wide;\n#endif"),
        (2, "#ifdef USE_ROCM\n__device__ int lane() { return __lane_id(); }\n#endif"),
        (2, "#ifdef USE_ROCM\n__device__ int f(int v) { return __shfl_xor(v, 32); }\n#endif"),
        (2, "#ifdef USE_ROCM\n__device__ int f(int v) { return __shfl(v, 0, 64); }\n#endif"),
        (
            3,
            "__device__ int f(int v) {\n#ifdef USE_ROCM\n  for (int d = 32; d; d >>= 1) v += __shfl_down(v, d);\n#endif\n}",
        ),
        (3, "__device__ int f(int v) {\n#ifdef USE_ROCM\n  return __shfl(v, 0) + (threadIdx.x & 63);\n#endif\n}"),
        (
            2,
            "#ifdef USE_ROCM\n#define W 64\n#endif\n__device__ int f(int v) { for (int d = W / 2; d; d /= 2) v += __shfl_xor(v, d); }",
        ),
        (2, "#ifdef USE_ROCM\n__device__ int f(int v) { return __popcll(__ballot(v)); }\n#endif"),
        (2, "#ifdef USE_ROCM\n#define N 64\n#else\n#define N 32\n#endif\nvoid f() { v = __shfl(v, N - 1); }"),
        (2, "#include <ATen/cuda/DeviceUtils.cuh>\n__device__ int f(int v) { return WARP_SHFL_DOWN(v, 1); }"),
        (2, "#include <torch/extension.h>\nint lanes() { return at::cuda::getCurrentDeviceProperties()->warpSize; }"),
    ] {
        assert_eq!(translate(source, &[]), (vec![format!("warp-model src/a.cu:{line}")], true), "{source}");
    }
    let by_option = translate("int lanes = MY_WAVEFRONT_SIZE;", &["-D", "MY_WAVEFRONT_SIZE=64"]);
    assert_eq!(by_option, (vec!["warp-model src/a.cu:1".to_owned()], true));
}

#[test]
fn other_code_keeps_32_lanes_and_draws_no_word() {
    for source in [
        "",
        "#define WARP_SIZE 32\n#define MAX_WARP_SIZE 64\nconstexpr int warp_tile = 64;",
        "#ifdef WITH_MY_HIP_PORT\n#define WARP_SIZE 64\n#endif",
        "#ifdef USE_ROCM\n#define BLOCK 64\n#define LANES warpSize\n#define XOR(v, d) __shfl_xor(v, d)\n#endif",
        "#ifdef USE_ROCM\n#define VOTE(p) __ballot(p)\n#endif",
        "#if defined(__CUDACC__) || defined(__HIPCC__)\n__device__ int f(int v) { return __shfl(v, 0) + threadIdx.x % 64; }\n#endif",
        "#include <torch/extension.h>\n#define WARP_SHFL(v) __shfl_sync(~0u, v, 0)\n__device__ int f(int v) { return WARP_SHFL(v); }",
    ] {
        assert_eq!(translate(&format!("{source}\n{SUM_OF_32}"), &[]), (Vec::new(), false), "{source}");
    }
    assert_eq!(translate(SUM_OF_32, &["-D", "KERNELWRIGHT_WARPS_OF_32"]), (Vec::new(), false));
}

#[test]
fn native_warps_warn_of_the_idioms_of_32_lanes() {
    for source in [
        "#define WARP_SIZE (32)",
        "constexpr int kThreadsPerWarp = 32u;",
        "void f() { int lane = threadIdx.x & 0x1f; v = __shfl_sync(m, v, 0); }",
        "void f() { for (int d = 16; d; d /= 2) v += __shfl_down_sync(m, v, d); }",
        "void f() { unsigned votes = __ballot_sync(m, p); }",
        "int f() { return __popc(__activemask()); }",
    ] {
        assert_eq!(
            translate(source, &["--warp", "native"]),
            (vec!["warp-size src/a.cu:1".to_owned()], true),
            "{source}"
        );
    }
    for source in [
        "#define TILE 32\n#define MAX_WARPS 32",
        "void f() { int column = threadIdx.x % 32; }",
        "void f() { for (int d = 16; d; d /= 2) v += __shfl_down_sync(m, v, d, 32); }",
        "void f() { auto votes = __ballot_sync(m, p); if (warpSize == 32) g(); }",
    ] {
        assert_eq!(translate(source, &["--warp", "native"]), (Vec::new(), true), "{source}");
    }
}

#[test]
fn code_that_mixes_the_widths_is_named() {
    for (mixed, is_named) in [
        ("void f() { v = __shfl_sync(m, v, 0); }", true),
        ("void f() { int row = threadIdx.x / 32; v = total(v); }", true),
        ("void f() { for (int d = 16; d; d /= 2) v += __shfl_down_sync(m, v, d) * WARP_SIZE; }", true),
        ("void f() { int row = threadIdx.x / WARP_SIZE; v = total(v); }", false),
        ("void f() { v = __shfl_sync(m, v, 0, 32); }", false),
    ] {
        let total = "int total(int v) { for (int d = WARP_SIZE / 2; d; d /= 2) v += __shfl_xor_sync(m, v, d); }";
        let (places, _) = translate(&format!("{CHOSE_64}{total}\n{mixed}"), &[]);
        assert_eq!(places[1..], ["warp-size src/a.cu:7"][..usize::from(is_named)], "{mixed}");
    }
    assert_eq!(translate(CHOSE_64, &["--warp", "32"]), (vec!["warp-size src/a.cu:2".to_owned()], false));
}

#[test]
fn sources_that_share_warp_code_share_a_model() {
    let sandbox = Sandbox::with(&[
        ("src/shared.cuh", "__device__ int lane() { return threadIdx.x % warpSize; }\n"),
        ("src/wide.cu", &format!("{CHOSE_64}#include \"shared.cuh\"\n")),
        ("src/bound.cu", "#include \"shared.cuh\"\n"),
        ("src/apart.cu", SUM_OF_32),
        ("src/host.cpp", "#include <cuda_runtime.h>\nint lanes(cudaDeviceProp p) { return p.warpSize; }\n"),
    ]);
    let run = sandbox.hipify().succeeds();
    run.says("warp-model", &["2 sources", "`WARP_SIZE` is 64"]);
    assert_eq!(run.places("warning"), ["warp-size src/host.cpp:2"]);
    let keeps_32 = |name| sandbox.read(&format!("hip/{name}.hip")).contains("KERNELWRIGHT_NATIVE_WARPS 0");
    assert_eq!(["wide", "bound", "apart"].map(keeps_32), [false, false, true]);
}

#[test]
fn the_manifest_chooses_and_the_flag_wins() {
    let sandbox = Sandbox::with(&[("src/a.cu", SUM_OF_32)]);
    sandbox.kernelwright(&["init", "src", "--warp", "native"]).succeeds();
    let manifest = sandbox.read("src/kernelwright.toml");
    assert_eq!(sandbox.hipify().succeeds().places("warning"), ["warp-size src/a.cu:3"]);
    assert!(sandbox.hipify().args(&["--warp", "32"]).succeeds().places("warning").is_empty());
    for value in ["32", "\"32\""] {
        sandbox.write("src/kernelwright.toml", manifest.replace("\"native\"", value));
        assert!(sandbox.hipify().succeeds().places("warning").is_empty());
    }
    sandbox.write("src/kernelwright.toml", manifest.replace("\"native\"", "64"));
    sandbox.hipify().exits(2).says("bad-manifest", &["`64`", "native"]);
}
