//! Translation and the emulator see a unit as its compiler does.

use crate::support::*;

fn hipify(files: &[(&str, &str)], flags: &[&str]) -> Run {
    Sandbox::with(files).hipify().args(flags).succeeds()
}

#[test]
fn branches_follow_the_manifests_standard() {
    let source = "#if __cplusplus >= 202002L\n__global__ void k() { asm(\"pmevent 1;\"); }\n#endif";
    for (standard, findings) in [("c++17", 0), ("c++20", 1)] {
        let manifest = format!("schema = 1\n[target.a]\nsources = [\"a.cu\"]\nstd = \"{standard}\"");
        let run = hipify(&[("src/a.cu", source), ("src/kernelwright.toml", &manifest)], &[]);
        assert_eq!(run.places("warning").len(), findings, "{standard}");
    }
}

#[test]
fn the_emulator_takes_the_branches_that_rocm_does() {
    let source = r#"
        #include <cstdio>
        #ifdef __cplusplus
        #if __CUDA_ARCH__ >= 890
        #define TEXT "mov.u32 %0, %%envreg3;"
        #define READ(x) asm(TEXT : "=r"(x))
        #else
        #define READ(x) x = __CUDA_ARCH__
        #endif
        #endif
        __global__ void k() {
        #ifdef __CUDA_ARCH__
            int x;
            READ(x);
            printf("%d\n", x);
        #endif
        }
        int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }"#;
    let sandbox = Sandbox::with(&[("a.cu", source)]);
    for backend in [&["--backend", "emulator"][..], &["--backend", "rocm", "--arch", "gfx90a", "--simulate"]] {
        let run = sandbox.kernelwright(&["run", "a.cu", "--out", "out"]).args(backend).succeeds();
        assert!(run.stdout.lines().any(|line| line == "860"), "{}", run.stdout);
    }
}

#[test]
fn what_hip_lacks_is_harmless_until_it_is_used() {
    let source = r#"
        #define HEADER(name) <cuda_##name.h>
        #include HEADER(fp16)
        #if defined(__HIPCC__) && !defined(__CUDACC__)
        constexpr int own_branch = 1;
        #endif
        __device__ float unused(float x) { asm volatile("mov.b32 %0, %%smid;" : "+f"(x)); return x; }
        #define NAME(code) case code: return #code
        const char* name(cudaError_t status) {
            switch (status) {
            NAME(cudaErrorMpsClientTerminated);
        #if 1
            case cudaErrorCdpNotSupported:
        #endif
            default: return "?";
            }
        }
        __global__ void k(__half* p, float* q) {
            *p = __float2half(own_branch);
        #ifdef USE
            *q = unused(*q);
        #endif
        }"#;
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    assert_eq!(sandbox.build("rocm").succeeds().places("warning").len(), 1);
    sandbox.build("rocm").arg("-DUSE").exits(1).says("inline-ptx", &["%smid"]);
}

#[test]
fn a_stub_that_a_lowered_architecture_selects_is_named() {
    let source = r#"__device__ void give_up() { __trap(); }
        #if __CUDA_ARCH__ < 750
        __global__ void empty(int* p) { (void)p; }
        __device__ int refuses() { give_up(); return 0; }
        __device__ void hint(int*) {}
        __device__ int uncalled() { return 0; }
        #else
        __global__ void empty(int* p) { asm("mov.u32 %0, %%envreg3;" : "=r"(*p)); }
        __device__ int refuses() { int x; asm("mov.u32 %0, %%envreg3;" : "=r"(x)); return x; }
        __device__ void hint(int* p) { asm("prefetch.L2 [%0];" :: "l"(p)); }
        __device__ int uncalled() { return threadIdx.x; }
        #endif
        __device__ void asserts(int& x) {
        #if __CUDA_ARCH__ >= 800
            asm("mov.u32 %0, %%envreg3;" : "=r"(x));
        #else
            assert(false && "needs sm_80");
        #endif
        }
        __global__ void k(int* p) { hint(p); asserts(*p); p[1] = refuses(); }"#;
    let run = hipify(&[("src/a.cu", source)], &[]);
    let lines: Vec<_> = run.records("diagnostic").into_iter().filter(|found| found["code"] == "lost-kernel").collect();
    assert_eq!(lines.iter().map(|found| found["line"].as_u64().unwrap()).collect::<Vec<_>>(), [3, 4, 14]);
}

#[test]
fn a_source_that_shares_no_test_of_the_release_gets_the_one_that_it_needs() {
    let old = "#if __CUDACC_VER_MAJOR__ >= 12\n__global__ void k() { asm(\"pmevent 1;\"); }\n#else\n__global__ void k() {}\n#endif";
    let new = "#if __CUDACC_VER_MAJOR__ < 12\n#error too old\n#endif\n__global__ void j() {}";
    let sandbox = Sandbox::with(&[("src/old.cu", old), ("src/new.cu", new)]);
    sandbox.build("rocm").succeeds().says("cuda-version", &["11080"]);
    sandbox.hipify().arg("-DKERNELWRIGHT_CUDA_RELEASE=12000").succeeds().says("inline-ptx", &["pmevent"]);
}
