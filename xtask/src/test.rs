//! `cargo xtask test`: the whole test suite, on a machine that has only Rust.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools::{cargo, kernelwright, succeed};

/// What the names of the tests that take minutes start with. `cargo xtask corpus slow-tests` runs them.
pub const SLOW: &str = "::slow_";
/// Likewise for those that need an NVIDIA GPU, and `gpu-tests`.
pub const ON_GPU: &str = "::gpu_";

#[derive(clap::Args)]
pub struct Args {
    /// Also run the tests that need further toolchains; see docs/development.md
    #[arg(long)]
    all: bool,
    /// Run only the tests whose names hold one of these
    filters: Vec<String>,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    // The product installs its own compilers, so that path is exercised on every fresh machine.
    let scratch = tempfile::tempdir()?;
    let source = scratch.path().join("probe.cu");
    std::fs::write(&source, "__global__ void probe() {}\n")?;
    for (backend, arch) in [("rocm", "gfx90a"), ("cuda", "sm_80")] {
        let flags = ["--backend", backend, "--arch", arch, "--install", "--out"];
        succeed(Command::new(kernelwright(root, "dev")?).arg("build").arg(&source).args(flags).arg(scratch.path()))?;
    }

    let mut tests = cargo(root);
    tests.args(["test", "--workspace", "--no-fail-fast", "--"]).args(&args.filters);
    tests.args(["--skip", SLOW, "--skip", ON_GPU]).args(args.all.then_some("--include-ignored"));
    ensure!(tests.status()?.success(), "some tests failed");
    Ok(())
}

pub fn run_left_out(root: &Path, start: &str) -> Result<String> {
    ensure!(
        cargo(root).args(["test", "--test", "cli", "--", "--include-ignored", start]).status()?.success(),
        "some tests failed"
    );
    Ok(format!("the {} tests pass", start.trim_matches([':', '_'])))
}
