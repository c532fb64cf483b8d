//! The pass that keeps matrices in AMD's layout. The emulator, which has no such pass, says what is right.

use std::ops::Range;

use super::random_kernels;
use crate::machine::*;
use crate::support::*;

const STEPS: (&str, &str) = ("src/products.h", include_str!("../../../fixtures/ptx/products.h"));

/// Writes `src/loop.cu`: a loop as a tiled product has it, after what `start` does.
pub fn write_loop(sandbox: &Sandbox, start: &str) {
    sandbox.write(STEPS.0, STEPS.1);
    sandbox.write("src/loop.cu", include_str!("../../../fixtures/ptx/product-loop.cu").replace("START;", start));
}

fn sandbox_looping(start: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    write_loop(&sandbox, start);
    sandbox
}

/// The version of a kernel that the pass replaces calls its products, which would otherwise all be inlined.
pub fn went_through_pass(artifact: &str) -> bool {
    holds(artifact, "kw_mfma_anywhere")
}

fn build(sandbox: &Sandbox, release: &str) -> Call {
    sandbox.build_at("src", "rocm").args(&["--kind", "executable", "--arch", "gfx942"]).env("ROCM_PATH", extra(release))
}

/// What a program prints, and how many instructions its one kernel takes.
fn counted(sandbox: &Sandbox, release: &str, program: &str) -> (String, u64) {
    let simulate = ["simulate", "--arch", "gfx942", "--stats", "--message-format", "json", "--", program];
    let run = sandbox.kernelwright(&simulate).env("ROCM_PATH", extra(release)).succeeds();
    let (printed, records) = run.stdout.split_once('\n').unwrap();
    let stats = Run { stdout: records.to_owned(), stderr: String::new() }.records("kernel-stats");
    (printed.to_owned(), stats[0]["instructions"].as_u64().unwrap())
}

fn built_and_counted(sandbox: &Sandbox, release: &str, flags: &str) -> (String, u64) {
    let run = build(sandbox, release).args(&Vec::from_iter(flags.split_whitespace())).succeeds();
    assert_eq!(run.places("warning"), [""; 0], "{flags}: {}", run.stdout);
    counted(sandbox, release, &run.artifact())
}

fn shortens(start: &str, release: &str, each_flags: &[&str]) {
    let sandbox = sandbox_looping(start);
    let (wanted, without) = built_and_counted(&sandbox, release, "-DKERNELWRIGHT_NO_MATRIX_PASS");
    assert!(!went_through_pass(&build(&sandbox, release).arg("-DKERNELWRIGHT_NO_MATRIX_PASS").succeeds().artifact()));
    for flags in each_flags {
        let (printed, with) = built_and_counted(&sandbox, release, flags);
        assert!(printed == wanted && 2 * with < without, "{flags}: {printed} in {with}, not {wanted} in {without}");
    }
}

fn agree_with_the_emulator(seeds: Range<u64>, archs: &'static str, release: &'static str) {
    let sandbox = Sandbox::with(&[STEPS, ("src/kernels.cu", &random_kernels::program(seeds.clone()))]);
    let [wanted, got] = [Machine::Emulator, Machine::Amd(archs, Some(release))].map(|it| it.execute(&sandbox, "src"));
    assert_eq!([&wanted, &got].map(|printed| printed.lines().count()), [seeds.count(); 2]);
    let different: Vec<_> = wanted.lines().zip(got.lines()).filter(|(wanted, got)| wanted != got).collect();
    assert!(different.is_empty(), "{different:#?}");
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn random_kernels_give_the_emulators_answers() {
    agree_with_the_emulator(0..30, "gfx942", ROCM_6);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6 and KERNELWRIGHT_TEST_ROCM7"]
fn slow_more_random_kernels_give_the_emulators_answers() {
    agree_with_the_emulator(100..250, "gfx90a,gfx942", ROCM_6);
    agree_with_the_emulator(300..450, "gfx942", ROCM_7);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn a_loop_is_shortened_under_any_options() {
    shortens("", ROCM_6, &["", "-g", "--use_fast_math --flag=-fno-discard-value-names", "--rdc"]);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn a_loop_is_shortened_after_a_return_and_an_assertion() {
    shortens("if (t.warp > 3 * given) return; if (t.lane > 40 * given) __trap();", ROCM_7, &["", "-g --rdc"]);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn a_compile_through_the_pass_is_like_any_other() {
    let sandbox = sandbox_looping("\n#warning mind this\n");
    let built = || build(&sandbox, ROCM_6).env("TMPDIR", sandbox.path("odd $temporary"));
    sandbox.write("odd $temporary/kept", "");
    built().succeeds().says("compile-warning", &["mind this"]);
    assert_eq!(built().succeeds().compiled(), 0);
    assert_eq!(sandbox.files("odd $temporary"), ["kept"]);
    sandbox.append("src/products.h", "#ifdef __HIP_DEVICE_COMPILE__\nint broken = missing;\n#endif\n");
    let line = sandbox.read("src/products.h").lines().count() - 1;
    let errors = built().exits(1).places("error");
    assert!(errors.len() == 1 && errors[0].ends_with(&format!("products.h:{line}")), "{errors:?}");
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn its_result_is_the_same_in_every_build() {
    let sandbox = sandbox_looping("");
    for flags in [&["-g"][..], &["--rdc", "--no-link"]] {
        let built = |out| build(&sandbox, ROCM_6).args(flags).args(&["--out", out]).succeeds().artifact();
        let [one, other] = ["one", "other"].map(built);
        assert!(went_through_pass(&one) && std::fs::read(one).unwrap() == std::fs::read(other).unwrap(), "{flags:?}");
    }
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn a_failure_of_the_pass_is_told_and_gives_the_plain_code() {
    let sandbox = sandbox_looping("");
    let plain = built_and_counted(&sandbox, ROCM_6, "-DKERNELWRIGHT_NO_MATRIX_PASS");
    // hipcc names a clang that works, unless it is to read LLVM's text.
    let clang = sandbox.script("clang", "case $* in *' -x ir '*) echo 'error: injected'; exit 1; esac; exec \"$@\"");
    let hipcc = format!(
        "case $* in *-###) ;; *) exec {0} \"$@\"; esac; {0} \"$@\" 2>&1 | sed 's|^ \"| \"{1}\" \"|'",
        format_args!("env ROCM_PATH={0} {0}/bin/hipcc", extra(ROCM_6).display()),
        clang.display()
    );
    sandbox.script("rocm/bin/hipcc", &hipcc);
    ["include", "lib"].iter().for_each(|name| sandbox.link(&format!("rocm/{name}"), extra(ROCM_6).join(name)));
    let run = build(&sandbox, ROCM_6).env("ROCM_PATH", sandbox.path("rocm")).succeeds();
    run.says("compile-warning", &["matrix pass failed", "injected"]);
    assert_eq!(counted(&sandbox, ROCM_6, &run.artifact()), plain);
}
