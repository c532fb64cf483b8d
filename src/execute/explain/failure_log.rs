//! Keeps all that a failed build's tools said in a file, so that only its first errors need be shown.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::Explainer;
use crate::diagnostic::{Diagnostic, Level, Result, counted};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::execute::ninja_run::Outcome;
use crate::host::owned_tree::Output;

const LOG_FILE: &str = "failure.log";
/// Later errors in a file mostly follow from the first.
const ERRORS_PER_FILE: usize = 5;

impl Explainer<'_> {
    /// Writes the log if a command failed, and removes an earlier one if none did. Returns the errors to show.
    pub fn conclude(
        &self,
        mut errors: Vec<Diagnostic>,
        outcomes: &[Outcome],
        folder: &BuildFolder,
        reporter: &mut dyn Reporter,
    ) -> Vec<Diagnostic> {
        let (path, has_failed) = (folder.path.join(LOG_FILE), outcomes.iter().any(|outcome| outcome.failed));
        let result = match (has_failed, path.exists()) {
            (true, _) => self.write_log(outcomes, folder, reporter),
            (false, true) => folder.update(&[], &[LOG_FILE.into()], reporter),
            (false, false) => Ok(()),
        };
        match result {
            // With no log to turn to, every error is shown.
            Err(error) => {
                reporter
                    .diagnostics(error.diagnostics.into_iter().map(|why| Diagnostic { level: Level::Warning, ..why }));
            }
            Ok(()) if has_failed => {
                let more = match keep_first(&mut errors) {
                    0 => String::new(),
                    count => format!(", with {},", counted(count, "more error")),
                };
                errors.push(Diagnostic::note("full-log", format!("the full log{more} is in {}", path.display())));
            }
            Ok(()) => {}
        }
        errors
    }

    fn write_log(&self, outcomes: &[Outcome], folder: &BuildFolder, reporter: &mut dyn Reporter) -> Result<()> {
        let mut log = format!("The commands ran in {}\n", folder.path.display());
        for outcome in outcomes.iter().filter(|outcome| outcome.failed || !outcome.output.is_empty()) {
            let (action, verdict) = (&self.plan.actions[outcome.action], if outcome.failed { "FAILED: " } else { "" });
            let status = outcome.exit_status.map(|status| format!("[code={status}] ")).unwrap_or_default();
            let output = self.plan.origins.restore(outcome.output.trim_end(), self.environment);
            let _ = writeln!(log, "\n{verdict}{status}{}\n{}\n{output}", action.description, action.command_line());
        }
        folder.update(&[Output::bytes(LOG_FILE, log)], &[], reporter)
    }
}

/// Keeps the compiler's first error on a line, for a file's first few lines. Returns how many it drops.
fn keep_first(errors: &mut Vec<Diagnostic>) -> usize {
    let (count, mut shown) = (errors.len(), FxHashMap::<_, Vec<_>>::default());
    errors.retain(|error| {
        if error.code != "compile-error" {
            return true;
        }
        let lines = shown.entry(error.file.clone()).or_default();
        let is_new = lines.len() < ERRORS_PER_FILE && !lines.contains(&error.line);
        lines.extend(is_new.then_some(error.line));
        is_new
    });
    count - errors.len()
}
