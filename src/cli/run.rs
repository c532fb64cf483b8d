//! `kernelwright run`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Args;

use super::build;
use super::common::Defaults;
use super::printer::Printer;
use super::simulate::{self, SimulationArguments};
use crate::{Environment, RunOptions};

#[derive(Args)]
#[group(id = "run")]
pub struct Arguments {
    #[command(flatten)]
    build: build::Arguments,
    /// Simulate an AMD GPU even if the machine has one
    #[arg(long)]
    simulate: bool,
    #[command(flatten)]
    simulation: SimulationArguments,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let options = RunOptions {
        arguments: arguments.arguments,
        simulate: arguments.simulate,
        simulation: arguments.simulation.into_options(),
        ..RunOptions::new(arguments.build.into_options(defaults))
    };
    super::common::stop_on_signals(&options.build.interrupt);
    let backend = options.build.backend.to_string();
    let built = match options.build(environment, printer) {
        Ok(built) => built,
        Err(failure) => {
            let status = printer.conclude(Err(failure.error));
            build::record(printer, false, &backend, &failure.report);
            return status;
        }
    };
    build::record(printer, true, &backend, &built);
    match options.start(&built, environment, printer) {
        Ok(_) if options.build.dry_run => ExitCode::SUCCESS,
        Ok(report) => simulate::finish(printer, &report.ending, report.simulated.as_deref()),
        Err(error) => printer.conclude(Err(error)),
    }
}
