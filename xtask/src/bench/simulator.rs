//! The simulator beside run-hip, an independent interpreter of the same machine code.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{judge, measure, median};
use crate::tools::{kernelwright, succeed, test_variable};

const ROUNDS: usize = 3;
const ARCHS: [&str; 2] = ["gfx942", "gfx1100"];

#[derive(clap::Args)]
#[group(id = "simulator")]
pub struct Args {
    /// The run-hip script [default: measure only kernelwright]
    #[arg(long, value_name = "PATH")]
    run_hip: Option<PathBuf>,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let (program, rocm) = (kernelwright(root, "release")?, test_variable("KERNELWRIGHT_TEST_ROCM6")?);
    let scratch = tempfile::tempdir()?;
    let with_rocm = |tool: &Path| {
        let mut command = Command::new(tool);
        command.env("ROCM_PATH", &rocm);
        command
    };
    let mut build = with_rocm(&program);
    build.arg("build").arg(root.join("xtask/src/bench/product.hip")).arg("--out").arg(scratch.path());
    let built =
        succeed(build.args(["--backend", "rocm", "--kind", "executable", "--quiet", "--arch", &ARCHS.join(",")]))?;
    let product = built.lines().next().context("the build names no program")?;

    println!("A 256^3 matrix product      CPU s   peak MiB");
    let mut ratios = Vec::new();
    for arch in ARCHS {
        let ours = || measure(with_rocm(&program).args(["simulate", "--arch", arch, "--", product]));
        let theirs =
            || args.run_hip.as_ref().map(|peer| measure(with_rocm(peer).args(["--arch", arch, product]))).transpose();
        // The two take turns, and the median leaves out the first run, in which each sets itself up.
        let (mut our_costs, mut their_costs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            our_costs.push(ours()?);
            their_costs.extend(theirs()?);
        }
        let (ours, theirs) = (median(our_costs), (!their_costs.is_empty()).then(|| median(their_costs)));
        for (name, cost) in [("kernelwright", ours)].into_iter().chain(theirs.map(|cost| ("run-hip", cost))) {
            println!("{:<24}{:>9.3}{:>11.1}", format!("{name}, {arch}"), cost.seconds, cost.mebibytes);
        }
        ratios.extend(
            theirs.map(|theirs| (format!("times less CPU than run-hip, on {arch}"), theirs.seconds / ours.seconds)),
        );
    }
    judge(&ratios.iter().map(|(name, ratio)| (name.as_str(), *ratio, 10.0..=f64::INFINITY)).collect::<Vec<_>>())
}
