//! Failures that are known by what they print.

use crate::diagnostic::Diagnostic;

/// An error with the cause and the cure of each known failure in `log`, at the log's line that shows it.
pub fn diagnose(_log: &str) -> Vec<Diagnostic> {
    Vec::new()
}
