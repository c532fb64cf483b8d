//! Where HIP's types and libraries differ from CUDA's. `fixtures/compat/uses` compiles the rest, and
//! `fixtures/programs` checks the values.

use crate::support::*;

fn hipify(source: &str) -> String {
    let source = format!("#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n{source}\n");
    let run = Sandbox::with(&[("src/a.cu", &source)]).hipify().succeeds();
    run.stdout + &run.stderr
}

#[test]
fn a_cluster_is_avoided_where_there_is_another_branch_and_reported_elsewhere() {
    for kernel in [
        "__global__ void k() { cg::this_cluster().sync(); }",
        "__device__ void f(const cg::cluster_group& all) { all.sync(); }",
        "__global__ void __cluster_dims__(2, 1, 1) k() {}",
    ] {
        let said = hipify(kernel);
        assert!(said.contains("no-hip-equivalent"), "{said}");
        let said = hipify(&format!("#if __CUDA_ARCH__ >= 900\n{kernel}\n#else\n__global__ void k() {{}}\n#endif"));
        assert!(said.contains("cuda-arch") && !said.contains("no-hip-equivalent"), "{said}");
    }
}

#[test]
fn a_projects_own_clusters_are_not_reported() {
    let said = hipify("__global__ void k(int* cluster_group) { int this_cluster = *cluster_group; }");
    assert!(!said.contains("no-hip-equivalent"), "{said}");
}
