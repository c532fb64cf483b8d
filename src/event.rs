//! What the library tells its caller while it works. The library itself prints nothing.

use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result};

/// Something that happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A note or a warning. Errors are returned, not reported.
    Diagnostic(Diagnostic),
    /// A step or a choice, such as `Using` and `hipcc 5.2`.
    Status {
        /// One capitalised word.
        verb: &'static str,
        /// The rest of the line.
        message: String,
    },
    /// A build step has ended.
    Progress {
        /// Steps ended so far.
        finished: usize,
        /// Steps that this build needs.
        total: usize,
        /// What the step did.
        description: String,
    },
    /// A shell command line that a dry run would have run.
    Command(String),
    /// What the shared cache did for this build.
    Cache {
        /// Compiles that it spared.
        hits: usize,
        /// Compiles that it did not hold.
        misses: usize,
        /// Compiles that went past it: it was down, or their results cannot be shared.
        skipped: usize,
    },
    /// Where this build's compiles ran, when it was given a remote service.
    Remote {
        /// On the service's workers.
        executed: usize,
        /// Nowhere: the service had the result.
        cached: usize,
        /// On this machine.
        local: usize,
    },
    /// Where the time went.
    Timings {
        /// The trace, in Chrome's trace-event format.
        trace: std::path::PathBuf,
        /// Each stage, in order, and how long it took.
        stages: Vec<(&'static str, std::time::Duration)>,
    },
}

/// Receives [`Event`]s. Any `FnMut(Event)` is one.
pub trait Reporter {
    /// Handles one event.
    fn report(&mut self, event: Event);
}

impl<F: FnMut(Event)> Reporter for F {
    fn report(&mut self, event: Event) {
        self(event);
    }
}

impl dyn Reporter + '_ {
    pub(crate) fn status(&mut self, verb: &'static str, message: impl Into<String>) {
        self.report(Event::Status { verb, message: message.into() });
    }

    pub(crate) fn diagnostics(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.report(Event::Diagnostic(diagnostic));
        }
    }

    /// Fails on the errors, and reports the rest.
    pub(crate) fn conclude(&mut self, kind: ErrorKind, findings: impl IntoIterator<Item = Diagnostic>) -> Result<()> {
        let (errors, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(|found| found.level == Level::Error);
        self.diagnostics(others);
        Error::if_any(kind, errors)
    }
}
