//! `kernelwright ops`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::common::Defaults;
use super::printer::Printer;
use crate::diagnostic::counted;
use crate::ops::{Implementation, Operator, OpsOptions};
use crate::{Backend, Environment};

#[derive(Args)]
pub struct Arguments {
    /// A folder with a kernelwright.toml, a tree that registers operators with mmcv or torch, or one file
    path: Option<PathBuf>,
    /// Fail, and name what is missing, unless this backend has every operator
    #[arg(long, value_name = "BACKEND", value_delimiter = ',')]
    require: Vec<Backend>,
    /// Leave out the files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let path = arguments.path.unwrap_or_else(|| defaults.path.clone());
    let options = OpsOptions { exclude: arguments.exclude, ..OpsOptions::new(path) };
    let result = crate::ops::ops(&options, environment, printer).and_then(|report| {
        print(&report.operators, printer);
        report.require(&arguments.require)
    });
    printer.conclude(result)
}

/// A row for each operator, and under it a line for each implementation.
fn print(operators: &[Operator], printer: &mut Printer) {
    const HEADING: &str = "operator";
    let Some(width) = operators.iter().map(|operator| operator.name.len().max(HEADING.len())).max() else { return };
    let row = |name: &str, cell: &dyn Fn(Backend) -> String| {
        let cells: Vec<_> =
            Backend::with_operators().into_iter().map(|backend| format!("{:<4}", cell(backend))).collect();
        format!("{name:<width$}  {}", cells.join("  ")).trim_end().to_owned()
    };
    printer.text(&row(HEADING, &|backend| backend.to_string()));
    for operator in operators {
        let cell = |backend| if operator.is_on(backend) { backend.to_string() } else { "-".to_owned() };
        printer.text(&row(&operator.name, &cell));
        let mut implementations = Vec::new();
        for Implementation { backends, device, file, line } in &operator.implementations {
            let (file, names) = (printer.path(file), backends.iter().map(Backend::to_string).collect::<Vec<_>>());
            let label = if names.is_empty() { format!("({device})") } else { names.join(", ") };
            printer.text(&format!("    {label:<11} {file}:{line}"));
            implementations.push(json!({ "backends": backends, "device": device, "file": file, "line": line }));
        }
        let fields = json!({
            "name": operator.name,
            "backends": operator.backends(),
            "file": printer.path(&operator.file),
            "line": operator.line,
            "implementations": implementations,
        });
        printer.record("op", fields);
    }
    let count =
        |backend| format!("{} for {backend}", operators.iter().filter(|operator| operator.is_on(backend)).count());
    let counts: Vec<_> = Backend::with_operators().into_iter().map(count).collect();
    printer.status("Found", &format!("{}: {}", counted(operators.len(), "operator"), counts.join(", ")));
}
