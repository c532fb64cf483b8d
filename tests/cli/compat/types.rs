//! The vector and 16-bit types: their layouts, and how they get on with a project's own code.

use super::*;

fn layouts_are_nvccs_on(machines: &[Machine]) {
    let sandbox = Sandbox::with(&[]);
    let call = sandbox.build_at(&fixture("layouts"), "cuda").for_one_arch("cuda").args(&["--kind", "executable"]);
    let wanted = sandbox.tool(call.succeeds().artifact(), &["without-a-gpu"]);
    assert!(wanted.lines().count() > 800 && wanted.ends_with("\n7654321\n"), "{wanted}");
    for machine in machines {
        let got = execute(*machine, "layouts");
        let differences: Vec<_> = wanted.lines().zip(got.lines()).filter(|(wanted, got)| wanted != got).collect();
        assert!(got == wanted, "nvcc's facts and ours: {differences:?}");
    }
}

#[test]
fn layouts_are_nvccs() {
    layouts_are_nvccs_on(&[OLDEST_HIP, Machine::Emulator]);
}

#[test]
fn a_projects_own_code_keeps_its_meaning() {
    assert_eq!(execute(OLDEST_HIP, "own_code"), "");
}

#[test]
fn plain_casts_saturate() {
    assert_eq!(execute(OLDEST_HIP, "casts"), "");
}

#[test]
#[ignore = "needs an H100 or H200"]
fn gpu_has_those_layouts_and_casts() {
    layouts_are_nvccs_on(&[Machine::Hopper]);
    assert_eq!(execute(Machine::Hopper, "casts"), "");
}

fn all_hold_on(machine: Machine) {
    layouts_are_nvccs_on(&[machine]);
    assert_eq!([execute(machine, "own_code"), execute(machine, "casts")], ["", ""]);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn all_hold_on_rocm_6() {
    all_hold_on(Machine::Amd("gfx90a", Some(ROCM_6)));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn all_hold_on_rocm_7() {
    all_hold_on(Machine::Amd("gfx90a", Some(ROCM_7)));
}

const USES_TYPES: &str = "__global__ void k(float4* p, __half* h) { *p = float4{1}; *h = __popc(3); }\n";

#[test]
fn a_tree_written_for_hip_keeps_hips_types() {
    let source = format!("#include <hip/hip_fp16.h>\n{USES_TYPES}");
    let sandbox = Sandbox::with(&[("src/a.hip", &source)]);
    sandbox.hipify().succeeds();
    assert_eq!(sandbox.read("hip/a.hip"), source);
    // HIP 5.2 lacks the function, so a part is needed after all.
    sandbox.append(
        "src/a.hip",
        "__global__ void more(float2* p, __half* h) { *p = float2(1, 2), *h = __hmax(*h, *h); }\n",
    );
    assert!(!sandbox.build("rocm").arg("--no-link").succeeds().stdout.contains("came first"));
}

#[test]
fn plain_code_keeps_a_vector_type_of_its_own() {
    let (header, source) = ("struct float3 { float x, y, z; };\n", "#include \"mesh.h\"\nfloat3 origin;\n");
    let sandbox = Sandbox::with(&[("src/mesh.h", header), ("src/mesh.cpp", source), ("src/a.cu", KERNEL)]);
    sandbox.hipify().succeeds();
    assert_eq!([sandbox.read("hip/mesh.h"), sandbox.read("hip/mesh.cpp")], [header, source]);
}

#[test]
fn the_half_settings_of_a_source_count_where_nvcc_would_see_them() {
    let asserts = |converts| format!("static_assert(std::is_convertible<float, __half>::value == {converts});\n");
    let (include, undefine) = ("#include <cuda_fp16.h>\n", "#undef __CUDA_NO_HALF_CONVERSIONS__\n");
    let sandbox = Sandbox::with(&[
        ("src/early.cu", &[undefine, include, &asserts(true)].concat()),
        ("src/late.cu", &[include, undefine, &asserts(false)].concat()),
    ]);
    assert_eq!(sandbox.build("rocm").args(&["--no-link", "-D__CUDA_NO_HALF_CONVERSIONS__"]).succeeds().compiled(), 2);
}

#[test]
fn code_that_reads_hips_types_first_is_told_so() {
    let sandbox = Sandbox::with(&[("src/a.cu", &format!("#include <cuda_fp16.h>\n{USES_TYPES}"))]);
    let run = sandbox.build("rocm").arg("--no-link").env("HIPFLAGS", "-include hip/hip_fp16.h").succeeds();
    assert!(run.stdout.contains("HIP's half differs from CUDA's and came first"), "{}", run.stdout);
}

/// As under torch, whose headers read hipBLAS with halves that are plain shorts.
#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn halves_reach_a_hipblas_that_was_read_first() {
    let source = "#include <cuda_fp16.h>\nvoid f(cublasHandle_t blas, const __half* h, __half* out) {\n\
                  cublasHgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 8, 8, 8, h, h, 8, h, 8, h, out, 8);\n}\n";
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    let flags = "-DHIPBLAS_V2 -include hipblas/hipblas.h";
    let call = sandbox.build("rocm").arg("--no-link").env("HIPFLAGS", flags).env("ROCM_PATH", extra(ROCM_6));
    assert_eq!(call.succeeds().compiled(), 1);
}
