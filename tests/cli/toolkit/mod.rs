//! `toolkit`, and the nvcc that it makes.

mod build_systems;
mod command_line;
mod folder;
mod libraries;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::machine::ROCM_6;
use crate::support::*;

/// A project with a toolkit in its folder `amd`.
pub struct Project {
    sandbox: Sandbox,
    arch: &'static str,
    rocm: PathBuf,
}

impl std::ops::Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Project {
    /// With the system's HIP.
    fn with(files: &[(&str, &str)]) -> Self {
        Self::on("/usr".into(), "gfx90a", files)
    }

    fn on_rocm_6(files: &[(&str, &str)]) -> Self {
        Self::on(extra(ROCM_6), "gfx942", files)
    }

    fn on(rocm: PathBuf, arch: &'static str, files: &[(&str, &str)]) -> Self {
        let project = Self { sandbox: Sandbox::with(files), arch, rocm };
        project.toolkit().succeeds();
        project
    }

    fn toolkit(&self) -> Call {
        self.kernelwright(&["toolkit", "amd", "--arch", self.arch]).env("ROCM_PATH", &self.rocm)
    }

    /// A command line, split as a shell would, with the toolkit first on `PATH`.
    fn shell(&self, line: &str) -> Call {
        with_toolkit(self, &self.path("amd"), line)
    }

    /// What a program prints on a simulated GPU.
    fn simulate(&self, program: &str) -> String {
        let call = self.kernelwright(&["simulate", "--arch", self.arch, "--", program]);
        call.env("ROCM_PATH", &self.rocm).succeeds().stdout
    }
}

fn with_toolkit(sandbox: &Sandbox, toolkit: &Path, line: &str) -> Call {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("PATH=$TOOLKIT/bin:$PATH; {line}")]).current_dir(&sandbox.root);
    for name in ["LD_LIBRARY_PATH", "CARGO_TARGET_DIR", "CUDA_HOME", "CUDA_PATH", "CUDAARCHS", "MAKEFLAGS"] {
        command.env_remove(name);
    }
    Call(command).env("TOOLKIT", toolkit)
}
