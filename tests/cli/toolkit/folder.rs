//! The folder that `toolkit` makes.

use super::*;

#[test]
fn it_says_how_to_use_it_and_making_it_again_changes_nothing() {
    let project = Project::with(&[]);
    let before = project.snapshot("amd");
    let exports = project.toolkit().succeeds().stdout;
    assert!(project.snapshot("amd") == before);
    assert_eq!(
        project.tool("sh", &["-c", &format!("{exports} command -v nvcc")]).trim(),
        project.path("amd/bin/nvcc").to_str().unwrap()
    );
    let record = &project.toolkit().args(&["--message-format", "json"]).succeeds().records("toolkit")[0];
    assert_eq!(record["archs"], serde_json::json!(["gfx90a"]));
}

#[test]
fn it_overwrites_no_file_of_another_and_a_moved_one_says_where_it_was_made() {
    let project = Project::with(&[("cuda/bin/nvcc", "NVIDIA's")]);
    let run = project.kernelwright(&["toolkit", "cuda", "--arch", "gfx90a", "--message-format", "json"]).exits(1);
    assert_eq!(run.places("error"), ["foreign-file cuda/bin/nvcc:0"]);
    assert_eq!(project.files("cuda"), ["bin/nvcc"]);
    project.kernelwright(&["toolkit", "other", "--arch", "sm_80"]).exits(2);
    assert!(!project.path("other").exists());

    let said = project.shell("mv amd moved && moved/bin/nvcc --version").exits(1).stderr;
    assert!(said.contains(&format!("was made in {}", project.path("amd").display())), "{said}");
}

#[test]
fn native_warps_are_the_same_for_the_host_and_the_device() {
    let kernel = "__global__ void size(int* p) { *p = warpSize; }\n\
                  int on_device() { int* p; cudaMallocManaged(&p, 4); size<<<1, 1>>>(p); cudaDeviceSynchronize(); return *p; }\n";
    let main = "#include <cstdio>\n#include <cuda_runtime.h>\nint on_device();\n\
                int main() { cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); std::printf(\"%d %d %d\", on_device(), p.warpSize, p.major); }\n";
    let project = Project::with(&[("a.cu", kernel), ("main.cpp", main)]);
    project.toolkit().args(&["--warp", "native", "--cuda-arch", "sm_70"]).succeeds();
    project.shell("nvcc a.cu main.cpp").succeeds();
    assert_eq!(project.simulate("./a.out"), "64 64 7");
}

#[test]
fn build_and_init_mention_it_beside_a_build_file() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL), ("src/CMakeLists.txt", "")]);
    sandbox.build("rocm").arg("--dry-run").succeeds().says("own-build-system", &["kernelwright toolkit"]);
    sandbox.kernelwright(&["init", "src", "--message-format", "json"]).succeeds().says("own-build-system", &["PATH"]);
    assert!(!sandbox.build("rocm").arg("--dry-run").succeeds().stdout.contains("own-build-system"));
}
