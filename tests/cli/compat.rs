//! The compatibility headers: that they compile as CUDA code uses them, and that their numbers are right.

use crate::support::*;

fn fixtures(folder: &str) -> Vec<std::path::PathBuf> {
    let mut files: Vec<_> = repository()
        .join("fixtures/compat")
        .join(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

fn compile_uses(sandbox: &Sandbox) -> Call {
    sandbox
        .build_at(repository().join("fixtures/compat/uses").to_str().unwrap(), "rocm")
        .args(&["--no-link", "--keep-going"])
}

#[test]
fn their_uses_compile_on_the_oldest_hip() {
    let sandbox = Sandbox::with(&[]);
    let mut call = compile_uses(&sandbox).args(&["--arch", "gfx90a", "--exclude", "libraries"]);
    for source in fixtures("uses").iter().filter(|path| path.is_file() && holds(path.to_str().unwrap(), "// min-hip:"))
    {
        call = call.arg("--exclude").arg(source.file_name().unwrap());
    }
    assert!(call.succeeds().compiled() > 10);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn all_their_uses_compile_on_rocm_6() {
    let run = compile_uses(&Sandbox::with(&[]))
        .args(&["--arch", "gfx942"])
        .env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6"))
        .succeeds();
    assert!(run.compiled() > 10 && !run.stdout.contains("no-hip-equivalent"), "{}", run.stdout);
}
