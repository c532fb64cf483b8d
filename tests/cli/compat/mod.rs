//! The compatibility headers: that they compile as CUDA code uses them, and that their numbers are right.

mod coverage;
mod numbers;
mod types;

use crate::machine::*;
use crate::support::*;

fn fixture(name: &str) -> String {
    repository().join("fixtures/compat").join(name).display().to_string()
}

/// The files in a folder of the repository, sorted.
fn files_in(folder: &str) -> Vec<std::path::PathBuf> {
    let mut files: Vec<_> = repository().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.is_file());
    files.sort();
    files
}

fn execute(machine: Machine, name: &str) -> String {
    machine.execute(&Sandbox::with(&[]), &fixture(name))
}

fn compile(sandbox: &Sandbox, name: &str) -> Call {
    sandbox.build_at(&fixture(name), "rocm").args(&["--no-link", "--keep-going"])
}

#[test]
fn their_uses_compile_on_the_oldest_hip() {
    let sandbox = Sandbox::with(&[]);
    let mut call = compile(&sandbox, "uses").args(&["--arch", "gfx90a", "--exclude", "libraries"]);
    for source in files_in("fixtures/compat/uses").iter().filter(|path| holds(path.to_str().unwrap(), "// min-hip:")) {
        call = call.arg("--exclude").arg(source.file_name().unwrap());
    }
    assert!(call.succeeds().compiled() > 10);
    assert_eq!(compile(&sandbox, "without_values").args(&["--arch", "gfx1030"]).succeeds().compiled(), 2);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn all_their_uses_compile_on_rocm_6() {
    let sandbox = Sandbox::with(&[]);
    let on_rocm_6 =
        |name, arch| compile(&sandbox, name).args(&["--arch", arch]).env("ROCM_PATH", extra(ROCM_6)).succeeds();
    let run = on_rocm_6("uses", "gfx942");
    assert!(run.compiled() > 10 && !run.stdout.contains("no-hip-equivalent"), "{}", run.stdout);
    assert_eq!(on_rocm_6("without_values", "gfx1100").compiled(), 2);
}
