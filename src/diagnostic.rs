//! What went wrong, where, and how to cure it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// A choice that was made for the user.
    Note,
    /// Something that may be wrong.
    Warning,
    /// Something that stops the work.
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One message for the user.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub level: Level,
    /// A stable name for the kind of problem, such as `inline-ptx`. Each has a page in `docs/codes/`.
    pub code: &'static str,
    /// The problem, in a sentence.
    pub message: String,
    /// The user's own file, never a translated copy.
    pub file: Option<PathBuf>,
    /// The line in `file`, from 1.
    pub line: Option<u32>,
    /// The part of that line that is meant. Columns count bytes from 1, and the end is the first that is not meant.
    pub columns: Option<Range<u32>>,
    /// A tool's own words around the message, such as a source excerpt and notes.
    pub detail: Option<String>,
    /// The cure.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(level: Level, code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { level, code, message, file: None, line: None, columns: None, detail: None, hint: None }
    }

    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Error, code, message)
    }

    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Warning, code, message)
    }

    pub(crate) fn note(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Note, code, message)
    }

    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file = Some(file.to_owned());
        self
    }

    pub(crate) fn at(mut self, file: &Path, line: u32) -> Self {
        (self.line, self.columns) = (Some(line), None);
        self.in_file(file)
    }

    /// Narrows the place to these bytes of its line, counted from 0.
    pub(crate) fn marking(mut self, bytes: Range<usize>) -> Self {
        self.columns = Some(bytes.start as u32 + 1..bytes.end as u32 + 1);
        self
    }

    pub(crate) fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = Some(detail.into()).filter(|text| !text.trim().is_empty());
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the candidate nearest to a misspelt word, or else lists them all.
    pub(crate) fn suggest<S: AsRef<str>>(self, wrong: &str, candidates: &[S]) -> Self {
        let candidates = candidates.iter().map(AsRef::as_ref);
        match nearest(wrong, candidates.clone()) {
            Some(right) => self.hint(format!("did you mean `{right}`?")),
            None => self.hint(format!("expected one of {}", quoted_list(candidates))),
        }
    }

    /// The work failed.
    pub(crate) fn failure(self) -> Error {
        Error::new(ErrorKind::Failed, vec![self])
    }

    /// The call or the manifest is wrong.
    pub(crate) fn misuse(self) -> Error {
        Error::new(ErrorKind::Usage, vec![self])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        write!(f, "{}[{}]: {}", self.level, self.code, self.message)?;
        if let Some(detail) = &self.detail {
            write!(f, "\n{}", detail.trim_end())?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The work failed, or a check did not hold.
    Failed,
    /// The call or the manifest is wrong.
    Usage,
}

/// Why an operation stopped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The causes; never empty.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Self {
        Self { kind, diagnostics }
    }

    /// Fails with `diagnostics`, unless there are none.
    pub(crate) fn if_any(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() { Ok(()) } else { Err(Self::new(kind, diagnostics)) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

/// The result of every fallible operation in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Turns an operating system error into one that names the action and the path.
pub(crate) trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: fmt::Display> IoContext<T> for std::result::Result<T, E> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Diagnostic::error("io", format!("cannot {action} {}: {cause}", path.display())).failure())
    }
}

/// The candidate that `wrong` is most likely a misspelling of.
pub(crate) fn nearest<'a>(wrong: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    candidates
        .map(|right| (strsim::normalized_damerau_levenshtein(&wrong, &right.to_lowercase()), right))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, right)| right)
}

/// `` `a`, `b`, `c` ``.
pub(crate) fn quoted_list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_spellings_are_suggested() {
        let keys = ["sources", "include", "defines"];
        assert_eq!(nearest("Soruces", keys.into_iter()), Some("sources"));
        assert_eq!(nearest("zzz", keys.into_iter()), None);
    }
}
