//! Turns what an action printed into diagnostics at the user's own files, each with its cure.

mod failure_log;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::messages::{self, Message, regex};
use super::ninja_run::Outcome;
use super::symbols;
use crate::diagnostic::{Diagnostic, Level, nearest, quoted_list};
use crate::host::environment::Environment;
use crate::host::files::{parent, relative};
use crate::plan::{Action, Plan, Prepared};
use crate::sources::discover;
use crate::sources::infer_includes::HeaderIndex;
use crate::sources::spelling::{self, Spellings};
use crate::toolchain::archs::Arch;
use crate::toolchain::{Toolchain, signatures};
use crate::vendor::headers;
use crate::vocabulary::Backend;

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
        let of_level = |level| {
            let messages = messages::parse(&outcome.output).into_iter().filter(move |message| message.level == level);
            let mut last_place = None;
            messages.map(|message| self.locate(&message, action, &mut last_place)).collect::<Vec<_>>()
        };
        let verbatim = |level, message| {
            let diagnostic =
                Diagnostic::new(level, "tool-output", message).detail(self.excerpt(&messages::gist(&outcome.output)));
            vec![self.unit_path(action).into_iter().fold(diagnostic, Diagnostic::in_file)]
        };
        let tool = Path::new(&action.arguments[0]).file_name().unwrap_or_default().display();
        if !outcome.failed {
            return match of_level(Level::Warning) {
                none if none.is_empty() && !outcome.output.trim().is_empty() => {
                    verbatim(Level::Warning, format!("{tool} said:"))
                }
                warnings => warnings,
            };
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
    fn locate(&self, message: &Message<'_>, action: &Action, last_place: &mut Option<(PathBuf, u32)>) -> Diagnostic {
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
        let lines: Vec<_> = before.chain(own_place).chain(message.after.iter().copied()).collect();
        let detail = self.excerpt(&lines);

        let missing = MISSING_HEADER.captures(message.text).and_then(|found| found.iter().skip(1).flatten().next());
        let diagnostic = match missing {
            Some(name) => self.missing_header(Path::new(name.as_str())),
            None if message.level == Level::Error => {
                Diagnostic::error("compile-error", self.restore(message.text)).detail(detail)
            }
            None => Diagnostic::warning("compile-warning", self.restore(message.text)).detail(detail),
        };
        match (last_place, self.unit_path(action)) {
            (Some((file, line)), _) => diagnostic.at(file, *line),
            (None, unit) => unit.into_iter().fold(diagnostic, Diagnostic::in_file),
        }
    }

    fn missing_header(&self, name: &Path) -> Diagnostic {
        let files = discover::files_below(self.root);
        let show = |path: &Path| relative(path, self.root).display().to_string();
        let candidates: Vec<_> = HeaderIndex::new(&files).matches(name).map(show).collect();
        let file_names: Vec<_> = files.iter().filter_map(|path| path.file_name()?.to_str()).collect();
        let is_toolkits = headers::lookup(name).is_some() || name.starts_with("hip");
        let hint = if let Some(mended) = Spellings::of(&files).mend(name).filter(|_| !is_toolkits) {
            spelling::cure(&mended)
        } else if !candidates.is_empty() {
            format!(
                "the tree has {}; add its folder with -I, or to `include` in kernelwright.toml",
                quoted_list(candidates)
            )
        } else if is_toolkits && self.toolchain.backend == Backend::Cpu {
            "it belongs to a GPU toolkit; list this source for the cuda backend only, or leave it out with --exclude"
                .to_owned()
        } else if is_toolkits || headers::is_hip_name(name) {
            "it belongs to a library of the GPU toolkit; install that library's development package".to_owned()
        } else if let Some(near) =
            nearest(&name.file_name().unwrap_or_default().to_string_lossy(), file_names.into_iter())
        {
            format!(
                "did you mean `{}`? If not, add its folder with -I",
                PathBuf::from_iter([parent(name), Path::new(near)]).display()
            )
        } else {
            "add its folder with -I, or to `include` in kernelwright.toml".to_owned()
        };
        Diagnostic::error("missing-header", format!("cannot find the header `{}`", name.display())).hint(hint)
    }

    fn restore(&self, text: &str) -> String {
        self.plan.origins.restore(text, |path| self.environment.display_path(path).display().to_string())
    }
}
