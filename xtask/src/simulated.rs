//! Building for gfx942 with ROCm 6.4, and executing the result.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::tools::{json_lines, succeed, test_variable};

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

    /// Compiles a module with hipcc alone.
    pub fn compile_hip(&self, source: &Path) -> Result<PathBuf> {
        let (module, mut hipcc) = (self.out.join("by-hand.hsaco"), Command::new(rocm()?.join("bin/hipcc")));
        hipcc.args([&format!("--offload-arch={ARCH}"), "-O3", "--cuda-device-only", "-c", "-o"]).arg(&module);
        succeed(hipcc.arg(source))?;
        Ok(module)
    }

    /// The first line that a program prints, and the instructions that its first kernel executes.
    pub fn count(&self, program: &Path, arguments: &[&OsStr]) -> Result<(String, u64)> {
        let mut simulate = self.command("simulate")?;
        let printed =
            succeed(simulate.args(["--stats", "--message-format", "json", "--"]).arg(program).args(arguments))?;
        let count = json_lines(&printed).find_map(|record| record["instructions"].as_u64());
        Ok((printed.lines().next().unwrap_or_default().to_owned(), count.context("no kernel ran")?))
    }
}
