//! nvcc's command line.

use super::*;
use crate::ptx::matrix_pass::{went_through_pass, write_loop};

const PRINTS: &str = r#"#include <cstdio>
__global__ void tell() {
#ifdef __CUDA_ARCH__
  printf("%d %s %s\n", __CUDA_ARCH__, TEXT, __FILE__);
#endif
}
int main() { tell<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"#;

#[test]
fn the_probes_get_the_answers_that_build_systems_parse() {
    let project = Project::with(&[]);
    let version = project.shell("nvcc --version").succeeds().stdout;
    assert!(version.starts_with("nvcc: NVIDIA (R) Cuda compiler driver\n"));
    assert!(version.lines().nth(3).unwrap().contains("release 12.9,"));
    assert!(version.rsplit('V').next().unwrap().starts_with("12.9.0\n"));
    assert!(project.shell("nvcc --list-gpu-code").succeeds().stdout.lines().any(|line| line == "sm_80"));
    let of_host = project.tool("g++", &["-dumpfullversion", "-dumpversion"]);
    assert_eq!(project.shell("nvcc .c -Xcompiler '-dumpfullversion -dumpversion'").succeeds().stdout, of_host);
}

#[test]
fn what_cannot_be_honoured_is_refused_before_anything_is_written() {
    let project = Project::with(&[("a.cu", KERNEL), ("b.cu", KERNEL)]);
    let before = project.files(".");
    for (arguments, status, words) in [
        ("--ptx a.cu", 1, "--cubin"),
        ("-c a.cu --use_fast_mat", 2, "did you mean `--use_fast_math`"),
        ("-c a.cu -fPIC", 2, "-Xcompiler"),
        ("-c a.cu -forward-unknown-to-host-compiler -std=c++71", 2, "-std"),
        ("-c a.cu -arch=gfx942", 2, "builds for gfx90a"),
        ("-c a.cu --no-align-double", 2, "32-bit"),
        ("--optix-ir a.cu", 2, "does not build"),
        ("-c a.cu b.cu -o one.o", 2, "2 sources"),
        ("-c a.cu --options-file absent", 2, "absent"),
        ("-c c.cu", 1, "no file `c.cu`"),
        ("-c", 2, "nothing to compile"),
    ] {
        let run = project.shell(&format!("nvcc {arguments}")).exits(status);
        assert!(run.stderr.contains(words), "{arguments}: {run:?}");
    }
    assert!(project.shell("nvcc --dryrun a.cu").succeeds().stderr.contains("--offload-arch=gfx90a"));
    assert_eq!(project.files("."), before);
}

#[test]
fn users_text_stays_text_in_options_files_paths_and_macros() {
    let source = "odd $dir/it's a, b.cpp";
    let project = Project::with(&[(source, PRINTS), ("real/text.h", "#define TEXT GREETING\ncudaStream_t stream;\n")]);
    project.link("in clude", "real");
    project.write("options", "-I \"in clude\"\r\n-include text.h '-DGREETING=\"`id`;$HOME\"'\r\n");
    let archs = "-gencode arch=compute_70,code=sm_70 --generate-code=arch=compute_86,code=[compute_86,sm_86] -gencode=arch=compute_120,code=sm_120";
    let line = format!("nvcc --options-file options {archs} -x cu \"$SOURCE\" -MD -MF 'a b.d' -o 'a b'");
    project.shell(&line).env("SOURCE", source).succeeds();
    assert_eq!(project.simulate("./a b"), format!("860 `id`;$HOME {}\n", project.path(source).display()));
    let rule = project.read("a b.d");
    assert!(rule.starts_with("a\\ b : odd\\ $$dir/it's\\ a,\\ b.cpp \\\n") && rule.contains("real/text.h"), "{rule}");
    let listed =
        project.shell("nvcc --options-file options -x cu -MM \"$SOURCE\"").env("SOURCE", source).succeeds().stdout;
    assert!(listed.contains("real/text.h") && !listed.contains("stdio") && rule.contains("stdio"), "{listed}");
}

#[test]
fn messages_and_debug_information_name_the_users_files_and_words() {
    let project = Project::with(&[
        ("src/wrong.cu", "#include \"cuda/wrong.cuh\"\n"),
        ("src/cuda/wrong.cuh", "\nvoid f() { cudaMalloc(1, 2, 3); }\n"),
        ("src/newer.cu", "__global__ void k() {\n  asm volatile(\"wgmma.fence.sync.aligned;\");\n}\n"),
        (
            "src/stray.cu",
            "__global__ void k(int* p) {\n  p[99] = 1;\n}\nint main() { int* p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); }\n",
        ),
    ]);
    let sources = project.snapshot("src");
    let said = project.shell("nvcc -c src/wrong.cu").exits(1).stderr;
    assert!(said.starts_with("src/cuda/wrong.cuh:2: error") && said.contains("call to 'cudaMalloc'"), "{said}");
    let said = project.shell("nvcc -c src/newer.cu").exits(1).stderr;
    assert!(said.starts_with("src/newer.cu:2: error[inline-ptx]") && !said.contains("__HIP_PLATFORM_AMD__"), "{said}");

    project.shell("nvcc -G src/stray.cu -o first & nvcc -G src/stray.cu -o second && wait $!").succeeds();
    assert!(std::fs::read(project.path("first")).unwrap() == std::fs::read(project.path("second")).unwrap());
    let said = project.kernelwright(&["simulate", "--arch", "gfx90a", "--", "./first"]).exits(1).stderr;
    assert!(said.contains("src/stray.cu:2: error[out-of-bounds]"), "{said}");
    assert_eq!(project.snapshot("src"), sources);
}

#[test]
fn a_source_takes_its_own_branch_for_hip_only_if_no_header_has_one() {
    let test = |name: &str| format!("#ifdef {name}\nhas_{name}\n#endif\n");
    let own = ["USE_ROCM", "__HIP_PLATFORM_AMD__", "KERNELWRIGHT_TOOLKIT"].map(test).concat();
    let project =
        Project::with(&[("a.cu", &own), ("b.cu", &format!("#include \"b.h\"\n{own}")), ("b.h", &test("__HIPCC__"))]);
    let marks = |arguments: &str| {
        let text = project.shell(&format!("nvcc -E {arguments}")).succeeds().stdout;
        text.lines().filter_map(|line| line.strip_prefix("has_")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(marks("a.cu"), "__HIP_PLATFORM_AMD__ KERNELWRIGHT_TOOLKIT");
    assert_eq!(marks("b.cu"), "KERNELWRIGHT_TOOLKIT");
    assert_eq!(marks("b.cu -DUSE_ROCM"), "__HIPCC__ USE_ROCM __HIP_PLATFORM_AMD__ KERNELWRIGHT_TOOLKIT");
}

#[test]
fn two_archives_that_were_each_linked_keep_their_kernels() {
    let unit = |name: &str| {
        format!(
            "#include <cstdio>\n__global__ void of_{name}() {{ printf(\"{name}\\n\"); }}\nvoid {name}() {{ of_{name}<<<1, 1>>>(); cudaDeviceSynchronize(); }}\n"
        )
    };
    let main = "void one(), two();\nint main() { one(); two(); }\n";
    let project = Project::with(&[("one.cu", &unit("one")), ("two.cu", &unit("two")), ("main.cpp", main)]);
    let archive = "nvcc -dc $n.cu && nvcc -dlink $n.o -o $n-link.o && ar qcs lib$n.a $n.o $n-link.o || exit";
    let links =
        "g++ main.cpp -L. -lone -ltwo -Lamd/lib64 -lcudart -o by-gcc && nvcc main.cpp -L. -lone -ltwo -o by-nvcc";
    project.shell(&format!("for n in one two; do {archive}; done; {links}")).succeeds();
    assert_eq!([project.simulate("./by-gcc"), project.simulate("./by-nvcc")], ["one\ntwo\n"; 2]);
}

#[test]
fn a_device_function_that_no_object_has_is_named() {
    let project = Project::with(&[(
        "a.cu",
        "__device__ int absent(int);\n__global__ void k(int* p) { *p = absent(1); }\nint main() {}\n",
    )]);
    assert!(project.shell("nvcc -rdc=true a.cu").exits(1).stderr.contains("absent(int)"));
}

#[test]
fn the_driver_api_loads_a_module_from_c() {
    let main = r#"#include <cuda.h>
#include <stdio.h>
int main(void) {
  CUmodule module; CUfunction kernel; CUdeviceptr memory; int value = 0, major = 0; void* arguments[] = {&memory};
  CUresult status = cuInit(0);
  status |= cuModuleLoad(&module, "fill.cubin") | cuMemAlloc(&memory, 4);
  status |= cuModuleGetFunction(&kernel, module, "_Z4fillPi");
  status |= cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0);
  status |= cuMemcpyDtoH(&value, memory, 4) | cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  printf("%d %d %d %d\n", status, value, major, CUDA_VERSION);
}
"#;
    let project = Project::with(&[("fill.cu", KERNEL), ("main.c", main)]);
    project.shell("nvcc -cubin fill.cu && gcc -Wall -Werror main.c -Iamd/include -Lamd/lib64/stubs -lcuda").succeeds();
    assert_eq!(project.simulate("./a.out"), "0 1 8 12090\n");
}

fn check_openmp(project: &Project) {
    let source = repository().join("fixtures/toolkit/src/threads.cu");
    project.shell("nvcc -Xcompiler -fopenmp \"$SOURCE\"").env("SOURCE", source).succeeds();
    assert_eq!(
        project.simulate("./a.out"),
        "team 3, static 4950 99, chunks 4950, dynamic 4950 99, critical 3, single 1, alone 1 0\n"
    );
}

#[test]
fn host_code_in_a_cuda_source_runs_on_gccs_openmp() {
    check_openmp(&Project::with(&[]));
}

#[test]
#[ignore = "needs ROCm 6.4 and 7.2"]
fn so_it_does_under_newer_releases() {
    check_openmp(&Project::on_rocm_6(&[]));
    check_openmp(&Project::on(extra(crate::machine::ROCM_7), "gfx942", &[]));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn products_go_through_the_matrix_pass() {
    let project = Project::on_rocm_6(&[]);
    write_loop(&project, "");
    project.shell("nvcc -arch=sm_80 src/loop.cu -o plain -DKERNELWRIGHT_NO_MATRIX_PASS").succeeds();
    assert_eq!(project.shell("nvcc -arch=sm_80 -MD -c src/loop.cu && nvcc loop.o -o fast").succeeds().stderr, "");
    assert!(went_through_pass(project.path("fast").to_str().unwrap()));
    assert!(project.read("loop.d").contains("products.h") && !project.read("loop.d").contains("matrix_pass.h"));
    assert_eq!(project.simulate("./fast"), project.simulate("./plain"));
}
