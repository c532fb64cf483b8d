//! What "verified" rules out.

use crate::support::*;

#[test]
fn an_empty_object_fails_the_build_and_is_made_again() {
    let sandbox = Sandbox::with(&[("src/a.c", "int a;"), ("src/b.c", "int b;"), ("full", "")]);
    let spoil = format!("case $out in */b-*.o) [ -e {} ] && exec touch $out;; esac", sandbox.path("full").display());
    let wrapper = sandbox.wrap("cpu", &spoil);
    sandbox.build("cpu").through(&wrapper).exits(1).says("bad-artifact", &["b-", "empty"]);
    sandbox.remove("full");
    assert_eq!(sandbox.build("cpu").through(&wrapper).succeeds().compiled(), 1);
}

#[test]
fn a_library_whose_kernels_are_all_compiled_out_names_the_macro() {
    let sandbox = Sandbox::with(&[("src/a.cu", &format!("#if defined(USE_CUDA)\n{KERNEL}#endif\n"))]);
    for backend in GPUS {
        for _ in 0..2 {
            let run = sandbox.build(backend).succeeds();
            assert_eq!(run.says("no-kernels", &["`USE_CUDA`"]).places("warning"), ["no-kernels src/a.cu:2"]);
        }
    }
    assert!(sandbox.build("cuda").arg("-DUSE_CUDA").succeeds().places("warning").is_empty());
}

#[test]
fn a_failure_for_one_architecture_names_it() {
    let both =
        [("cuda", "__CUDA_ARCH__ == 900", "sm_80,sm_90", "sm_90"), ("rocm", "__gfx90a__", "gfx803,gfx90a", "gfx90a")];
    for (backend, test, archs, failing) in both {
        let sandbox =
            Sandbox::with(&[("src/a.cu", &format!("__global__ void k() {{\n#if {test}\noops;\n#endif\n}}\n"))]);
        let run = sandbox.build_at("src", backend).args(&["--arch", archs]).exits(1);
        run.says("compile-error", &["oops", &format!("while compiling for {failing}")]);
        assert!(!run.stdout.contains("#$"), "{run:?}");
    }
}

#[test]
fn what_nvcc_would_die_of_is_refused_first() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let build = |archs| sandbox.build_at("src", "cuda").args(&["--arch", archs]);
    build("sm_100,sm_100f").exits(1).says("unsupported-arch", &["keep sm_100f"]);
    build("H100").exits(2).says("unknown-arch", &["`sm_90`"]);
    let defines = (0..2).map(|number| format!("-DLONG{number}={}", "1".repeat(70_000)));
    defines.fold(build("sm_80"), Call::arg).exits(2).says("unusable-argument", &["KiB", "header"]);
}
