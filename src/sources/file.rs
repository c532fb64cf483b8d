//! One source file in memory, with its tokens, segments and header references.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::lexer::{Kind, Token};
use super::segments::{self, Role, Segment, Test};
use super::word_index::WordIndex;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::vocabulary::{Define, Language};

/// The largest source that is read, in bytes.
pub const SIZE_LIMIT: u64 = 64 << 20;

/// A header's name as it is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeaderName {
    pub path: PathBuf,
    pub angled: bool,
}

impl HeaderName {
    /// Parses `<a.h>` or `"a.h"`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (path, angled) = match text {
            [b'<', path @ .., b'>'] => (path, true),
            [b'"', path @ .., b'"'] => (path, false),
            _ => return None,
        };
        (!path.is_empty()).then(|| Self { path: OsStr::from_bytes(path).into(), angled })
    }

    pub fn spelling(&self) -> Vec<u8> {
        let (open, close) = if self.angled { (b"<", b">") } else { (b"\"", b"\"") };
        [open, self.path.as_os_str().as_bytes(), close].concat()
    }
}

/// A place where a file names a header: an include, a `__has_include`, or a macro's value.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: HeaderName,
    pub segment: usize,
    /// The tokens that spell the name.
    pub tokens: std::ops::Range<usize>,
}

/// Where a function stands among a file's tokens. [`SourceFile::functions`] finds them.
#[derive(Clone, Debug)]
pub struct Function {
    /// The tokens before the name: template head, specifiers and return type.
    pub specifiers: std::ops::Range<usize>,
    /// The name's last token; for an operator, the keyword.
    pub name: usize,
    /// `None` for a prototype.
    pub body: Option<std::ops::Range<usize>>,
    pub is_member: bool,
}

#[derive(Debug)]
pub struct SourceFile {
    /// Absolute, with links resolved, but for a last one that changes what its includes mean.
    pub path: PathBuf,
    pub text: Vec<u8>,
    /// `text` was converted from UTF-16, which no compiler here reads.
    pub was_utf16: bool,
    /// Without blanks and comments.
    pub tokens: Vec<Token>,
    pub segments: Vec<Segment>,
    pub references: Vec<Reference>,
    /// Whether a line splice may fall inside a token. It rarely does, and looking for one is slow.
    has_split_token: bool,
    pub(super) functions: OnceCell<Vec<Function>>,
    line_starts: OnceCell<Vec<usize>>,
    word_index: OnceCell<WordIndex>,
}

impl SourceFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let file = std::fs::File::open(&path).cannot("read", &path)?;
        let size = file.metadata().cannot("read", &path)?.len();
        if size > SIZE_LIMIT {
            let message = format!("this source has {} MiB; the limit is {} MiB", size >> 20, SIZE_LIMIT >> 20);
            return Err(Diagnostic::error("file-too-large", message)
                .in_file(&path)
                .hint("split it, or leave it out with --exclude")
                .failure());
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).cannot("read", &path)?;
        Ok(Self::parse(path, bytes))
    }

    /// `-D` options, as a file of `#define` lines.
    pub fn of_defines(defines: &[Define]) -> Self {
        Self::parse(PathBuf::new(), defines.iter().map(Define::directive).collect::<String>().into())
    }

    pub fn parse(path: PathBuf, bytes: Vec<u8>) -> Self {
        let converted = from_utf16(&bytes);
        let was_utf16 = converted.is_some();
        let text = converted.unwrap_or(bytes);
        let (tokens, segments) = segments::split(&text);
        let is_inside_a_token = |&backslash: &usize| {
            let before = tokens.partition_point(|token| token.range().start <= backslash).checked_sub(1);
            before.is_some_and(|token| backslash + 1 < tokens[token].range().end)
        };
        let mut splices =
            memchr::memchr_iter(b'\\', &text).filter(|&at| text.get(at + 1).is_some_and(u8::is_ascii_whitespace));
        let has_split_token = splices.any(|at| is_inside_a_token(&at));
        let (functions, line_starts, word_index) = Default::default();
        let mut file = Self {
            path,
            text,
            was_utf16,
            tokens,
            segments,
            references: Vec::new(),
            has_split_token,
            functions,
            line_starts,
            word_index,
        };
        file.references = file.find_references();
        file
    }

    /// The bytes of a token; empty past either end, so that callers can look around freely.
    #[inline]
    pub fn word(&self, token: usize) -> &[u8] {
        self.tokens.get(token).map_or(&[], |token| &self.text[token.range()])
    }

    /// The bytes of the token `distance` before `token`.
    pub fn word_before(&self, token: usize, distance: usize) -> &[u8] {
        self.word(token.wrapping_sub(distance))
    }

    /// Like [`Self::word`], without line splices.
    #[inline]
    pub fn joined_word(&self, token: usize) -> Cow<'_, [u8]> {
        if self.has_split_token { without_splices(self.word(token)) } else { Cow::Borrowed(self.word(token)) }
    }

    pub fn word_index(&self) -> &WordIndex {
        self.word_index.get_or_init(|| WordIndex::of(&self.text, &self.tokens))
    }

    /// Some tokens on one line.
    pub fn spell(&self, tokens: std::ops::Range<usize>) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens.clone() {
            text.extend(self.joined_word(token).iter());
            if token + 1 < tokens.end && !self.touches_next(token) {
                text.push(b' ');
            }
        }
        text
    }

    pub fn name(&self, token: usize) -> String {
        String::from_utf8_lossy(&self.joined_word(token)).into_owned()
    }

    pub fn is_identifier(&self, token: usize) -> bool {
        self.tokens.get(token).is_some_and(|token| token.kind == Kind::Identifier)
    }

    /// Whether nothing stands between `token` and the next one.
    pub fn touches_next(&self, token: usize) -> bool {
        matches!(self.tokens.get(token..token + 2), Some([left, right]) if left.range().end == right.range().start)
    }

    /// The `)` that matches the `(` at `open`, before `limit`.
    pub fn closing_parenthesis(&self, open: usize, limit: usize) -> Option<usize> {
        let mut depth = 0_isize;
        (open..limit).find(|&token| {
            match self.word(token) {
                b"(" => depth += 1,
                b")" => depth -= 1,
                _ => {}
            }
            depth <= 0
        })
    }

    pub fn line(&self, token: usize) -> u32 {
        let offset = self.tokens.get(token).map_or(self.text.len(), |token| token.range().start);
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', &self.text);
            let later = ends.filter(|&at| !self.text[at..].starts_with(b"\r\n")).map(|at| at + 1);
            std::iter::once(0).chain(later).collect()
        })
    }

    /// The text of a line, which is counted from 1, without its line break.
    pub fn line_text(&self, line: u32) -> Option<&[u8]> {
        let (starts, index) = (self.line_starts(), (line as usize).checked_sub(1)?);
        let text = &self.text[*starts.get(index)?..starts.get(index + 1).copied().unwrap_or(self.text.len())];
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        Some(text.strip_suffix(b"\r").unwrap_or(text))
    }

    /// Places a diagnostic at `token`, or at the part of it that is on its first line.
    pub fn locate(&self, diagnostic: Diagnostic, token: usize) -> Diagnostic {
        let line = self.line(token);
        let diagnostic = diagnostic.at(&self.path, line);
        let Some(bytes) = self.tokens.get(token).map(|token| token.range()) else { return diagnostic };
        let (start, length) = (self.line_starts()[line as usize - 1], self.line_text(line).unwrap_or_default().len());
        diagnostic.marking(bytes.start - start..length.min(bytes.end - start))
    }

    /// Whether `token` is in a `#define`.
    pub fn is_in_macro(&self, token: usize) -> bool {
        self.segments[self.segment_of(token)].role == Role::Define
    }

    /// The segment that holds `token`.
    pub fn segment_of(&self, token: usize) -> usize {
        self.segments.partition_point(|segment| segment.tokens.end <= token)
    }

    /// Every `#define`, in any branch.
    pub fn defines(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(|segment| segment.role == Role::Define)
    }

    /// The name that a `#define` or `#undef` is about.
    pub fn macro_name(&self, segment: &Segment) -> &[u8] {
        if segment.tokens.is_empty() { &[] } else { self.word(segment.tokens.start) }
    }

    /// Whether a segment is one of nvcc's loop hints.
    pub fn is_unroll(&self, segment: &Segment) -> bool {
        segment.role == Role::Pragma && matches!(self.macro_name(segment), b"unroll" | b"nounroll")
    }

    /// The macro of an `#ifndef` that encloses the whole file.
    pub fn include_guard(&self) -> Option<&[u8]> {
        let [first, second, ..] = self.segments.as_slice() else { return None };
        let encloses_all = first.role == Role::If(Test::NotDefined) && first.next_branch + 1 == self.segments.len();
        (encloses_all && second.role == Role::Define).then(|| self.macro_name(first))
    }

    /// Whether it also defines that macro at once, so that a compiler reads it only one time.
    pub fn defines_its_guard(&self) -> bool {
        self.include_guard().is_some_and(|guard| guard == self.macro_name(&self.segments[1]))
    }

    /// Whether a conditional other than an include guard encloses the segment.
    pub fn is_conditional(&self, segment: usize) -> bool {
        self.segments[segment].depth > usize::from(self.include_guard().is_some())
    }

    /// The macro that each `#include MACRO` starts with.
    pub fn computed_includes(&self) -> impl Iterator<Item = &[u8]> {
        let includes =
            self.segments.iter().filter(|segment| segment.role == Role::Include && !segment.tokens.is_empty());
        includes.filter(|segment| self.is_identifier(segment.tokens.start)).map(|segment| self.macro_name(segment))
    }

    /// The header names that an included macro stands for, if this file itself is sure to define it as one first.
    pub fn own_values(&self, name: &[u8]) -> Option<Vec<HeaderName>> {
        let about = (0..self.segments.len()).filter(|&index| self.macro_name(&self.segments[index]) == name);
        let mut about = about.filter(|&index| matches!(self.segments[index].role, Role::Define | Role::Include));
        let first =
            about.next().filter(|&index| self.segments[index].role == Role::Define && !self.is_conditional(index))?;
        let definitions = about.filter(|&index| self.segments[index].role == Role::Define).chain([first]);
        let value = |index| Some(self.references.iter().find(|reference| reference.segment == index)?.name.clone());
        definitions.map(value).collect()
    }

    fn find_references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        for (index, segment) in self.segments.iter().enumerate().filter(|(_, segment)| segment.role != Role::Code) {
            let names = segment.tokens.clone().filter(|&token| self.tokens[token].kind == Kind::HeaderName);
            let value = segment.tokens.start + 1..segment.tokens.end;
            let holds_a_name = segment.role == Role::Define
                && (value.len() == 1 || (!value.is_empty() && self.word(value.start) == b"<"));
            for tokens in names.map(|token| token..token + 1).chain(holds_a_name.then_some(value)) {
                let spelling: Vec<u8> = tokens.clone().flat_map(|token| self.joined_word(token).into_owned()).collect();
                references.extend(HeaderName::parse(&spelling).map(|name| Reference { name, segment: index, tokens }));
            }
        }
        references
    }
}

fn without_splices(word: &[u8]) -> Cow<'_, [u8]> {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    if !word.iter().any(is_break) {
        return Cow::Borrowed(word);
    }
    word.split(is_break).flat_map(|line| line.trim_ascii_end().strip_suffix(b"\\").unwrap_or(line)).copied().collect()
}

/// Converts UTF-16, known by its byte order mark or by the zero byte beside each ASCII letter.
fn from_utf16(bytes: &[u8]) -> Option<Vec<u8>> {
    let decode = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let (pairs, []) = bytes.as_chunks() else { return None };
    let text: String =
        char::decode_utf16(pairs.iter().copied().map(decode)).collect::<std::result::Result<_, _>>().ok()?;
    (!text.contains('\0')).then(|| text.trim_start_matches('\u{FEFF}').into())
}

/// Whether a file's name marks it as C, C++ or CUDA text. Any other file is, once it is included.
pub fn has_source_suffix(path: &Path) -> bool {
    const HEADERS: [&str; 16] = [
        "h", "hh", "hpp", "hxx", "h++", "cuh", "hu", "cuhpp", "inl", "inc", "ipp", "tpp", "tcc", "txx", "icc", "cuinl",
    ];
    let suffix = path.extension().unwrap_or_default();
    Language::of(path).is_some() || HEADERS.iter().any(|known| suffix.eq_ignore_ascii_case(known))
}

pub fn is_header(path: &Path) -> bool {
    has_source_suffix(path) && Language::of(path).is_none()
}

#[cfg(test)]
impl SourceFile {
    pub fn from_text(text: &str) -> Self {
        Self::parse("/test.cu".into(), text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_headers_in_directives_only() {
        let file = SourceFile::from_text(
            "#include <a.h>\n// #include \"no.h\"\n#if __has_include(\"b.h\")\n#define C <c/d.h>\n#endif\nx # include <no>",
        );
        let found: Vec<_> =
            file.references.iter().map(|r| (r.name.path.to_str().unwrap(), file.line(r.tokens.start))).collect();
        assert_eq!(found, [("a.h", 1), ("b.h", 3), ("c/d.h", 4)]);
    }

    #[test]
    fn utf16_is_read_with_or_without_a_mark() {
        for text in ["\u{FEFF}int é;", "int é;"] {
            for encode in [u16::to_le_bytes, u16::to_be_bytes] {
                let file = SourceFile::parse(PathBuf::new(), text.encode_utf16().flat_map(encode).collect());
                assert_eq!((file.was_utf16, file.text.as_slice()), (true, "int é;".as_bytes()));
            }
        }
    }
}
