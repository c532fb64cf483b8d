//! Puts a compiler's messages at the user's own files and lines.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::missing_header::{Compiler, Search};
use super::quotes::Quoter;
use crate::diagnostic::{Diagnostic, Level};
use crate::execute::messages::{self, Message, regex};
use crate::host::environment::Environment;
use crate::plan::origins::Origins;
use crate::sources::graph::IncludeGraph;

/// Template errors can run to thousands of lines.
const DETAIL_LINES: usize = 24;

static MISSING_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^'(.+)' file not found|^(.+): No such file or directory$|^cannot open source file "(.+)""#)
});
static IGNORED_STATUS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ignoring return(?:ed)? value of (?:(type [^,]*'hipError_t')|function declared with)"));
static HIP_CALL: LazyLock<Regex> = LazyLock::new(|| regex(r"\bhip[A-Z]\w* *[(<]"));

/// CUDA lets a call's status be ignored, and HIP declares it `nodiscard`. A clang before 20 does not name the type.
fn is_ignored_status(message: &Message<'_>) -> bool {
    let Some(found) = IGNORED_STATUS.captures(message.text) else { return false };
    let quotes_hip = message.after.iter().any(|line| HIP_CALL.is_match(line));
    message.level == Level::Warning && (found.get(1).is_some() || quotes_hip)
}

/// What is known of the command that printed the messages.
pub struct Placer<'a> {
    /// Where a missing header is looked for.
    pub root: &'a Path,
    pub graph: &'a IncludeGraph,
    pub origins: &'a Origins,
    pub unit: Option<&'a Path>,
    pub has_gpu_toolkit: bool,
    /// The major version of the clang behind hipcc, if that was the compiler.
    pub clang: Option<u32>,
    pub environment: &'a Environment,
}

impl Placer<'_> {
    pub fn place_all(&self, messages: &[Message<'_>], level: Level) -> Vec<Diagnostic> {
        let (mut last_place, mut quoter) = (None, Quoter::new(self.origins.of(".")));
        let wanted = messages.iter().filter(|message| message.level == level && !is_ignored_status(message));
        wanted.map(|message| self.locate(message, &mut last_place, &mut quoter)).collect()
    }

    /// For output that holds no message with a place.
    pub fn verbatim(&self, level: Level, message: String, output: &str) -> Diagnostic {
        let diagnostic = Diagnostic::new(level, "tool-output", message).detail(self.excerpt(&messages::gist(output)));
        self.unit.into_iter().fold(diagnostic, Diagnostic::in_file)
    }

    /// The first of a tool's lines, with the user's paths.
    fn excerpt(&self, lines: &[&str]) -> String {
        let cut = (lines.len() > DETAIL_LINES).then(|| format!("\n({} more lines)", lines.len() - DETAIL_LINES));
        self.restore(&lines[..lines.len().min(DETAIL_LINES)].join("\n")) + &cut.unwrap_or_default()
    }

    /// Places a message at the first of the user's files that it mentions. clang does not repeat the
    /// instantiations that led to the message before, so one that mentions none is at `last_place`.
    fn locate(
        &self,
        message: &Message<'_>,
        last_place: &mut Option<(PathBuf, u32)>,
        quoter: &mut Quoter,
    ) -> Diagnostic {
        let graph = self.graph;
        let users = |(file, line): (&str, u32)| {
            Some((self.origins.of(file), line)).filter(|(file, _)| graph.id_of(file).is_some())
        };
        *last_place = message.places().find_map(users).or(last_place.take());
        let elsewhere = format!("{}:{}: {}: {}", message.file, message.line, message.level, message.text);
        let own_place = users((message.file, message.line)).is_none().then_some(elsewhere.as_str());
        let before = message
            .before
            .iter()
            .copied()
            .filter(|line| messages::place(line).is_none_or(|place| users(place).is_some()));
        let quoted = quoter.requote(message, |file| Some(&graph[graph.id_of(&self.origins.of(file))?]));
        let lines: Vec<_> = before.chain(own_place).chain(quoted.lines.iter().map(String::as_str)).collect();
        let (text, detail) = (self.restore(&quoted.with_users_names(message.text)), self.excerpt(&lines));

        let missing = MISSING_HEADER.captures(message.text).and_then(|found| found.iter().skip(1).flatten().next());
        let diagnostic = match missing {
            Some(name) => self.header_search(message).diagnostic(Path::new(name.as_str())),
            None if message.level == Level::Error => Diagnostic::error("compile-error", text).detail(detail),
            None => Diagnostic::warning("compile-warning", text).detail(detail),
        };
        match (last_place, self.unit) {
            (Some((file, line)), _) => {
                Diagnostic { columns: quoted.columns_at(file, *line), ..diagnostic.at(file, *line) }
            }
            (None, unit) => unit.into_iter().fold(diagnostic, Diagnostic::in_file),
        }
    }

    /// Only clang words it as "file not found".
    fn header_search(&self, message: &Message<'_>) -> Search<'_> {
        let compiler = match self.clang {
            Some(major) => Compiler::Hipcc(major),
            None if message.text.ends_with("file not found") => Compiler::Clang,
            None => Compiler::Gcc,
        };
        Search { root: self.root, has_gpu_toolkit: self.has_gpu_toolkit, compiler }
    }

    fn restore(&self, text: &str) -> String {
        self.origins.restore(text, self.environment)
    }
}

/// Puts the findings that a failure stems from in place of the compiler's own errors about them.
pub fn with_causes<'a>(mut errors: Vec<Diagnostic>, suspects: impl Iterator<Item = &'a Diagnostic>) -> Vec<Diagnostic> {
    let stems_from = |error: &Diagnostic, suspect: &Diagnostic| {
        let text = format!("{}\n{}", error.message, error.detail.as_deref().unwrap_or_default());
        let name = suspect.file.as_deref().and_then(Path::file_name).unwrap_or_default().display();
        (&error.file, error.line) == (&suspect.file, suspect.line)
            || text.contains(&format!("{name}:{}:", suspect.line.unwrap_or(0)))
            // The assembler does not say which source line it was given.
            || (suspect.code == "inline-ptx" && text.contains("<inline asm>"))
    };
    let causes: Vec<_> = suspects.filter(|suspect| errors.iter().any(|error| stems_from(error, suspect))).collect();
    errors.retain(|error| !causes.iter().any(|cause| stems_from(error, cause)));
    causes.into_iter().map(|cause| Diagnostic { level: Level::Error, ..cause.clone() }).chain(errors).collect()
}
