//! Changes to a file's text, placed by its tokens.

use std::borrow::Cow;
use std::ops::Range;

use crate::sources::file::SourceFile;

/// Of two edits at one offset, that which follows the token before comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    After,
    Before,
    Over,
}

/// Small, and with no allocation of its own, since a large source gets millions.
#[derive(Clone)]
struct Edit {
    bytes: Range<u32>,
    side: Side,
    /// In [`Edits::texts`].
    text: Range<u32>,
}

#[derive(Clone)]
pub struct Edits<'a> {
    file: &'a SourceFile,
    list: Vec<Edit>,
    texts: Vec<u8>,
}

fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl<'a> Edits<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        Self { file, list: Vec::new(), texts: Vec::new() }
    }

    fn add(&mut self, bytes: Range<usize>, side: Side, text: &[u8]) {
        let start = self.texts.len() as u32;
        self.texts.extend(text);
        self.list.push(Edit {
            bytes: bytes.start as u32..bytes.end as u32,
            side,
            text: start..self.texts.len() as u32,
        });
    }

    pub fn before(&mut self, token: usize, text: impl AsRef<[u8]>) {
        let at = self.file.tokens[token].range().start;
        self.add(at..at, Side::Before, text.as_ref());
    }

    pub fn after(&mut self, token: usize, text: impl AsRef<[u8]>) {
        let at = self.file.tokens[token].range().end;
        self.add(at..at, Side::After, text.as_ref());
    }

    pub fn replace(&mut self, token: usize, text: impl AsRef<[u8]>) {
        self.replace_all(token..token + 1, text);
    }

    /// The line breaks within the tokens stay, as splices.
    pub fn replace_all(&mut self, tokens: Range<usize>, text: impl AsRef<[u8]>) {
        let bytes = self.file.tokens[tokens.start].range().start..self.file.tokens[tokens.end - 1].range().end;
        let old = &self.file.text[bytes.clone()];
        let mut text = Cow::Borrowed(text.as_ref());
        for end in memchr::memchr_iter(b'\n', old) {
            text.to_mut().extend(if old[..end].ends_with(b"\r") { &b"\\\r\n"[..] } else { b"\\\n" });
        }
        self.add(bytes, Side::Over, &text);
    }

    /// Removes tokens, and leaves the blanks and comments between them.
    pub fn erase(&mut self, tokens: Range<usize>) {
        tokens.for_each(|token| self.replace(token, ""));
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn extend(&mut self, other: Self) {
        for edit in &other.list {
            self.add(widened(&edit.bytes), edit.side, &other.texts[widened(&edit.text)]);
        }
    }

    /// The text of some bytes, with the edits that lie within them. Of two replacements the first wins.
    pub fn apply(&self, bytes: Range<usize>) -> Vec<u8> {
        let mut text = Vec::new();
        self.append_to(&mut text, bytes);
        text
    }

    pub fn append_to(&self, text: &mut Vec<u8>, bytes: Range<usize>) {
        let is_within = |edit: &&Edit| bytes.start <= edit.bytes.start as usize && edit.bytes.end as usize <= bytes.end;
        let mut edits: Vec<_> = self.list.iter().filter(is_within).collect();
        edits.sort_by_key(|edit| (edit.bytes.start, edit.side));
        let mut done = bytes.start;
        text.reserve(bytes.len() + self.texts.len());
        for edit in edits {
            let replaced = widened(&edit.bytes);
            if done <= replaced.start {
                text.extend(&self.file.text[done..replaced.start]);
                text.extend(&self.texts[widened(&edit.text)]);
                done = replaced.end;
            }
        }
        text.extend(&self.file.text[done..bytes.end]);
    }
}
