//! `kernelwright build`.

mod compiler_flags;

pub use self::compiler_flags::mark_compiler_flags;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::common::{Defaults, SourceArguments, cuda_arch, stop_on_signals};
use super::printer::Printer;
use crate::diagnostic::counted;
use crate::manifest::is_for_linker;
use crate::{Backend, BuildOptions, BuildReport, DeviceFormat, Environment, Execution, Kind, OutFolder};

const COMPILER_OPTIONS: &str = "Compiler options go anywhere on the command line, as nvcc takes them: -O2, -g, \
    --use_fast_math, -arch=sm_80, -Xcompiler -Wall, -lm, -L DIR, and gcc's -f, -m and -W options. Each backend's compiler \
    gets them in its own words. To keep them with a project, list them in `flags`, `host-flags` and `link-flags` in \
    kernelwright.toml.";

#[derive(Args)]
#[command(after_help = COMPILER_OPTIONS)]
pub struct Arguments {
    /// A folder with a kernelwright.toml, any folder of CUDA sources, or source files; then objects and libraries to link
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to build for
    #[arg(long)]
    backend: Backend,
    /// Architectures, such as sm_80,sm_90, gfx90a, Ascend910B2 or wave64
    #[arg(long, value_name = "A,B")]
    arch: Vec<String>,
    /// Where to build [default: a folder for PATH in the user's cache]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What to produce [default: the manifest's, or shared]
    #[arg(long)]
    kind: Option<Kind>,
    /// Build only this target of the manifest
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// Build only this operator
    #[arg(long = "op", value_name = "NAME")]
    operators: Vec<String>,
    /// Read this manifest instead of the one in PATH
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceArguments,
    /// The C++ standard [default: the manifest's, or c++17]
    #[arg(long, value_name = "STANDARD")]
    std: Option<String>,
    /// One word of a compiler option; nvcc's and gcc's options need no --flag before them
    #[arg(long = "flag", value_name = "WORD", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Commands to run at once [default: what fits the processors, the memory and MAX_JOBS]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Go on past failures
    #[arg(long)]
    keep_going: bool,
    /// Build with debug information and no optimisation
    #[arg(long)]
    debug: bool,
    /// Print the command lines, and compile nothing
    #[arg(long)]
    dry_run: bool,
    /// Stop at the objects
    #[arg(long)]
    no_link: bool,
    /// Install a missing compiler or ninja with apt, pip or conda
    #[arg(long)]
    install: bool,
    /// Use relocatable device code, even if the sources do not seem to need it
    #[arg(long)]
    rdc: bool,
    /// Let a library keep symbols that are resolved when it is loaded
    #[arg(long)]
    allow_undefined: bool,
    /// The form of NVIDIA device-code [default: ptx]
    #[arg(long, value_name = "FORMAT")]
    device_format: Option<DeviceFormat>,
    /// The value of __CUDA_ARCH__ under HIP and the emulator [default: chosen for each source]
    #[arg(long, value_name = "VALUE", value_parser = cuda_arch)]
    cuda_arch: Option<u32>,
    /// torch's package folder, the one with version.py [default: that of --python]
    #[arg(long, value_name = "DIR")]
    torch: Option<PathBuf>,
    /// The Python to build extensions for [default: that of --torch, or the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
    /// Compile a torch extension's sources one by one: no precompiled headers, and no batches
    #[arg(long)]
    no_shortcuts: bool,
    #[command(flatten)]
    execution: Execution,
}

impl Arguments {
    pub fn into_options(mut self, defaults: &Defaults) -> BuildOptions {
        self.paths.sort_by_key(|path| is_for_linker(path));
        let path = if self.paths.is_empty() { defaults.path.clone() } else { self.paths.remove(0) };
        self.flags.extend(self.std.map(|standard| format!("-std={standard}")));
        BuildOptions {
            more_paths: self.paths,
            flags: self.flags,
            archs: self.arch,
            out: self.out.map_or_else(|| defaults.out.clone(), OutFolder::At),
            kind: self.kind,
            targets: self.target,
            sources: self.sources.into_options(self.cuda_arch),
            rdc: self.rdc.then_some(true),
            allow_undefined: self.allow_undefined,
            device_format: self.device_format,
            jobs: self.jobs.map(usize::from),
            keep_going: self.keep_going,
            debug: self.debug,
            dry_run: self.dry_run,
            no_link: self.no_link,
            install: self.install,
            operators: self.operators,
            manifest: self.manifest,
            torch: self.torch,
            python: self.python,
            no_shortcuts: self.no_shortcuts,
            execution: self.execution,
            ..BuildOptions::new(path, self.backend)
        }
    }
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let options = arguments.into_options(defaults);
    stop_on_signals(&options.interrupt);

    let start = Instant::now();
    let (report, result) = match crate::build(&options, environment, printer) {
        Ok(report) => (report, Ok(())),
        Err(failure) => (failure.report, Err(failure.error)),
    };
    let success = result.is_ok();
    if success && !options.dry_run {
        let work = format!(
            "{} run, {} verified",
            counted(report.compiled, "compile"),
            counted(report.artifacts.len(), "artifact")
        );
        printer.status("Finished", &format!("in {:.1} s: {work}", start.elapsed().as_secs_f32()));
    }
    let status = printer.conclude(result);
    finish(printer, success, &options.backend.to_string(), &report);
    status
}

pub fn finish(printer: &mut Printer, success: bool, backend: &str, report: &BuildReport) {
    report.artifacts.iter().for_each(|path| printer.text(&path.to_string_lossy()));
    record(printer, success, backend, report);
}

pub fn record(printer: &mut Printer, success: bool, backend: &str, report: &BuildReport) {
    let artifacts: Vec<_> = report.artifacts.iter().map(|path| path.to_string_lossy()).collect();
    let fields = json!({ "success": success, "backend": backend, "archs": report.archs, "compiled": report.compiled, "artifacts": artifacts });
    printer.record("build-finished", fields);
}
