//! The operator library in `kernels/`: that it builds, and what it computes.

use super::*;

fn build(sandbox: &Sandbox, backend: &str) -> Call {
    sandbox.build_at(&in_repository("kernels"), backend)
}

/// Runs the CPU versions in a built library against worked values, through the header among the sources.
fn check_values(sandbox: &Sandbox, library: &str, link_flags: &[&str]) {
    let include = format!("-I{}", in_repository("kernels/include"));
    let printed = output_of(sandbox, "operator-values/check.cpp", library, &[&[include.as_str()], link_flags].concat());
    assert_eq!(printed, "16 of 16 checks hold\n");
}

/// One on each line, as the fixtures print those that they have checked.
fn all_operators(sandbox: &Sandbox) -> String {
    coverage(&ops(sandbox, &in_repository("kernels")).succeeds()).into_keys().map(|name| name + "\n").collect()
}

#[test]
fn builds_for_every_backend_into_one_folder_and_computes_the_worked_values() {
    let sandbox = Sandbox::with(&[]);
    let sources = sandbox.snapshot(&in_repository("kernels"));
    for backend in BACKENDS {
        let run = build(&sandbox, backend).for_one_arch(backend).succeeds();
        assert!(run.records("diagnostic").is_empty(), "{}", run.stdout);
        assert_eq!(holds(&run.artifact(), "ball_query_kernel"), backend != "cpu");
        check_values(&sandbox, &run.artifact(), &[]);
    }
    for backend in BACKENDS {
        assert_eq!(build(&sandbox, backend).for_one_arch(backend).succeeds().compiled(), 0);
    }
    assert!(sandbox.snapshot(&in_repository("kernels")) == sources);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6, KERNELWRIGHT_TEST_CUDA12 and Debian's hipcc"]
fn slow_builds_with_the_other_releases() {
    let sandbox = Sandbox::with(&[]);
    for (backend, toolkit, archs) in
        [("rocm", "KERNELWRIGHT_TEST_ROCM6", "gfx1100"), ("cuda", "KERNELWRIGHT_TEST_CUDA12", "sm_90")]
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

#[test]
fn its_header_holds_the_current_common_types() {
    let common = include_str!("../../../toolchains/dispatch/kernelwright.h").split_once('\n').unwrap().1;
    assert!(include_str!("../../../kernels/include/kernels.h").contains(common));
}

#[test]
fn every_kernel_matches_its_cpu_version_at_32_and_64_lanes() {
    let sandbox = kernels();
    add_comparison(&sandbox);
    for lanes in [32, 64] {
        let arch = format!("wave{lanes}");
        let run = sandbox.build_at("src", "emulator").args(&["--arch", &arch, "--kind", "executable"]).succeeds();
        // New memory then holds NaN, which shows an output that is not cleared.
        let printed = sandbox.tool("env", &["KERNELWRIGHT_EMULATOR_FILL=0xff", &run.artifact()]);
        assert_eq!(printed, format!("{lanes} lanes\n{}", all_operators(&sandbox)));
    }
}

#[test]
#[ignore = "needs an H100 or H200"]
fn gpu_kernels_match_their_cpu_versions() {
    let sandbox = kernels();
    add_comparison(&sandbox);
    let printed = crate::machine::Machine::Hopper.execute(&sandbox, "src");
    assert_eq!(printed, format!("32 lanes\n{}", all_operators(&sandbox)));
}

/// Adds a program that compares each kernel with its CPU version.
fn add_comparison(sandbox: &Sandbox) {
    sandbox.tool("cp", &[&in_repository("fixtures/operator-values/compare.cu"), "src/cuda"]);
}

/// Returns the build and run of that program.
fn comparison(sandbox: &Sandbox, arch: &str) -> Call {
    add_comparison(sandbox);
    let flags = ["--backend", "rocm", "--arch", arch, "--kind", "executable", "--simulate", "--out", "out"];
    sandbox.kernelwright(&["run", "src"]).args(&flags)
}

#[test]
fn every_kernels_machine_code_matches_its_cpu_version() {
    let sandbox = kernels();
    assert_eq!(comparison(&sandbox, "gfx90a").succeeds().stdout, format!("32 lanes\n{}", all_operators(&sandbox)));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn so_does_their_code_for_gfx942() {
    let sandbox = kernels();
    let run = comparison(&sandbox, "gfx942").env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6")).succeeds();
    assert_eq!(run.stdout, format!("32 lanes\n{}", all_operators(&sandbox)));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_TORCH"]
fn every_cpu_version_matches_torch() {
    let sandbox = Sandbox::with(&[]);
    let library = build(&sandbox, "cpu").succeeds().artifact();
    let (python, script) =
        (extra("KERNELWRIGHT_TEST_TORCH"), in_repository("fixtures/operator-values/against_torch.py"));
    assert_eq!(sandbox.tool(python.join("bin/python"), &[&script, &library]), all_operators(&sandbox));
}

#[test]
fn the_ascend_kernels_match_their_cpu_versions_in_a_model_of_each_core() {
    for (soc, core, version) in
        [("Ascend910B2", "220", "9.0.0"), ("Ascend310P3", "200", "8.0.0"), ("Ascend910A", "100", "8.0.0")]
    {
        let sandbox = Sandbox::with(&[("cann/compiler/version.info", &format!("Version={version}\n"))]);
        sandbox.tool("cp", &["-r", &in_repository("fixtures/operator-ascend"), "cann/bin"]);
        let call = build(&sandbox, "ascend").args(&["--arch", soc, "--op", "abs,add,fused_relu_grad", "--debug"]);
        let library = call.env("ASCEND_HOME_PATH", sandbox.path("cann")).env("MODEL_CORE", core).succeeds().artifact();
        assert_eq!(output_of(&sandbox, "operator-ascend/check.cpp", &library, &[]), "10 of 10 sizes agree\n", "{soc}");
        if core == "220" {
            let printed = output_of(&sandbox, "operator-dispatch/missing.c", &library, &[]);
            assert!(
                printed.contains("\n2 abs is not implemented for the gpu device") && printed.contains("for ascend")
            );
            let load = super::loader::loader(&sandbox, &library);
            let loads = |device| sandbox.tool(&load, &[&library, "ascend", device]) == "7\n";
            assert_eq!(
                ["ascend910b4", "Ascend910_9381", "Ascend910B", "Ascend310P3"].map(loads),
                [true, true, false, false]
            );
        }
    }
}
