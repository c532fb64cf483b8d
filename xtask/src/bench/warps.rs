//! What warps of 32 lanes cost on a GPU with 64, in instructions executed, beside HIP written by hand.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::judge;
use crate::registry;
use crate::simulated::{ARCH, Simulated, rocm};
use crate::tools::{json_lines, kernelwright, succeed};

const TARGET: f64 = 1.1;

pub fn run(root: &Path) -> Result<()> {
    let (program, scratch, sources) =
        (kernelwright(root, "dev")?, tempfile::tempdir()?, root.join("fixtures/bench/warps"));
    let gpu = Simulated { program: &program, out: scratch.path() };
    let launcher = gpu.build(&sources.join("launch.cu"), "executable", &[])?;
    let translated = gpu.build(&sources.join("kernels.cu"), "device-code", &[])?;
    let candle = registry::rust_crate(root, "candle-kernels", "0.11.1")?.join("src/reduce.cu");
    let candle = gpu.build(&candle, "device-code", &[])?;
    let by_hand = scratch.path().join("by-hand.hsaco");
    let mut hipcc = Command::new(rocm()?.join("bin/hipcc"));
    hipcc.args([&format!("--offload-arch={ARCH}"), "-O3", "--cuda-device-only", "-c", "-o"]).arg(&by_hand);
    succeed(hipcc.arg(sources.join("by-hand.hip")))?;

    // Gives the launcher's digest of the results, and the count.
    let execute = |module: &Path, kernel: &str| -> Result<(String, u64)> {
        let mut simulate = gpu.command("simulate")?;
        let printed = succeed(
            simulate.args(["--stats", "--message-format", "json", "--"]).arg(&launcher).arg(module).arg(kernel),
        )?;
        let count = json_lines(&printed).find_map(|record| record["instructions"].as_u64());
        Ok((printed.lines().next().unwrap_or_default().to_owned(), count.context("no kernel ran")?))
    };
    println!("Instructions on {ARCH}  translated  by hand");
    let mut ratios = Vec::new();
    for (kernel, module, label) in [
        ("reduction", &translated, "times the instructions, warp reduction"),
        ("scan", &translated, "times the instructions, warp scan"),
        ("softmax_f32", &candle, "times the instructions, candle's softmax"),
    ] {
        let ((digest, ours), (wanted, theirs)) = (execute(module, kernel)?, execute(&by_hand, kernel)?);
        ensure!(digest == wanted, "{kernel} gives {digest} when translated, and {wanted} when written by hand");
        println!("{kernel:<24}{ours:>10}{theirs:>9}");
        ratios.push((label, ours as f64 / theirs as f64, 0.0..=TARGET));
    }
    judge(&ratios)
}
