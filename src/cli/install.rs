//! `kernelwright install`.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::printer::Printer;
use crate::install::{InstallOptions, install};
use crate::{Backend, Environment};

#[derive(Args)]
pub struct Arguments {
    /// cuda, rocm, ascend, cpu or emulator, and a release if it matters, as in cuda@12.9
    #[arg(value_name = "BACKEND[@VERSION]", value_parser = request)]
    request: InstallOptions,
}

fn request(text: &str) -> Result<InstallOptions, String> {
    let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version.to_owned())));
    let backend = Backend::from_str(name, true).map_err(|_| {
        let names: Vec<_> = Backend::value_variants().iter().map(Backend::to_string).collect();
        format!("the backends are {}", names.join(", "))
    })?;
    Ok(InstallOptions { version, ..InstallOptions::new(backend) })
}

pub fn run(arguments: Arguments, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let backend = arguments.request.backend;
    let (report, status) = match install(&arguments.request, environment, printer) {
        Ok(report) => (report, ExitCode::SUCCESS),
        Err(error) => {
            let status = printer.conclude(Err(error));
            printer.record("install-finished", json!({ "success": false, "backend": backend }));
            return status;
        }
    };
    let (compiler, root) = (report.compiler.to_string_lossy(), report.root.as_ref().map(|root| root.to_string_lossy()));
    let described = format!("{compiler}, release {}", report.version.as_deref().unwrap_or("unknown"));
    match report.was_present {
        true => printer.status("Found", &format!("{described}; it is already installed")),
        false => printer.status("Installed", &described),
    }
    let fields = json!({
        "success": true, "backend": backend, "version": report.version, "compiler": compiler, "root": root,
        "installed": !report.was_present,
    });
    printer.data(root.as_ref().unwrap_or(&compiler), "install-finished", fields);
    status
}
