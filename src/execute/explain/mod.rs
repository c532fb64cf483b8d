//! Turns what an action printed into diagnostics at the user's own files, each with its cure.

mod failure_log;
mod missing_header;
mod quotes;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use self::missing_header::{Compiler, Search};
use self::quotes::Quoter;
use super::messages::{self, Message, regex};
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
/// Template errors can run to thousands of lines.
const DETAIL_LINES: usize = 24;

static HOST_REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)unsupported (GNU|clang|ICC|pgc\+\+|NVHPC) (version|configuration)[^\n]*|[^\n]*host compiler (properties|targets unsupported)[^\n]*",
    )
});
static MISSING_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^'(.+)' file not found|^(.+): No such file or directory$|^cannot open source file "(.+)""#)
});

static CLANG_PASS: LazyLock<Regex> = LazyLock::new(|| regex(r"errors? generated when compiling for (\w[\w-]*)"));

static IGNORED_STATUS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ignoring return(?:ed)? value of (?:(type [^,]*'hipError_t')|function declared with)"));
static HIP_CALL: LazyLock<Regex> = LazyLock::new(|| regex(r"\bhip[A-Z]\w* *[(<]"));

/// CUDA lets a call's status be ignored, and HIP declares it `nodiscard`. A clang before 20 does not name the type.
fn is_ignored_status(message: &Message<'_>) -> bool {
    let Some(found) = IGNORED_STATUS.captures(message.text) else { return false };
    let quotes_hip = message.after.iter().any(|line| HIP_CALL.is_match(line));
    message.level == Level::Warning && (found.get(1).is_some() || quotes_hip)
}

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
        let of_level = |level| {
            let (mut last_place, mut quoter) = (None, Quoter::new(self.plan.origins.of(".")));
            let wanted = messages.iter().filter(|message| message.level == level && !is_ignored_status(message));
            wanted.map(|message| self.locate(message, action, &mut last_place, &mut quoter)).collect::<Vec<_>>()
        };
        let verbatim = |level, message| {
            let diagnostic =
                Diagnostic::new(level, "tool-output", message).detail(self.excerpt(&messages::gist(&outcome.output)));
            vec![self.unit_path(action).into_iter().fold(diagnostic, Diagnostic::in_file)]
        };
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

    /// The first of a tool's lines, with the user's paths.
    fn excerpt(&self, lines: &[&str]) -> String {
        let cut = (lines.len() > DETAIL_LINES).then(|| format!("\n({} more lines)", lines.len() - DETAIL_LINES));
        self.restore(&lines[..lines.len().min(DETAIL_LINES)].join("\n")) + &cut.unwrap_or_default()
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

    /// Places a message at the first of the user's files that it mentions. clang does not repeat the
    /// instantiations that led to the message before, so one that mentions none is at `last_place`.
    fn locate(
        &self,
        message: &Message<'_>,
        action: &Action,
        last_place: &mut Option<(PathBuf, u32)>,
        quoter: &mut Quoter,
    ) -> Diagnostic {
        let graph = &self.targets[action.target].target.graph;
        let users = |(file, line): (&str, u32)| {
            Some((self.plan.origins.of(file), line)).filter(|(file, _)| graph.id_of(file).is_some())
        };
        *last_place = message.places().find_map(users).or(last_place.take());
        let elsewhere = format!("{}:{}: {}: {}", message.file, message.line, message.level, message.text);
        let own_place = users((message.file, message.line)).is_none().then_some(elsewhere.as_str());
        let before = message
            .before
            .iter()
            .copied()
            .filter(|line| messages::place(line).is_none_or(|place| users(place).is_some()));
        let quoted = quoter.requote(message, |file| Some(&graph[graph.id_of(&self.plan.origins.of(file))?]));
        let lines: Vec<_> = before.chain(own_place).chain(quoted.lines.iter().map(String::as_str)).collect();
        let (text, detail) = (self.restore(&quoted.with_users_names(message.text)), self.excerpt(&lines));

        let missing = MISSING_HEADER.captures(message.text).and_then(|found| found.iter().skip(1).flatten().next());
        let diagnostic = match missing {
            Some(name) => self.header_search(message, action).diagnostic(Path::new(name.as_str())),
            None if message.level == Level::Error => Diagnostic::error("compile-error", text).detail(detail),
            None => Diagnostic::warning("compile-warning", text).detail(detail),
        };
        match (last_place, self.unit_path(action)) {
            (Some((file, line)), _) => {
                Diagnostic { columns: quoted.columns_at(file, *line), ..diagnostic.at(file, *line) }
            }
            (None, unit) => unit.into_iter().fold(diagnostic, Diagnostic::in_file),
        }
    }

    /// Only clang words it as "file not found".
    fn header_search(&self, message: &Message<'_>, action: &Action) -> Search<'_> {
        let is_for_device = self.unit_path(action).and_then(Language::of).is_some_and(Language::is_device);
        let device = self.toolchain.device.as_ref();
        let compiler = match device.filter(|_| is_for_device).and_then(|device| device.clang) {
            Some(major) => Compiler::Hipcc(major),
            None if message.text.ends_with("file not found") => Compiler::Clang,
            None => Compiler::Gcc,
        };
        Search { root: self.root, has_gpu_toolkit: self.toolchain.backend != Backend::Cpu, compiler }
    }

    fn restore(&self, text: &str) -> String {
        self.plan.origins.restore(text, |path| self.environment.display_path(path).display().to_string())
    }
}
