//! Spellings that nvcc takes and clang does not. The `dialect-` programs in `fixtures/programs` check their values.

use crate::support::*;

#[test]
fn nvcc_takes_the_programs_that_show_its_dialect() {
    let sandbox = Sandbox::with(&[]);
    for name in ["dialect-declarations.cu", "dialect-kernels.cu", "library-views.cu", "ptx-statements.cu"] {
        let source = repository().join("fixtures/programs").join(name);
        let call = sandbox.build_at(source.to_str().unwrap(), "cuda").args(&["--arch", "sm_90", "--no-link"]);
        assert_eq!(call.succeeds().compiled(), 1);
    }
}

#[test]
fn code_that_clang_already_takes_is_left_as_it_is() {
    for code in [
        "template <class T> __device__ bool f(T a, int c, int d) { return g(a.b < c, d > (c)); }",
        "template <class T> __device__ int f(T a) { return a.template get<0>(); }",
        "struct Plain { int x; Plain() = default; };\n__global__ void k() { __shared__ Plain all[4]; }",
        "struct Set { int x = 1; };\n__global__ void k() { extern __shared__ Set all[]; __shared__ Set* one; }",
        "struct Node;\ntemplate <class T> __device__ Node* f(Node* node) { return node; }\nstruct Node { int x; };",
        "__device__ int f(float);\nint f(int) { return 0; }",
        "namespace a { __device__ int f(); }\nnamespace b { int f() { return 0; } }",
        "#define TEXT(pragma) #pragma",
        "__global__ void __launch_bounds__(256) k() { alignas(16) __shared__ float row[4]; }",
        "#ifdef __HIPCC__\n__host__ int f();\n__device__ int f() { return 1; }\n#endif",
    ] {
        let sandbox = Sandbox::with(&[("src/a.cu", code)]);
        sandbox.hipify().succeeds();
        assert_eq!(sandbox.read("hip/a.hip").split_once("#line 1\n").unwrap().1, code);
    }
}

#[test]
fn a_projects_own_names_and_branches_for_hip_survive() {
    let source = r#"
        #if defined(__HIPCC__) && !defined(__CUDACC__)
        namespace own { constexpr int on_amd = 1; }
        #endif
        #ifdef USE_ROCM
        namespace hipcub { struct Sum {}; }
        namespace cub = hipcub;
        #endif
        __global__ void k(int* p, cub::Sum) { *p = own::on_amd; }"#;
    assert_eq!(Sandbox::with(&[("src/a.cu", source)]).build("rocm").succeeds().compiled(), 1);
}

#[test]
fn a_bad_index_of_a_standard_array_stops_the_kernel() {
    let source = r#"
        #include <array>
        #include <cstdio>
        __global__ void k(std::array<int, 2> values, int at) { printf("got %d\n", values.at(at)); }
        int main() {
            for (int at : {1, 2}) { k<<<1, 1>>>(std::array<int, 2>{5, 6}, at); cudaDeviceSynchronize(); }
        }"#;
    let arguments = ["run", "a.cu", "--backend", "rocm", "--arch", "gfx90a", "--simulate", "--out", "out"];
    let run = Sandbox::with(&[("a.cu", source)]).kernelwright(&arguments).exits(1);
    assert!(run.stdout == "got 6\n" && run.stderr.contains("trap"), "{run:?}");
}
