//! The operator library in `kernels/`.

use std::path::Path;

use crate::support::*;

fn build(sandbox: &Sandbox, backend: &str) -> Call {
    sandbox.build_at(repository().join("kernels").to_str().unwrap(), backend)
}

/// Runs the CPU versions in a built library against worked values.
fn check_values(sandbox: &Sandbox, library: &str, link_flags: &[&str]) {
    let [include, program] = ["kernels/include", "fixtures/operator-values/check.cpp"]
        .map(|path| repository().join(path).display().to_string());
    let rpath = format!("-Wl,-rpath,{}", Path::new(library).parent().unwrap().display());
    let flags = ["-I", &include, &program, library, &rpath, "-Wl,--allow-shlib-undefined", "-o", "check"];
    sandbox.tool("g++", &[&flags, link_flags].concat());
    assert_eq!(sandbox.tool(sandbox.path("check"), &[]), "16 of 16 checks hold\n");
}

#[test]
fn builds_for_every_backend_into_one_folder_and_computes_the_worked_values() {
    let sandbox = Sandbox::with(&[]);
    let kernels = repository().join("kernels").display().to_string();
    let sources = sandbox.snapshot(&kernels);
    let builds = [("rocm", &["--arch", "gfx803,gfx90a"][..]), ("cuda", &["--arch", "sm_80,sm_90"]), ("cpu", &[])];
    for (backend, archs) in builds {
        let run = build(&sandbox, backend).args(archs).succeeds();
        assert!(run.records("diagnostic").is_empty(), "{}", run.stdout);
        assert_eq!(holds(&run.artifact(), "ball_query_kernel"), backend != "cpu");
        check_values(&sandbox, &run.artifact(), &[]);
    }
    for (backend, archs) in builds {
        assert_eq!(build(&sandbox, backend).args(archs).succeeds().compiled(), 0);
    }
    assert!(sandbox.snapshot(&kernels) == sources);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6, KERNELWRIGHT_TEST_CUDA12 and Debian's hipcc"]
fn builds_with_the_other_releases() {
    let sandbox = Sandbox::with(&[]);
    for (backend, toolkit, archs) in
        [("rocm", "KERNELWRIGHT_TEST_ROCM6", "gfx942,gfx1100"), ("cuda", "KERNELWRIGHT_TEST_CUDA12", "sm_80,sm_90")]
    {
        let run =
            build(&sandbox, backend).args(&["--arch", archs]).env(toolkit_variable(backend), extra(toolkit)).succeeds();
        // A toolkit from conda needs its own, newer C++ library.
        check_values(&sandbox, &run.artifact(), &[&format!("-Wl,-rpath,{}", extra(toolkit).join("lib").display())]);
    }
    for flags in [&[][..], &["--dry-run"]] {
        build(&sandbox, "rocm")
            .args(&["--arch", "gfx90a,gfx942"])
            .args(flags)
            .env("ROCM_PATH", "/usr")
            .exits(1)
            .says("unsupported-arch", &["hipcc 5.2", "for gfx942"]);
    }
}
