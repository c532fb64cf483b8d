//! `kernelwright doctor`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::common::Defaults;
use super::printer::Printer;
use crate::diagnostic::counted;
use crate::doctor::{DoctorOptions, DoctorReport, ToolchainReport, Trial, doctor, explain_log};
use crate::{Backend, Diagnostic, Environment, Level, Result};

#[derive(Args)]
pub struct Arguments {
    /// A project whose kernelwright.toml is checked too
    path: Option<PathBuf>,
    /// Check only this backend, which must be installed [default: all that are]
    #[arg(long)]
    backend: Option<Backend>,
    /// Architectures that the toolkit must have
    #[arg(long, value_name = "A,B", requires = "backend")]
    arch: Vec<String>,
    /// torch's package folder, the one with version.py [default: that of --python]
    #[arg(long, value_name = "DIR")]
    torch: Option<PathBuf>,
    /// The Python whose torch is checked [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
    /// Explain the failures in a saved log of any tool, instead; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

pub fn run(arguments: Arguments, defaults: &Defaults, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let Arguments { path, backend, arch: archs, torch, python, log } = arguments;
    let options = DoctorOptions { path: path.or_else(|| Some(defaults.path.clone())), backend, archs, torch, python };
    let result = match &log {
        Some(log) => read_log(log, environment),
        None => doctor(&options, environment, printer).map(|report| {
            show(&report, printer);
            report.findings
        }),
    };
    let (findings, failure) = match result {
        Ok(findings) => (findings, None),
        Err(error) => (error.diagnostics.clone(), Some(printer.conclude(Err(error)))),
    };
    let [errors, warnings] =
        [Level::Error, Level::Warning].map(|level| findings.iter().filter(|found| found.level == level).count());
    if failure.is_none() {
        findings.iter().for_each(|finding| printer.diagnostic(finding));
        printer.status("Found", &summary(log.is_some(), errors, warnings));
    }
    printer.record("doctor-finished", json!({ "success": errors == 0, "errors": errors, "warnings": warnings }));
    failure.unwrap_or(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read_log(path: &Path, environment: &Environment) -> Result<Vec<Diagnostic>> {
    if path == Path::new("-") {
        return explain_log(std::io::stdin(), path);
    }
    let file = File::open(environment.absolute(path)).map_err(|cause| {
        Diagnostic::error("no-such-path", format!("cannot open {}: {cause}", path.display()))
            .hint("name a saved log, or `-` for standard input")
            .misuse()
    })?;
    explain_log(file, path)
}

fn summary(is_of_log: bool, errors: usize, warnings: usize) -> String {
    match (is_of_log, errors, warnings) {
        (true, 0, _) => "no known failure in this log".to_owned(),
        (true, _, _) => counted(errors, "known failure"),
        (false, 0, 0) => "no problems".to_owned(),
        (false, 0, _) => counted(warnings, "warning"),
        (false, _, _) => counted(errors, "problem"),
    }
}

fn row(label: impl ToString, text: impl AsRef<str>) -> String {
    format!("{:<9}{}", label.to_string(), text.as_ref())
}

fn show(report: &DoctorReport, printer: &Printer) {
    report.toolchains.iter().for_each(|toolchain| show_toolchain(toolchain, printer));
    for backend in &report.missing {
        printer.data(&row(backend, "no toolchain found"), "no-toolchain", json!({ "backend": backend }));
    }
    for gpu in &report.gpus {
        let text = row(gpu.backend.abilities().device.noun().to_lowercase(), format!("{} ({})", gpu.arch, gpu.backend));
        printer.data(&text, "gpu", json!({ "backend": gpu.backend, "arch": gpu.arch }));
    }
    if report.gpus.is_empty() {
        printer.text(&row("gpu", "none found; building needs none"));
    }
    match &report.torch {
        None => printer.text(&row("torch", "none found")),
        Some(torch) => {
            let (path, toolkit) = (torch.path.to_string_lossy(), &torch.toolkit_version);
            let release = toolkit.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
            let text = row("torch", format!("{} for {}{release} at {path}", torch.version, torch.backend));
            let fields =
                json!({ "path": path, "version": torch.version, "backend": torch.backend, "toolkit": toolkit });
            printer.data(&text, "torch", fields);
        }
    }
    if let Some(ninja) = report.ninja.as_ref().map(|ninja| ninja.to_string_lossy()) {
        printer.data(&row("ninja", &ninja), "ninja", json!({ "path": ninja }));
    }
}

fn show_toolchain(toolchain: &ToolchainReport, printer: &Printer) {
    let ToolchainReport { backend, version, origin, is_chosen, archs, trial, .. } = toolchain;
    let (path, name) = (toolchain.path.to_string_lossy(), toolchain.path.file_name().unwrap_or_default().display());
    let standing = if *is_chosen { "chosen, from" } else { "not chosen; from" };
    let release = version.as_deref().unwrap_or("of an unknown release");
    let mut lines = vec![row(backend, format!("{name} {release} at {path} ({standing} {origin})"))];
    let mut add = |label: &str, text: &str| lines.push(row("", format!("{label:<15}{text}")));
    if !archs.is_empty() {
        add("architectures", &archs.join(" "));
    }
    if let Some(host) = &toolchain.host {
        add("host compiler", &format!("{} at {} (from {})", host.name, host.path.display(), host.origin));
    }
    let outcome = match trial {
        Trial::Passed => "passed",
        Trial::Failed => "failed",
        Trial::Skipped => "skipped",
    };
    add("trial compile", outcome);
    let host = toolchain.host.as_ref();
    let host =
        host.map(|host| json!({ "path": host.path.to_string_lossy(), "name": host.name, "origin": host.origin }));
    let fields = json!({
        "backend": backend, "path": path, "version": version, "origin": origin, "chosen": is_chosen, "archs": archs,
        "host": host, "trial": trial,
    });
    printer.data(&lines.join("\n"), "toolchain", fields);
}
