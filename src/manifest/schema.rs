//! Reads `kernelwright.toml`, and checks its keys and the values that need no other file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::tables::{LayoutTables, MATRIX_KEYS, MatrixTable, SHARED_KEYS, TARGET_KEYS, TargetTable, Text};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::observed;
use crate::sources::file::SourceFile;
use crate::sources::lexer::BYTE_ORDER_MARK;
use crate::vocabulary::{Backend, Keyword, Kind, WarpModel};

pub const SCHEMA: i64 = 1;

pub const MANIFEST_FILE: &str = "kernelwright.toml";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    schema: Option<Spanned<i64>>,
    #[serde(default)]
    target: BTreeMap<Text, TargetTable>,
    #[serde(default)]
    layout: LayoutTables,
    matrix: Option<MatrixTable>,
}

#[derive(Debug)]
pub struct Manifest {
    pub path: PathBuf,
    text: String,
    line_ends: Vec<usize>,
    pub targets: BTreeMap<Text, TargetTable>,
    pub layouts: LayoutTables,
    pub matrix: Option<MatrixTable>,
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}

impl Manifest {
    pub fn read(path: PathBuf) -> Result<Self> {
        observed::path(&path);
        // Editors save TOML with a byte order mark, as UTF-16, or with comments in a legacy encoding.
        let bytes = SourceFile::parse(PathBuf::new(), std::fs::read(&path).cannot("read", &path)?).text;
        let text = String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes)).into_owned();
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let mut manifest =
            Self { path, text, line_ends, targets: BTreeMap::new(), layouts: BTreeMap::new(), matrix: None };
        manifest.parse()?;
        Ok(manifest)
    }

    fn parse(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct Header {
            schema: Option<Spanned<i64>>,
        }
        // The version comes first: a newer schema's keys are not misspellings.
        let header: Header = toml::from_str(&self.text).map_err(|cause| self.syntax_error(&cause).misuse())?;
        if let Some(schema) = header.schema.filter(|schema| *schema.get_ref() != SCHEMA) {
            let message = format!("this kernelwright reads schema {SCHEMA}, not {}", schema.get_ref());
            return Err(self
                .error(schema.span(), message)
                .hint(format!("upgrade kernelwright, or write `schema = {SCHEMA}`"))
                .misuse());
        }
        let document: Document = toml::from_str(&self.text).map_err(|cause| self.syntax_error(&cause).misuse())?;
        if document.schema.is_none() {
            return Err(self
                .error(0..0, "the manifest does not say which schema it follows")
                .hint(format!("start it with `schema = {SCHEMA}`"))
                .misuse());
        }
        if document.target.is_empty() {
            return Err(self
                .error(0..0, "the manifest has no target")
                .hint("add `[target.NAME]` with its `sources`")
                .misuse());
        }
        for (name, table) in &document.target {
            self.check_target(name, table)?;
        }
        if let Some(matrix) = &document.matrix {
            let backends = Backend::ALL.iter().filter(|backend| backend.has_archs());
            self.check_keys(&matrix.keys, MATRIX_KEYS, backends.map(Backend::to_string).collect())?;
        }
        (self.targets, self.layouts, self.matrix) = (document.target, document.layout, document.matrix);
        Ok(())
    }

    fn check_target(&self, name: &Text, table: &TargetTable) -> Result<()> {
        let text = name.get_ref();
        if text.is_empty() || text.len() > 128 || text.starts_with(['.', '-']) || !text.chars().all(is_name_character) {
            return Err(self
                .error(name.span(), format!("`{text}` cannot name a target"))
                .hint("use letters, digits, `_`, `-` and `.`")
                .misuse());
        }
        self.check_keys(&table.keys, &format!("{SHARED_KEYS} {TARGET_KEYS}"), Backend::names())?;
        for (backend, table) in &table.by_backend {
            self.check_keys(&table.keys, SHARED_KEYS, backend.abilities().keys.clone())?;
        }
        if let Some(kind) = &table.kind {
            self.check_word("kind", kind, &Kind::names())?;
        }
        let mut standards = table.all().filter_map(|table| table.std.as_ref());
        standards.try_for_each(|standard| self.check_word("standard", standard, &crate::options::standards()))
    }

    fn check_keys(&self, keys: &[Text], usual: &str, more: Vec<String>) -> Result<()> {
        let known: Vec<_> = usual.split(' ').map(str::to_owned).chain(more).collect();
        keys.iter().try_for_each(|key| self.check_word("key", key, &known))
    }

    pub(super) fn check_word(&self, noun: &str, word: &Text, known: &[impl AsRef<str>]) -> Result<()> {
        if known.iter().any(|name| name.as_ref() == word.get_ref()) {
            return Ok(());
        }
        Err(self
            .error(word.span(), format!("unknown {noun} `{}`", word.get_ref()))
            .suggest(word.get_ref(), known)
            .misuse())
    }

    /// 32 may be written as a number or as text.
    pub fn warp(&self, table: &TargetTable) -> Result<Option<WarpModel>> {
        let Some(value) = &table.warp else { return Ok(None) };
        let word = value.get_ref().as_str().map_or_else(|| value.get_ref().to_string(), str::to_owned);
        let unknown = || {
            let error = self.error(value.span(), format!("unknown warp model `{word}`"));
            error.hint("write `warp = 32`, or `warp = \"native\"` for whole wavefronts").misuse()
        };
        WarpModel::named(&word).map(Some).ok_or_else(unknown)
    }

    /// serde words an unknown key as "unknown field `x`, expected one of `a`, `b`".
    fn syntax_error(&self, cause: &toml::de::Error) -> Diagnostic {
        let (span, message) = (cause.span().unwrap_or(0..0), cause.message());
        let words: Vec<_> = message.split('`').skip(1).step_by(2).collect();
        let noun = [("unknown field", "key"), ("unknown variant", "value")]
            .into_iter()
            .find(|(start, _)| message.starts_with(start));
        match (noun, words.split_first()) {
            (Some((_, noun)), Some((wrong, known))) => {
                self.error(span, format!("unknown {noun} `{wrong}`")).suggest(wrong, known)
            }
            _ => {
                let plain = message
                    .replace("a sequence", "a list such as [\"a\", \"b\"]")
                    .replace("i64", "a number without quotes");
                // Escaping shows what an editor hides, such as a no-break space.
                let line = self.text.lines().nth(self.line(span.clone()) as usize - 1).unwrap_or_default();
                let shown = line.chars().take(200).map(|c| {
                    if c == ' ' || c.is_ascii_graphic() { c.to_string() } else { c.escape_default().to_string() }
                });
                self.error(span, plain).detail(shown.collect::<String>())
            }
        }
    }

    pub fn line(&self, span: Range<usize>) -> u32 {
        self.line_ends.partition_point(|&end| end < span.start) as u32 + 1
    }

    pub fn locate(&self, diagnostic: Diagnostic, span: Range<usize>) -> Diagnostic {
        let line = self.line(span.clone());
        let start = if line > 1 { self.line_ends[line as usize - 2] + 1 } else { 0 };
        let text = self.text[start..].lines().next().unwrap_or_default();
        let end = span.end.min(start + text.len()).max(span.start);
        diagnostic.at(&self.path, line).marking(span.start - start..end - start)
    }

    pub(super) fn error(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        self.locate(Diagnostic::error("bad-manifest", message), span)
    }
}
