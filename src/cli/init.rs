//! `kernelwright init`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::common::{Defaults, SourceArguments};
use super::printer::Printer;
use crate::Environment;

#[derive(Args)]
pub struct Arguments {
    /// A folder of CUDA sources
    path: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceArguments,
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let path = arguments.path.as_ref().unwrap_or(&defaults.path);
    let result = crate::init(path, &arguments.sources.into_options(None), environment, printer).map(|manifest| {
        printer.status("Created", &printer.path(&manifest));
        printer.record("manifest", json!({ "file": manifest.to_string_lossy() }));
    });
    printer.conclude(result)
}
