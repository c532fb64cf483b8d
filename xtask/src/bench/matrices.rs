//! What `mma.sync` costs on AMD's matrix cores, in instructions executed, beside MFMA written by hand.

use std::path::Path;

use anyhow::Result;

use super::judge;
use crate::simulated::{ARCH, Simulated};
use crate::tools::kernelwright;

pub fn run(root: &Path) -> Result<()> {
    let (program, scratch) = (kernelwright(root, "dev")?, tempfile::tempdir()?);
    let (gpu, sources) = (Simulated { program: &program, out: scratch.path() }, root.join("fixtures/bench/matrices"));
    let launcher = gpu.build(&sources.join("launch.cu"), "executable", &[])?;
    // The launcher fails if the product is wrong.
    let count = |module: &Path| Ok::<_, anyhow::Error>(gpu.count(&launcher, &[module.as_os_str()])?.1 as f64);
    let translated = |flags: &[String]| count(&gpu.build(&sources.join("gemm.cu"), "device-code", flags)?);
    let (ours, plain) = (translated(&[])?, translated(&["-DKERNELWRIGHT_NO_MATRIX_CORES".to_owned()])?);
    let by_hand = count(&gpu.compile_hip(&sources.join("by-hand.hip"))?)?;
    println!("Instructions on {ARCH}: {ours} translated, {plain} with no matrix cores, {by_hand} by hand");
    judge(&[
        ("times the instructions of MFMA by hand", ours / by_hand, 0.0..=2.0),
        ("times the instructions of plain arithmetic", ours / plain, 0.0..=0.2),
    ])
}
