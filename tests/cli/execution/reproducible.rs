//! The same sources in two folders give the same bytes.

use super::*;

const ELSEWHERE: &str = "another place/deeper";

fn is_reproducible(kit: &Kit, flags: &[&str]) {
    let sandbox = Sandbox::with(&[]);
    let [first, second] = ["one", ELSEWHERE].map(|folder| {
        check_out(&sandbox, folder);
        kit.build(&sandbox, folder, 1).args(flags).succeeds()
    });
    assert!(bytes(&first) == bytes(&second), "{kit:?} {flags:?}");
    assert!(holds(&first.artifact(), "host.cpp") && !holds(&first.artifact(), sandbox.root.to_str().unwrap()));
}

#[test]
fn libraries_for_gpus_do_not_depend_on_their_folders() {
    let [rocm, cuda] = Kit::usual();
    is_reproducible(&rocm, &["--rdc"]);
    is_reproducible(&rocm, &["--debug"]);
    is_reproducible(&cuda, &["--rdc"]);
}

#[test]
#[ignore = "needs ROCm 6 and CUDA 12"]
fn other_releases_are_reproducible_too() {
    for kit in Kit::others() {
        is_reproducible(&kit, &["--kind", "static"]);
    }
}

#[test]
fn host_debug_information_names_files_from_the_root() {
    let sandbox = Sandbox::with(&[]);
    let [first, second] = ["one", ELSEWHERE].map(|folder| {
        sandbox.write(&format!("{folder}/src/sub/a.cpp"), "const char* file() { return __FILE__; }\n");
        let out = format!("{folder}/out");
        sandbox.build_at(&format!("{folder}/src"), "cpu").args(&["--debug", "--out", &out]).succeeds()
    });
    assert!(bytes(&first) == bytes(&second));
    assert!(holds(&first.artifact(), "sub/a.cpp") && holds(&first.artifact(), ".debug_info"));
}

#[test]
fn static_kernels_of_twin_sources_keep_apart() {
    let twin =
        "static __device__ int n;\nstatic __global__ void k() { ++n; }\nstatic auto kept __attribute__((used)) = k;\n";
    let sandbox = Sandbox::with(&[("src/a/op.cu", twin), ("src/b/op.cu", twin)]);
    for backend in GPUS {
        assert_eq!(sandbox.build(backend).arg("--rdc").succeeds().compiled(), 2);
    }
}

#[test]
fn a_compiler_that_cannot_map_paths_still_builds() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let gcc_7 = "case $* in *-dM*) echo '#define __GNUC__ 7'; exit;; *prefix-map*) exit 1;; esac";
    assert_eq!(sandbox.build("cpu").through(&sandbox.wrap("cpu", gcc_7)).succeeds().compiled(), 1);
}
