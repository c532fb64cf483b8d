//! The shape of `kernelwright.toml`, and the checks that need no other file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::layouts::LayoutTables;
use super::matrix::MatrixTable;
use super::operators::OperatorTable;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::observed;
use crate::sources::file::SourceFile;
use crate::sources::lexer::BYTE_ORDER_MARK;
use crate::vocabulary::{Backend, Define, DeviceFormat, Kind, WarpModel};

pub const SCHEMA: i64 = 1;

pub type Text = Spanned<String>;

/// Declares a table with the keys that a target and its backends share. serde's `flatten` would lose lines.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty,)* }) => {
        table!(@ $(#[$doc])* $name {
            sources: Vec<Text>,
            exclude: Vec<Text>,
            include: Vec<Text>,
            quote_include: Vec<Text>,
            system_include: Vec<Text>,
            defines: Vec<Define>,
            std: Option<Text>,
            rdc: Option<bool>,
            allow_undefined: Option<bool>,
            job_memory_mb: Option<u64>,
            host_flags: Vec<String>,
            link_flags: Vec<String>,
            libraries: Vec<Text>,
        } { $($field: $type,)* });
    };
    (@ $(#[$doc:meta])* $name:ident { $($shared:ident: $shared_type:ty,)* } { $($field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $($shared: $shared_type,)*
            $(pub $field: $type,)*
        }

        impl $name {
            pub fn lists(&self) -> Lists<'_> {
                Lists { $($shared: &self.$shared,)* }
            }
        }
    };
}

/// The shared keys of any table.
#[derive(Clone, Copy, Debug)]
pub struct Lists<'a> {
    pub sources: &'a [Text],
    pub exclude: &'a [Text],
    pub include: &'a [Text],
    pub quote_include: &'a [Text],
    pub system_include: &'a [Text],
    pub defines: &'a [Define],
    pub std: &'a Option<Text>,
    pub rdc: &'a Option<bool>,
    pub allow_undefined: &'a Option<bool>,
    pub job_memory_mb: &'a Option<u64>,
    pub host_flags: &'a [String],
    pub link_flags: &'a [String],
    pub libraries: &'a [Text],
}

table! {
    /// `[target.NAME]`.
    TargetTable {
        kind: Option<Text>,
        header: Option<Text>,
        operators: Vec<OperatorTable>,
        cuda: CudaTable,
        rocm: RocmTable,
        cpu: CpuTable,
        ascend: DeviceTable,
        emulator: DeviceTable,
    }
}

table! {
    CudaTable {
        archs: Option<Spanned<Vec<String>>>,
        flags: Option<Spanned<Vec<String>>>,
        device_format: Option<DeviceFormat>,
    }
}

table! {
    RocmTable {
        archs: Option<Spanned<Vec<String>>>,
        flags: Option<Spanned<Vec<String>>>,
        cuda_arch: Option<u32>,
        warp: Option<Spanned<toml::Value>>,
    }
}

table! { CpuTable {} }

table! {
    /// A backend with no keys of its own.
    DeviceTable {
        archs: Option<Spanned<Vec<String>>>,
        flags: Option<Spanned<Vec<String>>>,
    }
}

impl TargetTable {
    pub fn flags(&self, backend: Backend) -> Option<&Spanned<Vec<String>>> {
        match backend {
            Backend::Cuda => self.cuda.flags.as_ref(),
            Backend::Rocm => self.rocm.flags.as_ref(),
            Backend::Ascend => self.ascend.flags.as_ref(),
            Backend::Emulator => self.emulator.flags.as_ref(),
            Backend::Cpu => None,
        }
    }

    pub fn backend(&self, backend: Backend) -> Lists<'_> {
        match backend {
            Backend::Cuda => self.cuda.lists(),
            Backend::Rocm => self.rocm.lists(),
            Backend::Cpu => self.cpu.lists(),
            Backend::Ascend => self.ascend.lists(),
            Backend::Emulator => self.emulator.lists(),
        }
    }
}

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
        (self.targets, self.layouts, self.matrix) = (document.target, document.layout, document.matrix);
        self.check_layouts()?;
        self.check_matrix()
    }

    /// The manifest as it is written, where an empty table differs from none. It is parsed anew.
    pub fn document(&self) -> toml::Table {
        self.text.parse().unwrap_or_default()
    }

    fn check_target(&self, name: &Text, table: &TargetTable) -> Result<()> {
        let text = name.get_ref();
        if text.is_empty() || text.len() > 128 || text.starts_with(['.', '-']) || !text.chars().all(is_name_character) {
            return Err(self
                .error(name.span(), format!("`{text}` cannot name a target"))
                .hint("use letters, digits, `_`, `-` and `.`")
                .misuse());
        }
        if let Some(kind) = &table.kind {
            self.check_word("kind", kind, &["shared", "static", "executable", "device-code", "torch-extension"])?;
        }
        self.check_operators(table)?;
        let tables = [
            table.lists(),
            table.cuda.lists(),
            table.rocm.lists(),
            table.cpu.lists(),
            table.ascend.lists(),
            table.emulator.lists(),
        ];
        tables
            .iter()
            .filter_map(|lists| lists.std.as_ref())
            .try_for_each(|standard| self.check_word("standard", standard, &crate::options::standards()))
    }

    pub(super) fn check_word(&self, noun: &str, word: &Text, known: &[&str]) -> Result<()> {
        if known.contains(&word.get_ref().as_str()) {
            return Ok(());
        }
        Err(self
            .error(word.span(), format!("unknown {noun} `{}`", word.get_ref()))
            .suggest(word.get_ref(), known)
            .misuse())
    }

    pub fn kind(&self, table: &TargetTable) -> Result<Option<Kind>> {
        let parse = |kind: &Text| {
            let parsed = toml::Value::from(kind.get_ref().as_str()).try_into();
            parsed.map_err(|_| self.error(kind.span(), format!("unknown kind `{}`", kind.get_ref())).misuse())
        };
        table.kind.as_ref().map(parse).transpose()
    }

    /// 32 may be written as a number or as text.
    pub fn warp(&self, table: &TargetTable) -> Result<Option<WarpModel>> {
        let Some(value) = &table.rocm.warp else { return Ok(None) };
        let word = value.get_ref().as_str().map_or_else(|| value.get_ref().to_string(), str::to_owned);
        let unknown = |_| {
            let error = self.error(value.span(), format!("unknown warp model `{word}`"));
            error.hint("write `warp = 32`, or `warp = \"native\"` for whole wavefronts").misuse()
        };
        toml::Value::from(word.as_str()).try_into().map(Some).map_err(unknown)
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
