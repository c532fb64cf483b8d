//! The compatibility headers: that they compile as CUDA code uses them, and that their numbers are right.

mod coverage;
mod numbers;
mod types;

use crate::support::*;

const ROCM_6: &str = "KERNELWRIGHT_TEST_ROCM6";
const ROCM_7: &str = "KERNELWRIGHT_TEST_ROCM7";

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

/// Where a program is executed.
#[derive(Clone, Copy)]
enum Machine {
    /// The architectures, which must all print the same, and the variable that names the ROCm release, if that is not the system's.
    Amd(&'static str, Option<&'static str>),
    Emulator,
}

const OLDEST_HIP: Machine = Machine::Amd("gfx90a", None);

impl Machine {
    /// Builds a fixture and runs it, and returns what it printed. Its host code is not worth optimising.
    fn execute(self, name: &str) -> String {
        let sandbox = Sandbox::with(&[]);
        let build = |backend| sandbox.build_at(&fixture(name), backend).args(&["--kind", "executable"]);
        let Self::Amd(archs, release) = self else {
            return sandbox.tool(build("emulator").env("CXXFLAGS", "-O0").succeeds().artifact(), &[]);
        };
        let with_release = |call: Call| release.into_iter().fold(call, |call, name| call.env("ROCM_PATH", extra(name)));
        let call = build("rocm").args(&["--arch", archs]).env("CXXFLAGS", "-O0").env("HIPFLAGS", "-Xarch_host -O0");
        let program = with_release(call).succeeds().artifact();
        let simulate = |arch| with_release(sandbox.kernelwright(&["simulate", "--arch", arch, "--", &program]));
        let mut outputs: Vec<_> = archs.split(',').map(|arch| simulate(arch).succeeds().stdout).collect();
        outputs.dedup();
        assert_eq!(outputs.len(), 1, "{outputs:?}");
        outputs.remove(0)
    }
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
