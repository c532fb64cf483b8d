//! What warps of 32 lanes cost on a GPU with 64, in instructions executed, beside HIP written by hand.

use std::path::Path;

use anyhow::{Result, ensure};

use super::judge;
use crate::registry;
use crate::simulated::{ARCH, Simulated};
use crate::tools::kernelwright;

const TARGET: f64 = 1.1;

pub fn run(root: &Path) -> Result<()> {
    let (program, scratch, sources) =
        (kernelwright(root, "dev")?, tempfile::tempdir()?, root.join("fixtures/bench/warps"));
    let gpu = Simulated { program: &program, out: scratch.path() };
    let launcher = gpu.build(&sources.join("launch.cu"), "executable", &[])?;
    let translated = gpu.build(&sources.join("kernels.cu"), "device-code", &[])?;
    let candle = registry::rust_crate(root, "candle-kernels", "0.11.1")?.join("src/reduce.cu");
    let candle = gpu.build(&candle, "device-code", &[])?;
    let by_hand = gpu.compile_hip(&sources.join("by-hand.hip"))?;

    // The launcher prints a digest of the results.
    let execute = |module: &Path, kernel: &str| gpu.count(&launcher, &[module.as_os_str(), kernel.as_ref()]);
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
