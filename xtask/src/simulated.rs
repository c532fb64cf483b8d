//! Building for gfx942 with ROCm 6.4, and executing the result.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::tools::{succeed, test_variable};

pub const ARCH: &str = "gfx942";

pub struct Simulated<'a> {
    pub program: &'a Path,
    pub out: &'a Path,
}

pub fn rocm() -> Result<PathBuf> {
    test_variable("KERNELWRIGHT_TEST_ROCM6")
}

impl Simulated<'_> {
    pub fn command(&self, verb: &str) -> Result<Command> {
        let mut command = Command::new(self.program);
        command.args([verb, "--quiet", "--arch", ARCH]).env("ROCM_PATH", rocm()?);
        Ok(command)
    }

    /// Returns the one artifact of a source.
    pub fn build(&self, source: &Path, kind: &str, flags: &[String]) -> Result<PathBuf> {
        let out = self.out.join(source.file_stem().context("a source has no name")?);
        let mut command = self.command("build")?;
        command.arg(source).args(["--backend", "rocm", "--kind", kind, "--out"]).arg(out).args(flags);
        Ok(succeed(&mut command)?.trim_end().into())
    }
}
