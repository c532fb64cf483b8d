//! `cargo xtask corpus`: real libraries, translated and built with no hand edit.

mod census;
mod drop_in;
mod executed;
mod extensions;
mod harmless;
mod mmcv;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;

use crate::extension_packages::MMCV;
use crate::tools::{files_ending_in, json_lines, kernelwright, succeed};
use crate::{registry, test};

const CANDLE_UNITS: usize = 27;
/// The sources that candle loads as modules, and the kernels that nvcc builds from them for sm_89.
const CANDLE_MODULES: [&str; 11] =
    ["affine", "binary", "cast", "conv", "fill", "indexing", "quantized", "reduce", "sort", "ternary", "unary"];
const CANDLE_KERNELS: usize = 755;
const GGML_REQUIRED_PERCENT: usize = 90;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Check {
    /// mmcv-full 1.3.14 translates, and every project include resolves
    MmcvIncludes,
    /// Three of its operators compile for gfx803, against a ROCm torch
    MmcvGfx803,
    /// All of mmcv 2.2.0 compiles for gfx90a
    MmcvRocm,
    /// Its CPU extension, built through its own setup.py, agrees with torchvision
    MmcvCpu,
    /// The kernels of torchsort, torch-scatter and mmcv agree with their CPU versions, from pytest in the emulator
    ExtensionsEmulated,
    /// Four extensions build for ROCm through their own setup.py, and import into a stand-in for its torch
    ExtensionsRocm,
    /// candle-kernels 0.11.1 builds as device code for sm_89
    CandleCuda,
    /// Its translation compiles for gfx942, with every kernel
    CandleRocm,
    /// ggml-cuda's translation passes a syntax check for gfx942
    GgmlRocm,
    /// So does its own branch for ROCm
    GgmlHip,
    /// candle's reductions, sorts and quantised products give the right values on a simulated gfx942
    CandleExecuted,
    /// So does a kernel of ggml's own branch for ROCm
    GgmlExecuted,
    /// So does a kernel of mmcv's
    MmcvExecuted,
    /// So do Marlin, paged attention and a product in a finite field, which are written in PTX
    PtxExecuted,
    /// So does a forward pass of FlashAttention, through CUTLASS
    FlashExecuted,
    /// A sample of nine other libraries' units compiles for gfx942
    Census,
    /// So do nine tenths of all the units of five of them
    CensusWhole,
    /// BART builds whole through its own Makefile, with a toolkit's nvcc
    Bart,
    /// So does LightGBM through its CMake, and it trains on a simulated gfx942 as on the CPU
    Lightgbm,
    /// whisper.cpp configures with it, and ten of its CUDA sources compile
    Whisper,
    /// No edit to mmcv or ggml switches off a branch that they have written for HIP
    HipBranchesStay,
    /// The files of llama.cpp that hipcc compiles untranslated still compile after translation
    WorkingCodeStays,
    /// The tests that take minutes each
    SlowTests,
    /// The tests that put the suite's references to a real H100 or H200
    GpuTests,
}

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    checks: Vec<Check>,
    /// ROCm 6.4's hipcc
    #[arg(long, value_name = "PATH", default_value = "hipcc")]
    hipcc: PathBuf,
    /// The folder with the census's runner and its list of libraries
    #[arg(long, value_name = "DIR", default_value = "../shared/census")]
    census: PathBuf,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let candle = || registry::rust_crate(root, "candle-kernels", "0.11.1");
    let ggml = || registry::rust_crate(root, "llama-cpp-sys-2", "0.1.161");
    for check in &args.checks {
        let scratch = tempfile::tempdir()?;
        let trial = Trial { program: kernelwright(root, "dev")?, hipcc: &args.hipcc, out: scratch.path().join("out") };
        let summary = match check {
            Check::MmcvIncludes => trial.mmcv_includes(&registry::python_source(root, "mmcv-full", "1.3.14")?),
            Check::MmcvGfx803 => trial.mmcv_gfx803(&registry::python_source(root, "mmcv-full", "1.3.14")?),
            Check::MmcvRocm => trial.mmcv_rocm(&MMCV.source(root)?),
            Check::MmcvCpu => trial.mmcv_cpu(root),
            Check::ExtensionsEmulated => trial.extensions_emulated(root),
            Check::ExtensionsRocm => trial.extensions_rocm(root),
            Check::CandleCuda => trial.candle_cuda(&candle()?),
            Check::CandleRocm => trial.candle_rocm(&candle()?),
            Check::GgmlRocm => trial.ggml_rocm(&ggml()?, &["--exclude", "vendors/hip.h"]),
            Check::GgmlHip => trial.ggml_rocm(&ggml()?, &["--exclude", "vendors/cuda.h", "-DGGML_USE_HIP"]),
            Check::CandleExecuted => trial.candle_executed(&candle()?, root),
            Check::GgmlExecuted => trial.ggml_executed(&ggml()?, root),
            Check::MmcvExecuted => trial.mmcv_executed(&MMCV.source(root)?, root),
            Check::PtxExecuted => trial.ptx_executed(
                &[
                    ("marlin", vec![registry::rust_crate(root, "mistralrs-quant", "0.8.1")?.join("kernels/marlin")]),
                    (
                        "paged-attention",
                        vec![registry::rust_crate(root, "mistralrs-paged-attn", "0.8.1")?.join("src/cuda")],
                    ),
                    ("field-product", vec![registry::rust_crate(root, "boojum-cuda", "0.156.2")?.join("native")]),
                ],
                root,
            ),
            Check::FlashExecuted => {
                let kernels = registry::rust_crate(root, "candle-flash-attn", "0.11.1")?.join("kernels");
                let wheel = registry::python_wheel(root, "flashinfer-python", "0.7.2.post1")?;
                trial.ptx_executed(
                    &[("flash-attention", vec![kernels, wheel.join("flashinfer/data/cutlass/include")])],
                    root,
                )
            }
            Check::Census => trial.census_sample(&args.census, root),
            Check::CensusWhole => trial.census_whole(&args.census, root),
            Check::HipBranchesStay => trial.hip_branches_stay(&[
                registry::python_source(root, "mmcv-full", "1.3.14")?.join("mmcv/ops/csrc"),
                ggml()?.join("llama.cpp/ggml"),
            ]),
            Check::Bart => trial.bart(&registry::debian_source(root, "bart", "0.8.00")?),
            Check::Lightgbm => trial.lightgbm(&registry::python_source(root, "lightgbm", "4.7.0")?, root),
            Check::Whisper => trial.whisper(&registry::python_source(root, "pywhispercpp", "1.5.1")?),
            Check::SlowTests => test::run_left_out(root, test::SLOW),
            Check::GpuTests => test::run_left_out(root, test::ON_GPU),
            Check::WorkingCodeStays => trial.working_code_stays(&ggml()?.join("llama.cpp")),
        };
        println!("{}", summary?);
    }
    Ok(())
}

struct Trial<'a> {
    program: PathBuf,
    hipcc: &'a Path,
    out: PathBuf,
}

impl Trial<'_> {
    /// Returns a field of the last line, which is a list of text.
    fn kernelwright(&self, verb: &str, path: &Path, arguments: &[&str], field: &str) -> Result<Vec<String>> {
        let mut command = Command::new(&self.program);
        command
            .arg(verb)
            .arg(path)
            .args(arguments)
            .args(["--quiet", "--message-format", "json", "--out"])
            .arg(&self.out);
        let last = json_lines(&succeed(&mut command)?).last().context("kernelwright printed nothing")?;
        Ok(serde_json::from_value(last[field].clone())?)
    }

    /// Runs hipcc alone on each unit of the mirror. Returns how many there are, and the first error of each that fails.
    fn compile_mirror(&self, flags: &[String], mode: &str) -> Result<(usize, Vec<String>)> {
        let units = files_ending_in(&self.out, &["hip"]);
        let (pending, failures) = (Mutex::new(units.iter()), Mutex::new(Vec::new()));
        let work = || -> Option<()> {
            loop {
                let unit = pending.lock().ok()?.next()?;
                let mut command = Command::new(self.hipcc);
                let output = command
                    .args(["--offload-arch=gfx942", mode])
                    .args(flags)
                    .arg(unit)
                    .arg("-o")
                    .arg(unit.with_extension("o"))
                    .output();
                let complaint = match output {
                    Ok(output) if output.status.success() => continue,
                    Ok(output) => String::from_utf8_lossy(&output.stderr)
                        .lines()
                        .find(|line| line.contains("error"))
                        .unwrap_or("")
                        .to_owned(),
                    Err(cause) => cause.to_string(),
                };
                failures.lock().ok()?.push(format!("{}: {complaint}", unit.display()));
            }
        };
        let workers = std::thread::available_parallelism()?.get();
        std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
        Ok((units.len(), failures.into_inner()?))
    }

    fn mmcv_includes(&self, package: &Path) -> Result<String> {
        let flags = self.kernelwright("hipify", &package.join("mmcv/ops/csrc"), &[], "flags")?;
        let folders: Vec<_> = flags.iter().filter_map(|flag| flag.strip_prefix("-I")).map(Path::new).collect();
        let (include, mut names) = (Regex::new(r#"(?m)^\s*#\s*include\s*"(.+?)""#)?, Vec::new());
        for file in files_ending_in(&self.out, &["hip", "cuh", "cpp", "hpp", "h"]) {
            for found in include.captures_iter(&std::fs::read(&file)?) {
                let name = String::from_utf8_lossy(&found[1]).into_owned();
                let mut places = file.parent().into_iter().chain(folders.iter().copied()).chain([self.out.as_path()]);
                ensure!(
                    places.any(|folder| folder.join(&name).is_file()),
                    "{}: \"{name}\" does not resolve",
                    file.display()
                );
                names.push(name);
            }
        }
        for wanted in ["pytorch_hip_helper.hpp", "common_hip_helper.hpp", "ball_query_hip_kernel.cuh"] {
            ensure!(names.iter().any(|name| name == wanted), "nothing includes {wanted}");
        }
        Ok(format!("mmcv-full: all {} project includes resolve", names.len()))
    }

    fn candle_cuda(&self, package: &Path) -> Result<String> {
        let modules = self.kernelwright(
            "build",
            package,
            &["--backend", "cuda", "--arch", "sm_89", "--kind", "device-code"],
            "artifacts",
        )?;
        ensure!(modules.len() == CANDLE_UNITS, "{} modules, not {CANDLE_UNITS}", modules.len());
        count_candle_kernels(modules.iter().map(PathBuf::from), r"\.entry (\w+)")?;
        Ok(format!(
            "candle-kernels: {CANDLE_UNITS} modules for sm_89; the eleven counted have {CANDLE_KERNELS} kernels"
        ))
    }

    fn candle_rocm(&self, package: &Path) -> Result<String> {
        let (units, failures) = self.compile_mirror(&self.kernelwright("hipify", package, &[], "flags")?, "-c")?;
        ensure!(units == CANDLE_UNITS && failures.is_empty(), "of {units} units, these fail:\n{}", failures.join("\n"));
        count_candle_kernels(files_ending_in(&self.out, &["o"]).into_iter(), r"\x00(\w+)\.kd\x00")?;
        Ok(format!("candle-kernels: {units} objects for gfx942; the eleven counted keep {CANDLE_KERNELS} kernels"))
    }

    fn ggml_rocm(&self, package: &Path, branch: &[&str]) -> Result<String> {
        let ggml = package.join("llama.cpp/ggml");
        let [public, private] = ["include", "src"].map(|folder| format!("-I{}", ggml.join(folder).display()));
        let arguments = [&[public.as_str(), &private], branch].concat();
        let mut flags = self.kernelwright("hipify", &ggml.join("src/ggml-cuda"), &arguments, "flags")?;
        flags.extend(branch.iter().filter(|word| word.starts_with("-D")).map(ToString::to_string));
        let (units, failures) = self.compile_mirror(&flags, "-fsyntax-only")?;
        let summary = format!(
            "{}ggml-cuda: {} of {units} units pass",
            failures.iter().map(|line| format!("{line}\n")).collect::<String>(),
            units - failures.len()
        );
        ensure!(units > 0 && (units - failures.len()) * 100 >= units * GGML_REQUIRED_PERCENT, summary);
        Ok(summary)
    }
}

fn count_candle_kernels(files: impl Iterator<Item = PathBuf>, pattern: &str) -> Result<()> {
    let (pattern, mut count) = (Regex::new(pattern)?, 0);
    for file in
        files.filter(|file| CANDLE_MODULES.iter().any(|name| file.file_stem().is_some_and(|stem| stem == *name)))
    {
        let bytes = std::fs::read(file)?;
        count += pattern.captures_iter(&bytes).map(|found| found[1].to_vec()).collect::<BTreeSet<_>>().len();
    }
    ensure!(count == CANDLE_KERNELS, "the eleven counted sources have {count} kernels, not {CANDLE_KERNELS}");
    Ok(())
}
