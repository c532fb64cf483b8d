//! A diagnostic as text, with the user's line and the part of it that is meant.

use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Snippet};
use anstyle::AnsiColor;
use rustc_hash::FxHashMap;

use crate::manifest::MANIFEST_FILE;
use crate::sources::excerpt::{Excerpt, printable};
use crate::sources::file::{SourceFile, has_source_suffix};
use crate::{Diagnostic, Level};

/// More findings of one code in one file have no excerpt, which would show nothing new.
const EXCERPTS_OF_A_KIND: usize = 20;

#[derive(Default)]
pub struct Renderer {
    /// Each is read once. `None` if it cannot be.
    sources: FxHashMap<PathBuf, Option<SourceFile>>,
    counts: FxHashMap<(PathBuf, &'static str), usize>,
}

impl Renderer {
    /// `path` is the diagnostic's file as it is to be shown. The text has colours, which the stream may take out.
    pub fn render(&mut self, diagnostic: &Diagnostic, path: Option<&str>) -> String {
        let Diagnostic { level, code, message, line, .. } = diagnostic;
        let (snippet_level, color) = match level {
            Level::Note => (annotate_snippets::Level::NOTE, AnsiColor::Cyan),
            Level::Warning => (annotate_snippets::Level::WARNING, AnsiColor::Yellow),
            Level::Error => (annotate_snippets::Level::ERROR, AnsiColor::Red),
        };
        let style = color.on_default().bold();
        // The place opens the headline, as a C++ compiler's does, so that editors and `grep` find both on one line.
        let place = match (path.map(printable), line) {
            (Some(path), Some(line)) => format!("{path}:{line}: "),
            (Some(path), None) => format!("{path}: "),
            (None, _) => String::new(),
        };
        let mut text = format!("{place}{style}{level}[{code}]{style:#}: {}\n", printable(message));
        let mut detail = format!("{}\n", printable(diagnostic.detail.as_deref().unwrap_or_default().trim_end()));
        if let Some(excerpt) = self.excerpt(diagnostic) {
            // A detail may quote the same line, for the readers of JSON, who get no excerpt.
            detail = detail.replace(&format!("{excerpt}\n"), "");
            if detail.trim() == excerpt.text.trim() {
                detail.clear();
            }
            let snippet = Snippet::source(excerpt.text).line_start(excerpt.line as usize);
            let marked = snippet.annotation(AnnotationKind::Primary.span(excerpt.mark));
            let renderer = annotate_snippets::Renderer::styled().note(style).warning(style).error(style);
            text += &renderer.render(&[Group::with_level(snippet_level).element(marked)]);
            text += "\n";
        }
        text.extend(detail.trim_end().lines().map(|line| format!("  {line}\n")));
        if let Some(hint) = &diagnostic.hint {
            text += &format!("  {0}hint{0:#}: {1}\n", AnsiColor::Cyan.on_default().bold(), printable(hint));
        }
        text
    }

    /// A diagnostic may also be about a line of a log, which it quotes itself, and which may be a pipe.
    fn excerpt(&mut self, diagnostic: &Diagnostic) -> Option<Excerpt> {
        let (path, line) = diagnostic.file.as_deref().zip(diagnostic.line)?;
        let count = self.counts.entry((path.to_owned(), diagnostic.code)).or_default();
        *count += 1;
        if *count > EXCERPTS_OF_A_KIND {
            return None;
        }
        let is_source = diagnostic.columns.is_some() || has_source_suffix(path) || path.ends_with(MANIFEST_FILE);
        let read = |path: &Path| if is_source && path.is_file() { SourceFile::read(path.into()).ok() } else { None };
        let source = self.sources.entry(path.to_owned()).or_insert_with(|| read(path)).as_ref()?;
        Excerpt::of(source, line, diagnostic.columns.as_ref())
    }
}
