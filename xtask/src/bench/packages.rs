//! Whole packages through their own `setup.py` for ROCm, with torch's `BuildExtension` and with ours.

use std::path::Path;

use anyhow::{Context, Result};

use super::{judge, measure};
use crate::extension_packages::{BUILD_IN_PLACE, MMCV, Python, SCATTER};
use crate::tools::kernelwright;

/// Runs a script. conda-forge's `cpp_extension` would mix the CPU torch's headers with the stand-in's.
const WITHOUT_CONDAS_HEADERS: &str = r#"
import runpy, sys, torch.utils.cpp_extension as theirs
paths = theirs.include_paths
theirs.include_paths = lambda *a, **k: [path for path in paths(*a, **k) if not path.startswith(sys.prefix)]
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"#;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    Mmcv,
    TorchScatter,
}

#[derive(clap::Args)]
#[group(id = "packages")]
pub struct Args {
    /// For `packages`: which to build
    #[arg(long, value_delimiter = ',', default_values = ["mmcv", "torch-scatter"])]
    package: Vec<Choice>,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let python = Python { root, program: &kernelwright(root, "dev")? };
    let mut ratios = Vec::new();
    for choice in &args.package {
        let (package, goal, label) = match choice {
            Choice::Mmcv => (MMCV, 5.0, "times less CPU than cpp_extension on mmcv"),
            Choice::TorchScatter => (SCATTER, 3.0, "times less CPU than cpp_extension on torch-scatter"),
        };
        let [first, second] = [tempfile::tempdir()?, tempfile::tempdir()?];
        let mut theirs = python.with_rocm_torch(&package.copy(root, first.path())?)?;
        if let Choice::TorchScatter = choice {
            // Its `setup.py` splits this variable at spaces, so the header goes where its sources are.
            let header = first.path().join(package.name).join("half-shuffles.h");
            std::fs::copy(root.join("fixtures/bench/packages/half-shuffles.h"), header)?;
            theirs.env("NVCC_FLAGS", "-include half-shuffles.h");
        }
        let mut ours = python.with_rocm_torch(&package.copy_with_our_import(root, second.path())?)?;
        // Side by side, since a shared machine's speed drifts.
        let (theirs, ours) = std::thread::scope(|scope| {
            let theirs = scope.spawn(|| measure(theirs.args(["-c", WITHOUT_CONDAS_HEADERS]).args(BUILD_IN_PLACE)));
            let ours = measure(ours.args(BUILD_IN_PLACE).env("MAX_JOBS", "1"));
            anyhow::Ok((theirs.join().ok().context("torch's build panicked")??, ours?))
        })?;
        println!("{:<28}CPU s   peak MiB", format!("{} {}, whole", package.name, package.version));
        for (tool, cost) in [("torch", theirs), ("kernelwright", ours)] {
            println!("{tool:<24}{:>9.1}{:>11.0}", cost.seconds, cost.mebibytes);
        }
        ratios.push((label, theirs.seconds / ours.seconds, goal..=f64::INFINITY));
    }
    judge(&ratios)
}
