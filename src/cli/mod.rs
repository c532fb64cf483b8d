//! The command line: one file for each verb. All printing is here.

mod build;
mod clean;
mod common;
mod doctor;
mod explain;
mod heap;
mod hipify;
mod init;
mod inspect;
mod install;
mod matrix;
mod nvcc;
mod ops;
mod printer;
mod renderer;
mod run;
mod simulate;
mod toolkit;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

pub use self::common::Defaults;
use self::printer::{MessageFormat, Printer};
use crate::{Diagnostic, Environment, Result};

/// Builds one tree of CUDA kernels for NVIDIA and AMD GPUs, with no hand edits and no GPU
#[derive(Parser)]
#[command(name = "kernelwright", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    /// Print text, or one JSON object a line
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", display_order = 100)]
    message_format: MessageFormat,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    color: ColorChoice,
    /// Print only warnings, errors and results
    #[arg(long, short, global = true, display_order = 100)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Verb {
    /// Build a library, a program or device code
    Build(build::Arguments),
    /// Build a program and run it, on a simulated AMD GPU if there is no real one
    Run(run::Arguments),
    /// Run any command with its HIP calls simulated
    Simulate(simulate::Arguments),
    /// Translate a tree of CUDA sources to HIP, with no toolchain
    Hipify(hipify::Arguments),
    /// Make a folder like a CUDA toolkit, whose nvcc builds for AMD GPUs
    Toolkit(toolkit::Arguments),
    /// Check the toolchains, or explain a saved log
    Doctor(doctor::Arguments),
    /// Install a toolchain
    Install(install::Arguments),
    /// Show the device code in any binary
    Inspect(inspect::Arguments),
    /// List the operators that each backend implements
    Ops(ops::Arguments),
    /// List or run the jobs of a CI matrix
    Matrix(matrix::Arguments),
    /// Write the kernelwright.toml that would be inferred
    Init(init::Arguments),
    /// Remove what builds wrote, and nothing else
    Clean(clean::Arguments),
    /// Say what a diagnostic's code means, and what to do about it
    Explain(explain::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs a command line, whose first word is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>, defaults: &Defaults) -> ExitCode {
    let arguments: Vec<_> = arguments.into_iter().collect();
    if let Some(status) = nvcc::run(&arguments) {
        return status;
    }
    let cli = match Cli::try_parse_from(build::mark_compiler_flags(&arguments, &Cli::command())) {
        Ok(cli) => cli,
        Err(error) => return reject(&error, &arguments),
    };
    let environment = match Environment::capture() {
        Ok(environment) => environment,
        Err(error) => return Printer::new(cli.message_format, cli.color, cli.quiet, None).conclude(Err(error)),
    };
    let mut printer = Printer::new(cli.message_format, cli.color, cli.quiet, Some(environment.clone()));
    let status = match cli.verb {
        Verb::Build(arguments) => build::run(arguments, defaults, &environment, &mut printer),
        Verb::Run(arguments) => run::run(arguments, defaults, &environment, &mut printer),
        Verb::Simulate(arguments) => simulate::run(arguments, &environment, &mut printer),
        Verb::Hipify(arguments) => hipify::run(arguments, &environment, &mut printer),
        Verb::Toolkit(arguments) => toolkit::run(arguments, &environment, &mut printer),
        Verb::Doctor(arguments) => doctor::run(arguments, defaults, &environment, &mut printer),
        Verb::Install(arguments) => install::run(arguments, &environment, &mut printer),
        Verb::Inspect(arguments) => inspect::run(arguments, &environment, &mut printer),
        Verb::Ops(arguments) => ops::run(arguments, defaults, &environment, &mut printer),
        Verb::Matrix(arguments) => matrix::run(arguments, defaults, &environment, &mut printer),
        Verb::Init(arguments) => init::run(arguments, defaults, &environment, &mut printer),
        Verb::Clean(arguments) => clean::run(arguments, defaults, &environment, &mut printer),
        Verb::Explain(arguments) => return explain::run(arguments, &mut printer),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kernelwright", &mut script);
            let script = String::from_utf8_lossy(&script);
            printer.data(script.trim_end(), "completions", serde_json::json!({ "script": script }));
            ExitCode::SUCCESS
        }
    };
    printer.point_to_explanations();
    status
}

/// A script that asked for JSON gets it for a wrong call too.
fn reject(error: &clap::Error, arguments: &[OsString]) -> ExitCode {
    let words: Vec<_> = arguments.iter().flat_map(|word| word.to_str().unwrap_or_default().splitn(2, '=')).collect();
    let value = |flag| words.windows(2).rfind(|pair| pair[0] == flag).map(|pair| pair[1]);
    if !error.use_stderr() || value("--message-format") != Some("json") {
        let _ = error.print();
        return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
    }
    let text = error.to_string();
    let message = text
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut printer = Printer::new(MessageFormat::Json, ColorChoice::Never, false, None);
    let result: Result<()> = Err(Diagnostic::error("usage", message).hint("see --help").misuse());
    let status = printer.conclude(result);
    if words.contains(&"build") {
        build::finish(&mut printer, false, value("--backend").unwrap_or_default(), &crate::BuildReport::default());
    }
    status
}
