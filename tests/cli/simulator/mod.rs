//! `run` and `simulate`: AMD's machine code, executed.

mod faults;
mod programs;
mod verbs;

use std::path::PathBuf;

use crate::support::*;

/// A release of ROCm, and the architectures that are simulated with it.
struct Rocm {
    root: PathBuf,
    archs: &'static [&'static str],
}

impl Rocm {
    fn debian() -> Self {
        Self { root: "/usr".into(), archs: &["gfx90a", "gfx1030"] }
    }

    fn six() -> Self {
        Self { root: extra("KERNELWRIGHT_TEST_ROCM6"), archs: &["gfx942", "gfx1100"] }
    }

    fn seven() -> Self {
        Self { root: extra("KERNELWRIGHT_TEST_ROCM7"), archs: &["gfx942", "gfx1100"] }
    }

    fn kernelwright(&self, sandbox: &Sandbox, arguments: &[&str]) -> Call {
        sandbox.kernelwright(arguments).env("ROCM_PATH", &self.root)
    }

    /// Calls hipcc itself, so that nothing here rests on the translation.
    fn hipcc(&self, sandbox: &Sandbox, arguments: &[&str]) {
        let mut command = std::process::Command::new(self.root.join("bin/hipcc"));
        command.current_dir(&sandbox.root).env("ROCM_PATH", &self.root).args(["-std=c++17", "-w", "-pthread"]);
        command.args(self.archs.iter().map(|arch| format!("--offload-arch={arch}"))).args(arguments);
        Call(command).succeeds();
    }

    fn simulate(&self, sandbox: &Sandbox, arch: &str, command: &[&str]) -> Call {
        self.kernelwright(sandbox, &["simulate", "--arch", arch, "--message-format", "json", "--"]).args(command)
    }
}

fn fixture(name: &str) -> String {
    repository().join("fixtures/simulator").join(name).display().to_string()
}
