//! Compiling mmcv's sources, beside torch's own `cpp_extension`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Cost, judge};
use crate::extension_packages::MMCV;
use crate::tools::{copy_tree, files_ending_in, kernelwright, succeed, test_variable};

#[derive(clap::Args)]
#[group(id = "extensions")]
pub struct Args {
    /// How many of mmcv's files each compiler gets
    #[arg(long, value_name = "N", default_value = "20")]
    files: usize,
    /// Take files at even steps in the order of their names, instead of those around the median size
    #[arg(long)]
    spread: bool,
    /// The backends to measure extensions for
    #[arg(long, value_delimiter = ',', default_value = "cpu,rocm,cuda", value_parser = ["cpu", "rocm", "cuda"])]
    backends: Vec<String>,
}

/// A build of some sources in a fresh copy of the tree, since torch's hipify writes into it.
fn build(tool: &str, backend: &str, Args { files, spread, .. }: &Args, original: &Path, root: &Path) -> Result<Cost> {
    let scratch = tempfile::tempdir()?;
    let tree = scratch.path().join("csrc");
    succeed(&mut copy_tree(original, &tree))?;
    let mut sources = files_ending_in(&tree.join("pytorch"), &[if backend == "cpu" { "cpp" } else { "cu" }]);
    let folders: &[_] = if backend == "cpu" { &["pytorch", "cpu"] } else { &["cuda"] };
    sources.retain(|path| folders.iter().any(|folder| path.parent().is_some_and(|parent| parent.ends_with(folder))));
    ensure!((1..=sources.len()).contains(files), "--files must be from 1 to {}", sources.len());
    if !spread {
        sources.sort_by_cached_key(|path| path.metadata().map_or(0, |file| file.len()));
    }
    let place = |index| if *spread { index * sources.len() / files } else { (sources.len() - files) / 2 + index };
    let chosen = (0..*files).flat_map(|index| sources[place(index)].strip_prefix(&tree));

    let environment = test_variable("KERNELWRIGHT_TEST_TORCH")?;
    let mut command = Command::new(environment.join("bin/python"));
    command.arg("-B").arg(root.join("xtask/src/bench/extensions.py")).args([tool, backend]);
    command.arg(test_variable("KERNELWRIGHT_TEST_TORCH_ROCM")?).args(chosen).current_dir(&tree);
    command.env("PYTHONPATH", root.join("python")).env("KERNELWRIGHT_PROGRAM", kernelwright(root, "dev")?);
    let jobs = if tool == "torch" { std::thread::available_parallelism()?.get() } else { 1 };
    command.env("MAX_JOBS", jobs.to_string());
    match backend {
        "cuda" => {
            command.env("CUDA_HOME", test_variable("KERNELWRIGHT_TEST_CUDA12")?).env("TORCH_CUDA_ARCH_LIST", "8.0")
        }
        "rocm" => {
            command.env("ROCM_PATH", test_variable("KERNELWRIGHT_TEST_ROCM6")?).env("PYTORCH_ROCM_ARCH", "gfx90a")
        }
        _ => &mut command,
    };
    // A toolkit of nvcc alone lacks the cuBLAS headers that torch's include. We find these ourselves; torch does not.
    if tool == "torch" && backend == "cuda" {
        let mut wheels = files_ending_in(&environment.join("lib"), &["h"]);
        wheels.retain(|path| ["cublas_v2.h", "cusparse.h", "cusolverDn.h"].iter().any(|name| path.ends_with(name)));
        command.env("CPATH", std::env::join_paths(wheels.iter().filter_map(|path| path.parent()))?);
    }
    let output = command.stdin(Stdio::null()).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{tool} failed:\n{text}{}", String::from_utf8_lossy(&output.stderr));
    let (seconds, mebibytes) = text.lines().last().and_then(|line| line.split_once(' ')).context("no figures")?;
    Ok(Cost { seconds: seconds.parse()?, mebibytes: mebibytes.parse()? })
}

/// torch's cost, and our mean. A shared machine's speed drifts by half within minutes, so our build is repeated for as
/// long as torch's runs beside it.
fn side_by_side(build: impl Fn(&str) -> Result<Cost> + Sync) -> Result<(Cost, Cost)> {
    std::thread::scope(|scope| {
        let torch = scope.spawn(|| build("torch"));
        let mut ours = vec![build("kernelwright")?];
        while !torch.is_finished() {
            ours.push(build("kernelwright")?);
        }
        let seconds = ours.iter().map(|cost| cost.seconds).sum::<f64>() / ours.len() as f64;
        let mebibytes = ours.iter().map(|cost| cost.mebibytes).fold(0.0, f64::max);
        Ok((torch.join().ok().context("torch's build panicked")??, Cost { seconds, mebibytes }))
    })
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    println!("{} of mmcv 2.2.0's files       CPU s   peak MiB", args.files);
    let original = MMCV.source(root)?.join("mmcv/ops/csrc");
    let mut ratios = Vec::new();
    for backend in &args.backends {
        let (name, compiler, target) = match backend.as_str() {
            "cpu" => ("times less CPU than cpp_extension, with g++", "g++", 3.0),
            "rocm" => ("times less CPU than cpp_extension, with hipcc", "hipcc", 4.0),
            _ => ("times less CPU than cpp_extension, with nvcc", "nvcc", 3.0),
        };
        let (theirs, ours) = side_by_side(|tool| build(tool, backend, args, &original, root))?;
        for (tool, cost) in [("torch", theirs), ("kernelwright", ours)] {
            println!("{:<26}{:>9.1}{:>11.0}", format!("{tool}, {compiler}"), cost.seconds, cost.mebibytes);
        }
        ratios.push((name, theirs.seconds / ours.seconds, target..=f64::INFINITY));
    }
    judge(&ratios)
}
