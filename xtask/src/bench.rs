//! `cargo xtask bench`: translation beside its peers, in CPU time, in one run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::registry;
use crate::tools::{files_ending_in, kernelwright, succeed};

const ROUNDS: usize = 21;
const COPIES: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// AMD's hipify-perl
    #[arg(long, value_name = "PATH", default_value = "hipify-perl")]
    hipify_perl: PathBuf,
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

fn copy(from: &Path, to: &Path) -> Command {
    let mut command = Command::new("cp");
    command.arg("-r").arg(from).arg(to);
    command
}

/// Ten trees side by side. Their headers share names, so the folders of one are given with -I to all.
fn larger_input(sources: &Path, folder: &Path) -> Result<()> {
    std::fs::create_dir(folder)?;
    (0..COPIES).try_for_each(|index| succeed(&mut copy(sources, &folder.join(index.to_string()))).map(drop))
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let sources = registry::python_source(root, "mmcv", "2.2.0")?.join("mmcv/ops/csrc");
    let (program, scratch) = (kernelwright(root, "release")?, tempfile::tempdir()?);
    let at = |name: &str| scratch.path().join(name);
    larger_input(&sources, &at("larger"))?;
    let hipify = |tree: &Path, headers: &Path, out: &Path| {
        let folders =
            ["common", "common/cuda", "common/utils"].map(|folder| format!("-I{}", headers.join(folder).display()));
        measure(Command::new(&program).arg("hipify").arg(tree).args(folders).arg("--out").arg(out))
    };

    // The three take turns, so that a change in the machine's load touches them alike.
    let [mut copies, mut ours, mut larger] = [const { Vec::new() }; 3];
    let out = at("out");
    let and_remove = |cost: Result<Cost>| cost.and_then(|cost| Ok(std::fs::remove_dir_all(&out).map(|()| cost)?));
    for _ in 0..ROUNDS {
        copies.push(and_remove(measure(&mut copy(&sources, &out)))?);
        ours.push(and_remove(hipify(&sources, &sources, &out))?);
        larger.push(and_remove(hipify(&at("larger"), &at("larger/0"), &out))?);
    }
    // One process for all the files is hipify-perl's fastest use.
    let files = files_ending_in(&at("larger/0"), &["cu", "cuh", "cpp", "hpp", "h"]);
    let perl = measure(Command::new(&args.hipify_perl).args(["-quiet-warnings", "-inplace"]).args(files))?;

    let [copies, ours, larger] = [copies, ours, larger].map(median);
    println!("mmcv 2.2.0's ops/csrc       CPU s   peak MiB");
    for (name, cost) in
        [("cp -r", copies), ("hipify-perl", perl), ("kernelwright", ours), ("kernelwright, 10 trees", larger)]
    {
        println!("{name:<24}{:>9.4}{:>11.1}", cost.seconds, cost.mebibytes);
    }
    let ratios = [
        ("times faster than hipify-perl", perl.seconds / ours.seconds, 200.0..=f64::INFINITY),
        ("times the CPU of cp -r", ours.seconds / copies.seconds, 0.0..=3.0),
        ("times the CPU for 10 trees", larger.seconds / ours.seconds, 0.0..=12.0),
        ("times the memory for 10 trees", larger.mebibytes / ours.mebibytes, 0.0..=12.0),
    ];
    for (name, ratio, target) in &ratios {
        println!("{ratio:>7.1} {name}{}", if target.contains(ratio) { "" } else { ": MISSES ITS TARGET" });
    }
    ensure!(ratios.iter().all(|(_, ratio, target)| target.contains(ratio)), "a target was missed");
    Ok(())
}
