//! Runs a command with its HIP calls simulated.

mod libraries;
mod problems;
mod protocol;
mod source_lines;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use self::protocol::{MODELS, Model, ProblemKind, REPORTS_FILE, Report, SETTINGS_VARIABLE, Settings};
use crate::binary::symbol::demangled;
use crate::diagnostic::{Diagnostic, IoContext, Level, Result};
use crate::event::{Event, Reporter};
use crate::host::environment::Environment;
use crate::host::process::{Interrupt, spawn_attached, terminate};
use crate::toolchain::disassembler;

/// How to simulate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulation {
    /// Counts the instructions that each kernel executes.
    pub stats: bool,
    /// The instructions that one block may execute before it is taken to hang.
    pub instruction_limit: u64,
    /// Makes a refused launch a warning, for programs that provoke one.
    pub allow_refused_launches: bool,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { stats: false, instruction_limit: 500_000_000, allow_refused_launches: false }
    }
}

/// What to simulate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SimulateOptions {
    /// The GPU's architecture, such as `gfx942`.
    pub arch: String,
    /// A program and its arguments.
    pub command: Vec<OsString>,
    /// What to count, and what to tolerate.
    pub simulation: Simulation,
    /// The folder that the kernels were built from, if reports cannot tell.
    pub sources: Option<PathBuf>,
    /// Stops the command when it is set.
    pub interrupt: Interrupt,
    pub(crate) setting: Setting,
}

/// How a command's surroundings differ from ours.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setting {
    pub folder: Option<PathBuf>,
    /// It gets no input, and all its output goes to stderr.
    pub is_in_background: bool,
}

impl SimulateOptions {
    /// `command` on a GPU of this architecture, with every default.
    pub fn new(arch: impl Into<String>, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            arch: arch.into(),
            command: command.into_iter().map(Into::into).collect(),
            simulation: Simulation::default(),
            sources: None,
            interrupt: Interrupt::default(),
            setting: Setting::default(),
        }
    }
}

/// What all the launches of one kernel executed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelStats {
    /// Its C++ declaration.
    pub name: String,
    /// Its name in the code object.
    pub symbol: String,
    /// How often it was launched.
    pub launches: u64,
    /// The wavefronts of those launches.
    pub wavefronts: u64,
    /// Each counts once for a wavefront, however many lanes are active.
    pub instructions: u64,
}

/// How a command ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SimulateReport {
    /// The command's exit status as a shell gives it, or 1 if that is 0 in spite of `problems`.
    pub status: u8,
    /// What went wrong on the device, in any of the command's processes.
    pub problems: Vec<Diagnostic>,
    /// In the order of their first launch. It is empty unless [`Simulation::stats`] is set.
    pub kernels: Vec<KernelStats>,
}

/// Runs a command, and every process that it starts, on a simulated AMD GPU. It inherits the standard streams.
pub fn simulate(
    options: &SimulateOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> Result<SimulateReport> {
    let model = model(&options.arch)?;
    let folder =
        tempfile::Builder::new().prefix("kernelwright-").tempdir().cannot("write in", &std::env::temp_dir())?;
    let settings = Settings {
        arch: model.arch.to_owned(),
        disassembler: disassembler::find(model.arch, model.llvm, environment)?,
        folder: environment.absolute(folder.path()),
        counts_instructions: options.simulation.stats,
        instruction_limit: options.simulation.instruction_limit,
    };
    let reports = settings.folder.join(REPORTS_FILE);
    std::fs::write(&reports, "").cannot("write", &reports)?;
    let mut inside = environment.clone();
    inside.set(SETTINGS_VARIABLE, serde_json::to_string(&settings).cannot("name", &settings.folder)?);
    inside.set("LD_PRELOAD", libraries::preload_list(environment, &settings.folder)?);

    let mut report = SimulateReport {
        status: execute(&options.command, &inside, &options.setting, &options.interrupt)?,
        ..Default::default()
    };
    let lines = std::fs::read_to_string(&reports).cannot("read", &reports)?;
    // A process that was killed may have left half a line.
    for entry in lines.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match entry {
            Report::Counts(counts) => report.add(counts),
            Report::Problem(problem) => {
                let diagnostic = problems::describe(&problem, options.sources.as_deref(), environment);
                if problem.kind == ProblemKind::RefusedLaunch && options.simulation.allow_refused_launches {
                    reporter.report(Event::Diagnostic(Diagnostic { level: Level::Warning, hint: None, ..diagnostic }));
                } else if !report.problems.contains(&diagnostic) {
                    report.problems.push(diagnostic);
                }
            }
        }
    }
    report.status = report.status.max(u8::from(!report.problems.is_empty()));
    Ok(report)
}

impl SimulateReport {
    fn add(&mut self, counts: protocol::Counts) {
        let index = self.kernels.iter().position(|kernel| kernel.symbol == counts.kernel).unwrap_or_else(|| {
            self.kernels.push(KernelStats {
                name: demangled(&counts.kernel),
                symbol: counts.kernel,
                ..Default::default()
            });
            self.kernels.len() - 1
        });
        let kernel = &mut self.kernels[index];
        kernel.launches += 1;
        kernel.wavefronts += counts.wavefronts;
        kernel.instructions += counts.instructions;
    }
}

/// Fails unless there is a simulated GPU of this architecture.
pub(crate) fn check_arch(arch: &str) -> Result<()> {
    model(arch).map(drop)
}

fn model(arch: &str) -> Result<&'static Model> {
    let processor = arch.split(':').next().unwrap_or_default().to_ascii_lowercase();
    MODELS.iter().find(|model| model.arch == processor).ok_or_else(|| {
        let known: Vec<_> = MODELS.iter().map(|model| model.arch).collect();
        Diagnostic::error("not-simulated", format!("there is no simulator for `{arch}`"))
            .hint(format!("the simulated GPUs are {}", known.join(", ")))
            .misuse()
    })
}

/// Runs a user's command, and returns its status as a shell would.
pub(crate) fn execute(
    words: &[OsString],
    environment: &Environment,
    setting: &Setting,
    interrupt: &Interrupt,
) -> Result<u8> {
    let Some((program, arguments)) = words.split_first() else {
        return Err(Diagnostic::error("usage", "there is no command to run").misuse());
    };
    let mut command = environment.command(program);
    // Unlike a compiler's, its output is for the user.
    match environment.get("LC_ALL") {
        Some(locale) => command.env("LC_ALL", locale),
        None => command.env_remove("LC_ALL"),
    };
    if let Some(folder) = &setting.folder {
        command.current_dir(folder);
    }
    if setting.is_in_background {
        command.stdout(std::io::stderr());
    } else {
        command.stdin(Stdio::inherit());
    }
    let mut child = spawn_attached(command.args(arguments))?;
    let (mut pause, mut is_told) = (Duration::from_micros(200), false);
    loop {
        if let Some(status) = child.try_wait().cannot("wait for", Path::new(program))? {
            return Ok(as_in_a_shell(status));
        }
        if interrupt.is_requested() && !std::mem::replace(&mut is_told, true) {
            terminate(&child);
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(10));
    }
}

fn as_in_a_shell(status: ExitStatus) -> u8 {
    status.code().or_else(|| Some(128 + status.signal()?)).unwrap_or(1) as u8
}
