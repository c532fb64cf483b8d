//! Builds a program and runs it.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::binary::is_program;
use crate::build::{BuildFailure, BuildOptions, BuildReport, build};
use crate::diagnostic::{Diagnostic, Result, quoted_list};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::simulate::{self, Setting, SimulateOptions, SimulateReport, Simulation};
use crate::toolchain::archs;
use crate::vocabulary::{Backend, Kind};

/// What to build and run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The build, whose kind is `executable` unless the manifest says another.
    pub build: BuildOptions,
    /// The program's arguments.
    pub arguments: Vec<OsString>,
    /// Simulates an AMD GPU even if the machine has one.
    pub simulate: bool,
    /// How to simulate. Asking for statistics implies `simulate`.
    pub simulation: Simulation,
}

impl RunOptions {
    /// Runs what `build` makes, with no arguments.
    pub fn new(build: BuildOptions) -> Self {
        Self { build, arguments: Vec::new(), simulate: false, simulation: Simulation::default() }
    }
}

/// What was built, and how it ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunReport {
    /// What the build did.
    pub build: BuildReport,
    /// The architecture that was simulated; `None` if the program ran on the machine itself.
    pub simulated: Option<String>,
    /// How the program ended.
    pub ending: SimulateReport,
}

/// Builds an executable and runs it with the standard streams of this process. A dry run stops after the plan.
pub fn run(
    options: &RunOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> std::result::Result<RunReport, BuildFailure> {
    let built = options.build(environment, reporter)?;
    options.start(&built, environment, reporter).map_err(|error| BuildFailure { error, report: built })
}

impl RunOptions {
    pub(crate) fn build(
        &self,
        environment: &Environment,
        reporter: &mut dyn Reporter,
    ) -> std::result::Result<BuildReport, BuildFailure> {
        self.check().map_err(|error| BuildFailure { error, report: BuildReport::default() })?;
        build(&BuildOptions { default_kind: Some(Kind::Executable), ..self.build.clone() }, environment, reporter)
    }

    fn must_simulate(&self) -> bool {
        self.simulate || self.simulation.stats
    }

    fn check(&self) -> Result<()> {
        let (message, hint) = if self.build.no_link || self.build.kind.is_some_and(|kind| kind != Kind::Executable) {
            ("only an executable can be run", "leave out --kind and --no-link, or use `kernelwright build`")
        } else if self.must_simulate() && self.build.backend != Backend::Rocm {
            ("only AMD GPUs are simulated", "pass --backend rocm, or run CUDA on the CPU with --backend emulator")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("usage", message).hint(hint).misuse())
    }

    pub(crate) fn start(
        &self,
        built: &BuildReport,
        environment: &Environment,
        reporter: &mut dyn Reporter,
    ) -> Result<RunReport> {
        let mut report = RunReport { build: built.clone(), ..RunReport::default() };
        if self.build.dry_run {
            return Ok(report);
        }
        let program = program(built)?;
        let shown = environment.display_path(&program).display().to_string();
        let command: Vec<_> = [program.into_os_string()].into_iter().chain(self.arguments.iter().cloned()).collect();
        report.simulated = self.arch_to_simulate(built, environment);
        let Some(arch) = &report.simulated else {
            reporter.status("Running", shown);
            report.ending.status =
                simulate::execute(&command, environment, &Setting::default(), &self.build.interrupt)?;
            return Ok(report);
        };
        reporter.status("Running", format!("{shown} on a simulated {arch}"));
        let options = SimulateOptions {
            simulation: self.simulation.clone(),
            interrupt: self.build.interrupt.clone(),
            ..SimulateOptions::new(arch, command)
        };
        report.ending = simulate::simulate(&options, environment, reporter)?;
        Ok(report)
    }

    fn arch_to_simulate(&self, built: &BuildReport, environment: &Environment) -> Option<String> {
        if self.build.backend != Backend::Rocm {
            return None;
        }
        let present = archs::present(Backend::Rocm, environment);
        let is_present = |arch: &String| present.iter().any(|gpu| arch.split(':').next() == Some(gpu));
        if !self.must_simulate() && built.archs.iter().any(is_present) {
            return None;
        }
        built.archs.iter().find(|arch| simulate::check_arch(arch).is_ok()).or(built.archs.first()).cloned()
    }
}

fn program(built: &BuildReport) -> Result<PathBuf> {
    match built.artifacts.iter().filter(|path| is_program(path)).collect::<Vec<_>>()[..] {
        [program] => Ok(program.clone()),
        [] => Err(Diagnostic::error("no-executable", "the build makes no executable")
            .hint("pass --kind executable, or give a target of the manifest that kind")
            .misuse()),
        ref several => {
            let names = quoted_list(several.iter().map(|path| path.file_name().unwrap_or_default().display()));
            Err(Diagnostic::error("several-executables", format!("the build makes several executables: {names}"))
                .hint("choose one with --target")
                .misuse())
        }
    }
}
