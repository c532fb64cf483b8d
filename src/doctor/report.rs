//! What [`doctor`](super::doctor) found.

use std::path::PathBuf;

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Level};
use crate::vocabulary::Backend;

/// The machine's means of building, and what is wrong with them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DoctorReport {
    /// Every toolchain found, by backend and then in a build's order of preference.
    pub toolchains: Vec<ToolchainReport>,
    /// The backends for which there is none.
    pub missing: Vec<Backend>,
    /// The machine's GPUs and NPUs.
    pub gpus: Vec<GpuReport>,
    /// The torch that an extension would be built for.
    pub torch: Option<TorchReport>,
    /// The ninja that builds run.
    pub ninja: Option<PathBuf>,
    /// Each problem, with its cure. One in a toolchain that builds do not choose is only a warning.
    pub findings: Vec<Diagnostic>,
}

impl DoctorReport {
    /// Whether no finding is an error.
    pub fn is_healthy(&self) -> bool {
        self.findings.iter().all(|finding| finding.level != Level::Error)
    }
}

/// One compiler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolchainReport {
    /// What it builds for.
    pub backend: Backend,
    /// The program.
    pub path: PathBuf,
    /// Its release, such as `13.0.88`, if that could be learnt.
    pub version: Option<String>,
    /// How it was found, such as `CUDA_HOME` or `PATH`.
    pub origin: String,
    /// Whether builds take this one.
    pub is_chosen: bool,
    /// The architectures that it has.
    pub archs: Vec<String>,
    /// The host compiler that goes with it.
    pub host: Option<HostReport>,
    /// How the trial compile went.
    pub trial: Trial,
}

/// A host compiler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostReport {
    /// The program.
    pub path: PathBuf,
    /// Such as `gcc 12.2.0`.
    pub name: String,
    /// The variable that chose it, or `PATH`.
    pub origin: String,
}

/// The outcome of compiling and linking one small source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trial {
    /// It made a library.
    Passed,
    /// It did not.
    Failed,
    /// An earlier problem kept it from running.
    Skipped,
}

/// One GPU or NPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuReport {
    /// The backend that builds for it.
    pub backend: Backend,
    /// As `--arch` takes it.
    pub arch: String,
}

/// A PyTorch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TorchReport {
    /// Its package folder.
    pub path: PathBuf,
    /// Such as `2.7.1+cu126`.
    pub version: String,
    /// What it was built for.
    pub backend: Backend,
    /// The release of CUDA or HIP that it was built with.
    pub toolkit_version: Option<String>,
}
