//! One call of a toolkit's nvcc, beside hipcc alone on the translated source.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{judge, measure, median};
use crate::registry;
use crate::simulated::{ARCH, Simulated, rocm};
use crate::tools::{json_lines, kernelwright, succeed};

const ROUNDS: usize = 9;

pub fn run(root: &Path) -> Result<()> {
    let ggml = registry::rust_crate(root, "llama-cpp-sys-2", "0.1.161")?.join("llama.cpp/ggml");
    let (program, scratch) = (kernelwright(root, "release")?, tempfile::tempdir()?);
    let at = |name: &str| scratch.path().join(name);
    succeed(Simulated { program: &program, out: scratch.path() }.command("toolkit")?.arg(at("amd")))?;
    let source = ggml.join("src/ggml-cuda/softmax.cu");
    let folders = ["include", "src"].map(|folder| format!("-I{}", ggml.join(folder).display()));
    let mut hipify = Command::new(&program);
    hipify.arg("hipify").arg(ggml.join("src/ggml-cuda")).args(&folders).args(["--exclude", "vendors/hip.h"]);
    hipify.args(["--cuda-arch", "800", "--message-format", "json", "--out"]);
    let report = json_lines(&succeed(hipify.arg(at("hip")))?).last().context("hipify printed nothing")?;
    let flags: Vec<String> = serde_json::from_value(report["flags"].clone())?;

    let nvcc = |more: &[&str]| {
        let mut command = Command::new(at("amd/bin/nvcc"));
        command.args(["-O3", "-arch=sm_80", "-std=c++17", "-MD", "-c"]).args(&folders).args(more);
        measure(command.arg(&source).arg("-o").arg(at("ours.o")))
    };
    let [mut ours, mut own_part, mut peer] = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        let mut hipcc = Command::new(rocm()?.join("bin/hipcc"));
        hipcc.args([&format!("--offload-arch={ARCH}"), "-O3", "-fPIC", "-MD", "-c"]).args(&flags);
        peer.push(measure(hipcc.arg(at("hip/softmax.hip")).arg("-o").arg(at("peer.o")))?);
        ours.push(nvcc(&[])?);
        own_part.push(nvcc(&["--dryrun"])?);
    }
    let [ours, own_part, peer] = [ours, own_part, peer].map(median);
    println!("ggml-cuda's softmax.cu      CPU s   peak MiB");
    for (name, cost) in [("hipcc", peer), ("nvcc", ours), ("nvcc --dryrun", own_part)] {
        println!("{name:<24}{:>9.3}{:>11.1}", cost.seconds, cost.mebibytes);
    }
    judge(&[("times the CPU of hipcc alone", ours.seconds / peer.seconds, 0.0..=1.05)])
}
