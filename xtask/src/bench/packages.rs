//! A whole package through its own `setup.py` for ROCm, with torch's `BuildExtension` and with ours.

use std::path::Path;

use anyhow::{Context, Result};

use super::{judge, measure};
use crate::extension_packages::{BUILD_IN_PLACE, MMCV, Python};
use crate::tools::kernelwright;

/// Runs a script. conda-forge's `cpp_extension` would mix the CPU torch's headers with the stand-in's.
const WITHOUT_CONDAS_HEADERS: &str = r#"
import runpy, sys, torch.utils.cpp_extension as theirs
paths = theirs.include_paths
theirs.include_paths = lambda *a, **k: [path for path in paths(*a, **k) if not path.startswith(sys.prefix)]
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"#;

pub fn run(root: &Path) -> Result<()> {
    let python = Python { root, program: &kernelwright(root, "dev")? };
    let [first, second] = [tempfile::tempdir()?, tempfile::tempdir()?];
    let mut theirs = python.with_rocm_torch(&MMCV.copy(root, first.path())?)?;
    let mut ours = python.with_rocm_torch(&MMCV.copy_with_our_import(root, second.path())?)?;
    // Side by side, since a shared machine's speed drifts.
    let (theirs, ours) = std::thread::scope(|scope| {
        let theirs = scope.spawn(|| measure(theirs.args(["-c", WITHOUT_CONDAS_HEADERS]).args(BUILD_IN_PLACE)));
        let ours = measure(ours.args(BUILD_IN_PLACE).env("MAX_JOBS", "1"));
        anyhow::Ok((theirs.join().ok().context("torch's build panicked")??, ours?))
    })?;
    println!("mmcv 2.2.0, whole           CPU s   peak MiB");
    for (tool, cost) in [("torch", theirs), ("kernelwright", ours)] {
        println!("{tool:<24}{:>9.1}{:>11.0}", cost.seconds, cost.mebibytes);
    }
    judge(&[("times less CPU than cpp_extension", theirs.seconds / ours.seconds, 5.0..=f64::INFINITY)])
}
