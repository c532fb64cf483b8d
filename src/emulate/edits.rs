//! Changes to a file's text, placed by its tokens.

use std::ops::Range;

use crate::sources::file::SourceFile;

/// Of two edits at one offset, that which follows the token before comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    After,
    Before,
    Over,
}

#[derive(Clone)]
struct Edit {
    bytes: Range<usize>,
    side: Side,
    text: Vec<u8>,
}

#[derive(Clone)]
pub struct Edits<'a> {
    file: &'a SourceFile,
    list: Vec<Edit>,
}

impl<'a> Edits<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        Self { file, list: Vec::new() }
    }

    pub fn before(&mut self, token: usize, text: impl Into<Vec<u8>>) {
        let at = self.file.tokens[token].range().start;
        self.list.push(Edit { bytes: at..at, side: Side::Before, text: text.into() });
    }

    pub fn after(&mut self, token: usize, text: impl Into<Vec<u8>>) {
        let at = self.file.tokens[token].range().end;
        self.list.push(Edit { bytes: at..at, side: Side::After, text: text.into() });
    }

    /// The line breaks within the token stay, as splices.
    pub fn replace(&mut self, token: usize, text: impl Into<Vec<u8>>) {
        let mut text = text.into();
        text.extend(b"\\\n".repeat(memchr::memchr_iter(b'\n', self.file.word(token)).count()));
        self.list.push(Edit { bytes: self.file.tokens[token].range(), side: Side::Over, text });
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn extend(&mut self, other: Self) {
        self.list.extend(other.list);
    }

    /// The text of some bytes, with the edits that lie within them. Of two replacements the first wins.
    pub fn apply(&self, bytes: Range<usize>) -> Vec<u8> {
        let is_within = |edit: &&Edit| bytes.start <= edit.bytes.start && edit.bytes.end <= bytes.end;
        let mut edits: Vec<_> = self.list.iter().filter(is_within).collect();
        edits.sort_by_key(|edit| (edit.bytes.start, edit.side));
        let (mut text, mut done) = (Vec::with_capacity(bytes.len()), bytes.start);
        for edit in edits {
            if done <= edit.bytes.start {
                text.extend(&self.file.text[done..edit.bytes.start]);
                text.extend(&edit.text);
                done = edit.bytes.end;
            }
        }
        text.extend(&self.file.text[done..bytes.end]);
        text
    }
}
