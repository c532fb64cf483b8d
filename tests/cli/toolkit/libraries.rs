//! A toolkit's headers and libraries.

use super::*;

const CALLS_BLAS: &str =
    "#include <cublas_v2.h>\nint main(void) { cublasHandle_t handle; return cublasCreate(&handle); }\n";

#[test]
fn a_library_whose_headers_are_missing_says_what_to_install() {
    let project = Project::with(&[("a.c", CALLS_BLAS)]);
    assert!(project.shell("nvcc a.c -lcublas").exits(1).stderr.contains("needs the ROCm package hipblas"));
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn a_library_says_what_to_install_and_once_installed_is_found_with_no_variable() {
    let stand_in = "int hipblasCreate(void* handle) { return 7; }\n";
    let project =
        Project::on_rocm_6(&[("a.c", CALLS_BLAS), ("idle.c", "int main(void) {}\n"), ("lib/blas.c", stand_in)]);
    for kind in ["", "-shared -Xcompiler -fPIC"] {
        assert!(
            project
                .shell(&format!("nvcc {kind} a.c -lcublas"))
                .exits(1)
                .stderr
                .contains("needs the ROCm package hipblas")
        );
    }
    project.shell("nvcc idle.c -lcublas && gcc -shared -fPIC lib/blas.c -o lib/libhipblas.so").succeeds();
    project.toolkit().env("LIBRARY_PATH", project.path("lib")).succeeds();
    project.shell("nvcc a.c -lcublas && ./a.out").exits(7);
    project.remove("lib/libhipblas.so");
    assert!(project.shell("./a.out").exits(127).stderr.contains("cannot use libhipblas.so"));
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn host_compilers_read_the_headers_in_every_standard() {
    let includes = |names: &[&str]| names.iter().map(|name| format!("#include <{name}.h>\n")).collect::<String>();
    let of_c = includes(&[
        "cuda",
        "cuda_runtime",
        "cuComplex",
        "cublas_v2",
        "cufft",
        "curand",
        "cusparse",
        "cusolverDn",
        "nccl",
    ]);
    let of_cpp = includes(&["cuda_fp16", "cuda_bf16", "cuda_fp8", "curand_kernel"]);
    let uses = "enum { DEPRECATED };\nvoid f(cufftComplex* a, cuComplex b) { *a = cuCdivf(b, b); cudaFree(a); }\n";
    let project = Project::on_rocm_6(&[("a.c", &format!("{of_c}{uses}")), ("a.cpp", &format!("{of_cpp}{of_c}{uses}"))]);
    for arguments in ["-std=c99 a.c", "-std=c++11 a.cpp", "-std=c++20 a.cpp"] {
        project
            .shell(&format!("gcc -fsyntax-only -Wall -Wextra -pedantic -Werror -Iamd/include {arguments}"))
            .succeeds();
    }
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn a_cpp_program_starts_beside_a_runtime_that_has_its_own_cpp_library() {
    let main = "#include <iostream>\n#include <cuda_runtime.h>\nint main() { int count; cudaGetDeviceCount(&count); std::cout << \"started\"; }\n";
    let project = Project::on_rocm_6(&[("a.cpp", main)]);
    for runtime in ["cudart", "cudart_static"] {
        assert_eq!(
            project.shell(&format!("g++ a.cpp -Iamd/include -Lamd/lib64 -l{runtime} && ./a.out")).succeeds().stdout,
            "started"
        );
    }
}

/// The program is compiled with NVIDIA's own headers, so the numbers and layouts that it asks by are CUDA's.
#[test]
#[ignore = "needs ROCm 6.4 and CUDA 12.9"]
fn the_runtime_has_cudas_symbols_numbers_and_layouts() {
    let headers = extra("KERNELWRIGHT_TEST_CUDA12").join("targets/x86_64-linux/include");
    let data: toml::Table =
        std::fs::read_to_string(repository().join("toolchains/toolkit/toolkit.toml")).unwrap().parse().unwrap();
    let attributes = data["attributes"].as_table().unwrap().iter();
    let mut checks: String =
        attributes.map(|(name, number)| format!("_Static_assert(cudaDevAttr{name} == {number}, \"\");\n")).collect();
    let runtime = std::fs::read_to_string(repository().join("toolchains/toolkit/libraries/cudart.c")).unwrap();
    let for_hip_6 = runtime.split("#else\n  AT(").next().unwrap();
    for field in regex::Regex::new(r"AT\((\d+), (\w+)\)").unwrap().captures_iter(for_hip_6) {
        checks += &format!("_Static_assert(offsetof(struct cudaDeviceProp, {}) == {}, \"\");\n", &field[2], &field[1]);
    }
    for project in [Project::with(&[]), Project::on_rocm_6(&[])] {
        project.write(
            "a.c",
            std::fs::read_to_string(repository().join("fixtures/toolkit/src/symbols.c")).unwrap() + &checks,
        );
        project.shell("gcc a.c -I\"$HEADERS\" -Lamd/lib64 -lcudart").env("HEADERS", &headers).succeeds();
        assert_eq!(
            project.simulate("./a.out"),
            "8.9, warps of 32 and 32, 1024 threads, 65536 bytes\ncopied 7, types 2 1 3 0\ncudaErrorInvalidDevice 101, then 0, release 12090\n"
        );
    }
}
