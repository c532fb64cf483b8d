//! `kernelwright hipify`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::common::SourceArguments;
use super::printer::Printer;
use crate::diagnostic::counted;
use crate::host::process::shell_line;
use crate::{ChangedFile, Diagnostic, Environment, Error, ErrorKind, HipifyOptions, HipifyReport};

#[derive(Args)]
pub struct Arguments {
    /// A folder of CUDA sources, or one file
    src: PathBuf,
    /// The folder for the translated tree
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    sources: SourceArguments,
    /// The C++ standard [default: the manifest's, or c++17]
    #[arg(long, value_name = "STANDARD")]
    std: Option<String>,
    /// Write nothing, and fail if the output is out of date
    #[arg(long)]
    check: bool,
    /// Write nothing, and show what would change
    #[arg(long)]
    diff: bool,
    /// Fail on any warning
    #[arg(long)]
    strict: bool,
    /// Discard hand edits in the output
    #[arg(long)]
    force: bool,
    /// The value of __CUDA_ARCH__ under HIP [default: chosen for each source]
    #[arg(long, value_name = "VALUE", value_parser = super::common::cuda_arch)]
    cuda_arch: Option<u32>,
    /// Translate torch's own names too, for the torch in this package folder
    #[arg(long, value_name = "DIR")]
    torch: Option<PathBuf>,
}

pub fn run(arguments: Arguments, environment: &Environment, printer: &mut Printer) -> ExitCode {
    super::heap::prefer_huge_pages();
    let options = HipifyOptions {
        sources: arguments.sources.into_options(arguments.cuda_arch),
        std: arguments.std,
        dry_run: arguments.check || arguments.diff,
        diff: arguments.diff,
        strict: arguments.strict,
        force: arguments.force,
        torch: arguments.torch,
        ..HipifyOptions::new(arguments.src, arguments.out)
    };
    let report = match crate::hipify(&options, environment, printer) {
        Ok(report) => report,
        Err(error) => {
            let status = printer.conclude(Err(error));
            printer.record("hipify-finished", json!({ "success": false }));
            return status;
        }
    };
    for change in &report.changes {
        if let Some(diff) = change.diff.as_ref().filter(|diff| !diff.is_empty()) {
            printer.data(
                diff.strip_suffix('\n').unwrap_or(diff),
                "diff",
                json!({ "file": printer.path(&change.path), "diff": diff }),
            );
        }
    }
    let removed = report.changes.iter().filter(|change| change.is_removed).count();
    let written = report.changes.len() - removed;
    let (verb, tense) = if options.dry_run { ("Compared", "to be ") } else { ("Translated", "") };
    printer.status(
        verb,
        &format!("{}: {written} {tense}written, {removed} {tense}removed", counted(report.files, "file")),
    );
    let flags = compiler_flags(&report, printer);
    if !options.dry_run {
        printer.status("Compile", &format!("with hipcc {}", shell_line(&flags)));
    }

    let stale: Vec<_> = report.changes.iter().filter(|_| arguments.check).map(out_of_date).collect();
    let success = stale.is_empty();
    let status = printer.conclude(Error::if_any(ErrorKind::Failed, stale));
    printer.record(
        "hipify-finished",
        json!({ "success": success, "files": report.files, "written": written, "removed": removed, "flags": flags }),
    );
    status
}

fn compiler_flags(report: &HipifyReport, printer: &Printer) -> Vec<String> {
    let quoted = report.quote_include.iter().flat_map(|folder| ["-iquote".to_owned(), printer.path(folder)]);
    let all = report.include.iter().map(|folder| format!("-I{}", printer.path(folder)));
    [format!("-std={}", report.std)].into_iter().chain(quoted).chain(all).collect()
}

fn out_of_date(change: &ChangedFile) -> Diagnostic {
    let diagnostic = if change.is_hand_edited {
        Diagnostic::error("hand-edit", "this file was edited, and differs from its translation")
            .hint("move the change to the CUDA source; --force discards it")
    } else {
        let message =
            if change.is_removed { "this file's source is gone" } else { "this file is missing or out of date" };
        Diagnostic::error("out-of-date", message).hint("run hipify without --check")
    };
    diagnostic.in_file(&change.path)
}
