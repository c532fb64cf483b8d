//! `kernelwright clean`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::common::Defaults;
use super::printer::Printer;
use crate::diagnostic::counted;
use crate::{Environment, OutFolder};

#[derive(Args)]
pub struct Arguments {
    /// The PATH that was built, or the --out that it was built into
    path: Option<PathBuf>,
    /// The --out that it was built into
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let out = arguments.out.map_or_else(|| defaults.out.clone(), OutFolder::At);
    let result =
        crate::clean(arguments.path.as_ref().unwrap_or(&defaults.path), &out, environment, printer).map(|removed| {
            printer.status("Removed", &counted(removed, "file"));
            printer.record("clean-finished", json!({ "removed": removed }));
        });
    printer.conclude(result)
}
