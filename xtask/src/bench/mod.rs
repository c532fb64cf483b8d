//! `cargo xtask bench`: kernelwright beside its peers, in CPU time, in one run.

mod builds;
mod extensions;
mod matrices;
mod nvcc;
mod packages;
mod simulator;
mod translation;
mod warps;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Suite {
    /// Translating mmcv, beside hipify-perl and cp -r
    Translation,
    /// No-op, one-edit and clean builds, beside ninja and CMake
    Builds,
    /// Compiling mmcv's sources, beside torch's cpp_extension
    Extensions,
    /// Building mmcv and torch-scatter whole for ROCm, beside torch's BuildExtension
    Packages,
    /// Instructions executed with warps of 32 lanes, beside HIP written by hand
    Warps,
    /// Instructions executed by a product on matrix cores, beside MFMA written by hand
    Matrices,
    /// A call of a toolkit's nvcc, beside hipcc alone
    Nvcc,
    /// A matrix product on the simulator, beside another interpreter of AMD's machine code
    Simulator,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to measure
    #[arg(default_values = ["translation", "builds", "extensions", "packages", "warps", "matrices", "nvcc", "simulator"])]
    suites: Vec<Suite>,
    /// AMD's hipify-perl
    #[arg(long, value_name = "PATH", default_value = "hipify-perl")]
    hipify_perl: PathBuf,
    #[command(flatten)]
    builds: builds::Args,
    #[command(flatten)]
    extensions: extensions::Args,
    #[command(flatten)]
    packages: packages::Args,
    #[command(flatten)]
    simulator: simulator::Args,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let results = args.suites.iter().map(|suite| match suite {
        Suite::Translation => translation::run(&args.hipify_perl, root),
        Suite::Builds => builds::run(&args.builds, root),
        Suite::Extensions => extensions::run(&args.extensions, root),
        Suite::Packages => packages::run(&args.packages, root),
        Suite::Warps => warps::run(root),
        Suite::Matrices => matrices::run(root),
        Suite::Nvcc => nvcc::run(root),
        Suite::Simulator => simulator::run(&args.simulator, root),
    });
    // A suite that fails does not keep the others from running.
    results.collect::<Vec<_>>().into_iter().collect()
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    mebibytes: f64,
}

fn measure(command: &mut Command) -> Result<Cost> {
    let used = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    ensure!(used.status.success(), "{command:?} failed");
    Ok(Cost {
        seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        mebibytes: used.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    costs[costs.len() / 2]
}

/// Prints each ratio, and fails unless all are within their targets.
fn judge(ratios: &[(&str, f64, RangeInclusive<f64>)]) -> Result<()> {
    for (name, ratio, target) in ratios {
        println!("{ratio:>7.2} {name}{}", if target.contains(ratio) { "" } else { ": MISSES ITS TARGET" });
    }
    ensure!(ratios.iter().all(|(_, ratio, target)| target.contains(ratio)), "a target was missed");
    Ok(())
}
