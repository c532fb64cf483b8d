//! Turns what an action printed into diagnostics at the user's own files, each with its cure.

mod failure_log;
mod missing_header;
mod placing;
mod quotes;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

pub use self::placing::{Placer, with_causes};
use super::messages::{self, regex};
use super::ninja_run::Outcome;
use super::symbols;
use crate::diagnostic::{Diagnostic, Level};
use crate::host::environment::Environment;
use crate::plan::{Action, Plan, Prepared};
use crate::toolchain::archs::Arch;
use crate::toolchain::{Toolchain, signatures};
use crate::vocabulary::{Backend, Language};

pub use super::symbols::{demangle, undefined};

/// The shell's status for a command that SIGKILL ended.
const KILLED_STATUS: i32 = 128 + 9;

static HOST_REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)unsupported (GNU|clang|ICC|pgc\+\+|NVHPC) (version|configuration)[^\n]*|[^\n]*host compiler (properties|targets unsupported)[^\n]*",
    )
});

static CLANG_PASS: LazyLock<Regex> = LazyLock::new(|| regex(r"errors? generated when compiling for (\w[\w-]*)"));

/// Which of several architectures a compile failed for. The tools stop at the first, so others may fail too.
fn failing_arch<'a>(outcome: &Outcome, prepared: &'a Prepared) -> Option<&'a Arch> {
    let of_clang = || Some(CLANG_PASS.captures(&outcome.output)?.get(1)?.as_str());
    let pass = outcome.nvcc_pass.as_deref().or_else(of_clang).filter(|_| prepared.archs.len() > 1)?;
    prepared.archs.iter().find(|arch| arch.name.split(':').next() == Some(pass))
}

pub struct Explainer<'a> {
    pub root: &'a Path,
    pub plan: &'a Plan,
    pub targets: &'a [Prepared],
    pub toolchain: &'a Toolchain,
    pub environment: &'a Environment,
    pub jobs: usize,
}

impl Explainer<'_> {
    /// The warnings of an action that succeeded, or the errors of one that failed; never none for a failure.
    pub fn explain(&self, outcome: &Outcome) -> Vec<Diagnostic> {
        let action = &self.plan.actions[outcome.action];
        let prepared = &self.targets[action.target];
        let messages = messages::parse(&outcome.output);
        let is_for_device = self.unit_path(action).and_then(Language::of).is_some_and(Language::is_device);
        let placer = Placer {
            root: self.root,
            graph: &prepared.target.graph,
            origins: &self.plan.origins,
            unit: self.unit_path(action),
            has_gpu_toolkit: self.toolchain.backend != Backend::Cpu,
            clang: self.toolchain.device.as_ref().filter(|_| is_for_device).and_then(|device| device.clang),
            environment: self.environment,
        };
        let of_level = |level| placer.place_all(&messages, level);
        let verbatim = |level, message| vec![placer.verbatim(level, message, &outcome.output)];
        let tool = Path::new(&action.arguments[0]).file_name().unwrap_or_default().display();
        if !outcome.failed {
            let has_warnings = messages.iter().any(|message| message.level == Level::Warning);
            if has_warnings || outcome.output.trim().is_empty() {
                return of_level(Level::Warning);
            }
            return verbatim(Level::Warning, format!("{tool} said:"));
        }
        let known = signatures::diagnose_output(&outcome.output);
        if let Some(cause) = self.machine_fault(outcome, action, &known) {
            return vec![cause];
        }
        let mut errors = of_level(Level::Error);
        errors.extend(symbols::diagnose(&outcome.output, prepared));
        if errors.is_empty() {
            let status = outcome.exit_status.map_or_else(String::new, |status| format!(" with status {status}"));
            errors = verbatim(Level::Error, format!("{tool} failed{status}"));
        }
        if let Some(arch) = failing_arch(outcome, prepared) {
            for error in &mut errors {
                let lines = error.detail.iter().map(|detail| format!("{}\n", detail.trim_end()));
                error.detail = Some(lines.chain([format!("while compiling for {arch}")]).collect());
            }
        }
        // With no place, a cause is the same for every source that it fails, and so is reported once.
        errors.extend(known.into_iter().map(|cause| Diagnostic { line: None, detail: None, ..cause }));
        errors
    }

    fn unit_path(&self, action: &Action) -> Option<&Path> {
        Some(&self.targets[action.target].target.graph[action.unit.as_ref()?.0].path)
    }

    /// A failure that is not the source's fault.
    fn machine_fault(&self, outcome: &Outcome, action: &Action, known: &[Diagnostic]) -> Option<Diagnostic> {
        if outcome.exit_status == Some(KILLED_STATUS) || known.iter().any(|cause| cause.code == "compiler-killed") {
            let fewer = if self.jobs > 1 { format!("-j {}", self.jobs / 2) } else { "-j 1 already".to_owned() };
            let killed =
                Diagnostic::error("compiler-killed", "the compiler was killed, most likely for lack of memory").hint(
                    format!(
                        "run fewer jobs ({fewer}; MAX_JOBS works too), build fewer architectures, or free some memory"
                    ),
                );
            return Some(self.unit_path(action).into_iter().fold(killed, Diagnostic::in_file));
        }
        let nvcc = self.toolchain.device.as_ref().filter(|_| self.toolchain.backend == Backend::Cuda)?;
        let (reason, host) = (HOST_REFUSED.find(&outcome.output)?.as_str(), &self.toolchain.host.for_nvcc);
        let reason = reason.split(" The nvcc flag").next().unwrap_or(reason);
        let message = format!("nvcc {} refuses the host compiler {}: {reason}", nvcc.version, host.describe());
        let setting =
            if host.variable == Some("NVCC_CCBIN") { "NVCC_CCBIN" } else { "CXX (or NVCC_CCBIN, for nvcc alone)" };
        Some(
            Diagnostic::error("host-compiler", message)
                .hint(format!("set {setting} to a compiler that this nvcc supports")),
        )
    }
}
