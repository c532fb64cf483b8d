//! What translation means. Each source holds assertions that the real hipcc checks.

use crate::support::*;

/// Translates a tree, and checks each of its units with hipcc alone, as the contract of a mirror promises.
fn compiles(files: &[(&str, &str)], flags: &[&str]) -> (Sandbox, Run) {
    let sandbox = Sandbox::with(files);
    let run = sandbox.hipify().args(flags).succeeds();
    let needed: Vec<String> = serde_json::from_value(run.records("hipify-finished")[0]["flags"].clone()).unwrap();
    let hipcc = real_compiler("rocm");
    for unit in sandbox.files("hip").iter().filter(|file| file.ends_with(".hip")).map(|file| format!("hip/{file}")) {
        let arguments: Vec<_> = ["--offload-arch=gfx90a", "-fsyntax-only", &unit]
            .into_iter()
            .chain(needed.iter().map(String::as_str))
            .collect();
        sandbox.tool(&hipcc, &arguments);
    }
    sandbox.kernelwright(&["hipify", "hip", "--out", "again"]).succeeds();
    let contents =
        |folder| sandbox.snapshot(folder).into_iter().map(|(path, (bytes, _))| (path, bytes)).collect::<Vec<_>>();
    assert!(contents("hip") == contents("again"), "translating the translation changed it");
    (sandbox, run)
}

fn findings(source: &str, flags: &[&str]) -> Run {
    Sandbox::with(&[("src/a.cu", source)]).hipify().args(flags).succeeds()
}

const TIERS: &str = r#"
#if __CUDA_ARCH__ >= 800
#define FAST(x) asm("mma.sync.aligned.m16n8k8 %0;" : "+f"(x))
#else
#define FAST(x) x += 1
#endif
#if defined(__CUDA_ARCH__) != defined(__AMDGCN__) && defined(__CUDA_ARCH__)
#error the host pass took a device branch
#endif
"#;

#[test]
fn each_unit_gets_the_highest_architecture_that_translates() {
    let expect = |level| {
        format!(
            "#ifdef __CUDA_ARCH__\nstatic_assert(__CUDA_ARCH__ == {level});\n#elif __CUDA_ARCH__ != 0\n#error\n#endif\n"
        )
    };
    let user = format!("#include \"tiers.h\"\n{}__global__ void k(float* p) {{ FAST(*p); }}", expect(750));
    let bystander = format!("#include \"tiers.h\"\n{}", expect(1200));
    let (_, run) =
        compiles(&[("src/tiers.h", TIERS), ("src/user.cu", &user), ("src/bystander.cu", &bystander)], &["--strict"]);
    assert_eq!(run.says("cuda-arch", &["750", "mma.sync"]).places("note"), ["cuda-arch src/tiers.h:3"]);
    for flags in [&["--cuda-arch", "sm_61"][..], &["-D__CUDA_ARCH__=610"]] {
        compiles(&[("src/a.cu", &expect(610))], flags);
    }
}

#[test]
fn the_release_is_the_newest_that_translates() {
    let source = "#if CUDART_VERSION >= 11030\nvoid f() { cudaCtxResetPersistingL2Cache(); }\n#endif\n\
                  static_assert(CUDART_VERSION == 11020 && __CUDACC_VER_MAJOR__ == 11 && __CUDACC_VER_MINOR__ == 2);\n";
    compiles(&[("src/a.cu", source)], &["--strict"]).1.says("cuda-version", &["11020"]);
}

#[test]
fn a_lost_kernel_is_reported_by_name() {
    let source = r#"#define KERNEL(name) extern "C" __global__ void __launch_bounds__(64) name##_f16(float* p) { asm("exit;"); }
#if __CUDA_ARCH__ >= 800
KERNEL(gemm)
#endif
__global__ void hollow(float* p) {
#if __CUDA_ARCH__ >= 800
  *p = 1;
#else
  __trap();
#endif
}
__global__ void has_fallback(float* p) {
#if __CUDA_ARCH__ >= 800
  *p = 1;
#else
  *p = 2;
#endif
}"#;
    let run = findings(source, &[]);
    run.says("lost-kernel", &["`gemm_f16`"]).says("lost-kernel", &["`hollow`"]);
    assert_eq!(run.places("warning"), ["lost-kernel src/a.cu:3", "lost-kernel src/a.cu:6"]);
}

#[test]
fn only_code_that_hip_compiles_draws_findings() {
    let source = r#"#ifdef WITH_CACHE
void f() { cudaCtxResetPersistingL2Cache(); }
#endif
#ifndef __HIP_PLATFORM_AMD__
#include <cuda/barrier>
#define WARP_SIZE 32
#endif
#ifndef USE_ROCM
__device__ void g() { asm("exit;"); }
#endif
#define UNUSED asm("exit;")
void h() { asm volatile("" ::: "memory"); }
"#;
    compiles(&[("src/a.cu", source)], &["--strict"]);
    assert_eq!(findings(source, &["-DWITH_CACHE"]).places("warning"), ["no-hip-equivalent src/a.cu:2"]);
    assert_eq!(findings("\n#include <cuda/barrier>\n", &[]).places("warning"), ["no-hip-equivalent src/a.cu:2"]);
}

#[test]
fn a_projects_own_builtins_do_not_collide() {
    let source = r#"#include <cuda_fp16.h>
#if __CUDA_ARCH__ < 600
__device__ double atomicAdd(double* p, double v) { return *p + v; }
#endif
struct Mine {};
__device__ inline Mine atomicMax(float*, float) { return {}; }
__device__ inline Mine atomicAdd(__half*, __half) { return {}; }
__device__ inline Mine __dp4a(int, int, int) { return {}; }
inline __host__ __device__ void operator+=(float2& a, float2 b) { a.x += b.x; }
__global__ void k(double* d, float* f, __half* h, float2* v) {
  atomicAdd(d, 1.0);
  Mine all[] = {atomicMax(f, 1.0f), atomicAdd(h, *h), __dp4a(1, 2, 3)};
  v[0] += v[1];
}"#;
    compiles(&[("src/a.cu", source)], &["--strict"]);
}

#[test]
fn a_projects_own_names_are_left_alone() {
    let source = r#"#ifdef __HIP_PLATFORM_AMD__
#define cudaCtxResetPersistingL2Cache() hipSuccess
inline hipError_t cudaDeviceReset() { return hipErrorNotReady; }
#endif
bool f(float* cudaArray) {
  cudaError_t cudaError = cudaCtxResetPersistingL2Cache();
  cudaError_t other = cudaDeviceReset();
  return cudaError == other && cudaArray;
}"#;
    let (sandbox, _) = compiles(&[("src/a.cu", source)], &["--strict"]);
    let text = sandbox.read("hip/a.hip");
    assert!(
        ["float* cudaArray", "hipError_t cudaError =", "= cudaDeviceReset()"].iter().all(|kept| text.contains(kept)),
        "{text}"
    );
}

#[test]
fn a_stub_that_loads_a_function_by_name_does_not_take_it_from_other_sources() {
    let stub = "void* load(const char*);\nint cudaDeviceReset() { return ((int (*)())load(\"cudaDeviceReset\"))(); }\n";
    let (sandbox, _) = compiles(&[("src/stub.cu", stub), ("src/a.cu", "auto status = cudaDeviceReset();\n")], &[]);
    assert!(sandbox.read("hip/a.hip").contains("= hipDeviceReset()"));
}

#[test]
fn an_alias_in_one_source_keeps_its_name_only_in_what_that_source_reads() {
    let aliased = "#ifdef __HIPCC__\ntypedef hipEvent_t cudaStream_t;\n#endif\n#include \"own.h\"\n";
    let own = "static_assert(__is_same(cudaStream_t, hipEvent_t));\n";
    let other = "static_assert(__is_same(cudaStream_t, hipStream_t));\n";
    compiles(&[("src/a.cu", aliased), ("src/own.h", own), ("src/b.cu", other)], &[]);
    let through_header = ("src/a.cu", "#include \"alias.h\"\n");
    compiles(&[through_header, ("src/alias.h", aliased), ("src/own.h", own), ("src/b.cu", other)], &[]);
}

#[test]
fn a_ports_own_alias_for_the_device_library_joins_ours() {
    let source = "#include <cuda/std/bit>\n#ifdef __HIPCC__\nnamespace cuda {\n  namespace std = ::std;\n}\n#endif\n\
                  static_assert(cuda::std::is_same_v<int, int> && cuda::std::popcount(7u) == 3 && __LINE__ == 7);\n";
    compiles(&[("src/a.cu", source)], &[]);
}

#[test]
fn a_barrier_for_part_of_a_block_fails_only_where_code_is_generated() {
    let source = "static __device__ inline void pair() { __barrier_sync_count(1, 64); }\n\
                  __global__ void k() { __barrier_sync(1); }\n";
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    assert_eq!(sandbox.build("rocm").succeeds().places("warning")[0], "no-hip-equivalent src/a.cu:1");
    sandbox.append("src/a.cu", "__global__ void used() { pair(); }\n");
    assert!(sandbox.build("rocm").exits(1).stdout.contains("part of a block"));
}

#[test]
fn a_projects_own_hip_branch_is_taken() {
    let source = "#if defined(__CUDACC__)\n#error NVIDIA's branch\n#elif defined(__HIPCC__)\n#define OWN\n#endif\n\
                  #if !defined(OWN) || !defined(__NVCC__) || !defined(__DRIVER_TYPES_H__)\n#error\n#endif\n";
    compiles(&[("src/a.cu", source)], &[]);
}

#[test]
fn names_and_includes_that_macros_build_are_followed() {
    let source = r#"#define GPU(name) cuda##name
#define TEXT(x) #x
#define HEADER(name) TEXT(cuda/name##_cuda.h)
#include HEADER(part)
int cudaMine();
int f() { GPU(DeviceProp) properties; return GPU(GetDeviceProperties)(&properties, GPU(Mine)()) + part(); }
static_assert(__LINE__ == 7);"#;
    compiles(&[("src/a.cu", source), ("src/cuda/part_cuda.h", "inline int part() { return cudaSuccess; }")], &[]);
}

#[test]
fn a_status_that_hip_lacks_leaves_its_switch() {
    let source = r#"const char* name(cudaError_t e) {
  switch (e) {
    case cudaErrorMpsRpcFailure: return "mps";
    case cudaSuccess: return "success";
    default: return "other";
  }
}"#;
    assert!(!compiles(&[("src/a.cu", source)], &["--strict"]).0.read("hip/a.hip").contains("MpsRpcFailure"));
}

#[test]
fn half_settings_in_a_source_precede_the_compatibility_headers() {
    let source = "#define __CUDA_NO_HALF_CONVERSIONS__\n#include <cuda_fp16.h>\n#include <type_traits>\n\
                  static_assert(!std::is_convertible<__half, float>::value);\n__global__ void k(__half* p) { atomicAdd(p, *p); }";
    compiles(&[("src/a.cu", source)], &[]);
}

#[test]
fn plain_host_code_gains_no_hip_header() {
    let header = "#ifdef __CUDACC__\n__device__ inline int lowest(int x) { return min(x, __shfl_sync(~0u, x, 0)); }\n#else\nstruct float3 { int own; };\n#endif\n";
    let (sandbox, _) = compiles(
        &[
            ("src/shared.h", header),
            ("src/a.cu", "#include \"shared.h\"\n"),
            ("src/b.cpp", "#include \"shared.h\"\nint own = float3().own;"),
        ],
        &[],
    );
    sandbox.tool("g++", &["-fsyntax-only", "-iquote", "hip", "hip/b.cpp"]);
}

#[test]
fn a_switch_that_the_projects_build_defines_is_asked_for() {
    let source = "#define OPS_CASE(type) \\\n  if constexpr (OPS_WITH_##type) {}\nvoid f() { OPS_CASE(F16) }\n";
    assert_eq!(
        findings(source, &[]).says("undefined-macro", &["OPS_WITH_", "-D"]).places("warning"),
        ["undefined-macro src/a.cu:2"]
    );
    findings(source, &["-DOPS_WITH_F16=1", "--strict"]);
}

#[test]
fn what_only_nvcc_lets_pass_is_mended() {
    let source = r#"template <class T> struct Caster { template <int N> __device__ static void cast(T*) {} };
template <class T> __device__ void convert(T* p) { Caster<T>::cast<4>(p); }
__global__ void k(float* p) {
  constexpr int MASK1 = 1;
#pragma unroll 4
  int i = MASK1;
  convert(p + i);
  *p = rsqrtf(*p) + sqrt(*p);
}
float host(int n, float x) {
  dim3 grid = {n, n};
  static_assert(sizeof(sqrt(x)) == sizeof(float));
  return isnan(x) ? grid.x : rsqrtf(x);
}"#;
    compiles(&[("src/a.cu", source)], &["--strict"]);
}

#[test]
fn a_rocm_switch_whose_header_is_gone_stays_off() {
    let source = "#ifdef USE_ROCM\n#include \"fp8/amd.cuh\"\n#else\n#include \"fp8/nvidia.cuh\"\n#endif\n";
    let (sandbox, run) = compiles(&[("src/a.cu", source), ("src/fp8/nvidia.cuh", "")], &["--strict"]);
    run.says("rocm-switch", &["fp8/amd.cuh"]);
    assert_eq!(sandbox.hipify().arg("-DUSE_ROCM").succeeds().places("warning"), ["missing-header src/a.cu:2"]);
}

#[test]
fn types_that_hip_merges_or_only_aliases_still_compile() {
    let source = r#"#include <cuda.h>
inline bool failed(cudaError_t error) { return error != cudaSuccess; }
inline bool failed(CUresult result) { return result != CUDA_SUCCESS; }
struct cudaGraphicsResource* shared_buffer;
bool both() { struct cudaDeviceProp p; return failed(cudaGetDeviceProperties(&p, 0)) || failed(cuInit(0)); }"#;
    compiles(&[("src/a.cu", source)], &["--strict"]);
}

#[test]
fn the_second_launch_bound_counts_blocks_so_nothing_spills() {
    // Eight blocks of 64 threads leave each thread 128 registers. Eight wavefronts on a SIMD unit leave 64.
    let source = "template <int A, int B> constexpr int product = A * B;\n\
        __global__ void __launch_bounds__(product<8, 8>, 8, 1) churn(float* values, int rounds) {\n\
          float kept[80];\n\
          for (int i = 0; i < 80; ++i) kept[i] = values[i * 64 + threadIdx.x];\n\
          while (rounds--) _Pragma(\"unroll\") for (int i = 0; i < 80; ++i) kept[i] = kept[i] * kept[(i + 7) % 80] + 1;\n\
          for (int i = 0; i < 80; ++i) values[i * 64 + threadIdx.x] = kept[i];\n}\n";
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    let spills =
        || !holds(&sandbox.build("rocm").args(&["--kind", "device-code"]).succeeds().artifact(), ".vgpr_spill_count\0");
    assert!(!spills());
    // In a project's own branch for HIP the bound means what HIP says.
    sandbox.write("src/a.cu", format!("#ifdef USE_ROCM\n{}#endif\n", source.replace("product<8, 8>, 8, 1", "64, 8")));
    assert!(spills());
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn a_name_that_is_new_in_rocm_7_builds_there_and_is_explained_elsewhere() {
    let source = "void identify(cudaStream_t stream, unsigned long long* id) {\n  cudaStreamGetId(stream, id);\n}\n";
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    let build = || sandbox.build("rocm").arg("--no-link");
    assert_eq!(build().exits(1).says("hip-too-old", &["7.2"]).places("error"), ["hip-too-old src/a.cu:2"]);
    assert!(build().env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM7")).succeeds().records("diagnostic").is_empty());
}
