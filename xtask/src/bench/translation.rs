//! Translation beside hipify-perl and `cp -r`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Cost, judge, measure, median};
use crate::extension_packages::MMCV;
use crate::tools::{copy_tree, files_ending_in, kernelwright, succeed};

const ROUNDS: usize = 21;
const COPIES: usize = 10;

/// Ten trees side by side. Their headers share names, so the folders of one are given with -I to all.
fn larger_input(sources: &Path, folder: &Path) -> Result<()> {
    std::fs::create_dir(folder)?;
    (0..COPIES).try_for_each(|index| succeed(&mut copy_tree(sources, &folder.join(index.to_string()))).map(drop))
}

pub fn run(hipify_perl: &Path, root: &Path) -> Result<()> {
    let sources = MMCV.source(root)?.join("mmcv/ops/csrc");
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
        copies.push(and_remove(measure(&mut copy_tree(&sources, &out)))?);
        ours.push(and_remove(hipify(&sources, &sources, &out))?);
        larger.push(and_remove(hipify(&at("larger"), &at("larger/0"), &out))?);
    }
    // One process for all the files is hipify-perl's fastest use.
    let files = files_ending_in(&at("larger/0"), &["cu", "cuh", "cpp", "hpp", "h"]);
    let perl = measure(Command::new(hipify_perl).args(["-quiet-warnings", "-inplace"]).args(files))?;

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
    judge(&ratios)
}
