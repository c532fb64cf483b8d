//! `kernelwright simulate`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::printer::Printer;
use crate::diagnostic::counted;
use crate::{Environment, SimulateOptions, SimulateReport, Simulation};

#[derive(Args)]
pub struct Arguments {
    /// The GPU to simulate, such as gfx90a, gfx942, gfx1030 or gfx1100
    #[arg(long)]
    arch: String,
    #[command(flatten)]
    simulation: SimulationArguments,
    /// The folder that the kernels were built from [default: that of their build, or the working directory]
    #[arg(long, value_name = "DIR")]
    sources: Option<PathBuf>,
    /// A program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Args)]
pub struct SimulationArguments {
    /// Count the instructions that each kernel executes
    #[arg(long)]
    stats: bool,
    /// Take a block to hang once it has executed this many instructions
    #[arg(long, value_name = "N", default_value_t = Simulation::default().instruction_limit)]
    instruction_limit: u64,
    /// Only warn of a launch that the GPU refuses
    #[arg(long)]
    allow_refused_launches: bool,
}

impl SimulationArguments {
    pub fn into_options(self) -> Simulation {
        let Self { stats, instruction_limit, allow_refused_launches } = self;
        Simulation { stats, instruction_limit, allow_refused_launches }
    }
}

pub fn run(arguments: Arguments, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let options = SimulateOptions {
        simulation: arguments.simulation.into_options(),
        sources: arguments.sources.map(|folder| environment.absolute(&folder)),
        ..SimulateOptions::new(arguments.arch, arguments.command)
    };
    super::common::stop_on_signals(&options.interrupt);
    match crate::simulate(&options, environment, printer) {
        Ok(report) => finish(printer, &report, Some(&options.arch)),
        Err(error) => printer.conclude(Err(error)),
    }
}

/// Stdout is the program's, so as text even the statistics go to stderr.
pub fn finish(printer: &mut Printer, report: &SimulateReport, simulated: Option<&str>) -> ExitCode {
    for kernel in &report.kernels {
        let (name, launches, wavefronts) = (&kernel.name, kernel.launches, kernel.wavefronts);
        let fields = json!({ "name": name, "symbol": kernel.symbol, "launches": launches, "wavefronts": wavefronts, "instructions": kernel.instructions });
        printer.record("kernel-stats", fields);
        if !printer.is_json() {
            let (launches, plural) = (launches, if launches == 1 { "" } else { "es" });
            let work = format!("{} of {launches} launch{plural}", counted(wavefronts as usize, "wavefront"));
            printer.say(&format!("{:>12} instructions in {work}: {name}\n", kernel.instructions));
        }
    }
    report.problems.iter().for_each(|problem| printer.diagnostic(problem));
    printer.record(
        "run-finished",
        json!({ "success": report.status == 0, "status": report.status, "simulated": simulated }),
    );
    ExitCode::from(report.status)
}
