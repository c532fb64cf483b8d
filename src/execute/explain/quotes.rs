//! Puts the user's own line in place of each line that a compiler quotes, which may be of a translated copy.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_width::UnicodeWidthChar;

use crate::execute::messages::{self, Message, regex};
use crate::sources::excerpt::Excerpt;
use crate::sources::file::SourceFile;

/// A longer line is not compared with its translation, and so is marked as a whole.
const COMPARED_BYTES: usize = 4096;
const TAB_STOP: usize = 8;

/// What gcc, and clang since 17, put before each line of a quote.
static GUTTER: LazyLock<Regex> = LazyLock::new(|| regex(r"^ *(?:[0-9]+|\+\+\+)? \|(?: |$)|^\.{3,}$"));
static MARKS: LazyLock<Regex> = LazyLock::new(|| regex(r"^[ ~]*?(~*\^~*)[ ~^]*$"));
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"[A-Za-z_][A-Za-z0-9_]*"));
static WORD: LazyLock<regex::bytes::Regex> =
    LazyLock::new(|| regex::bytes::Regex::new(r"(?-u)[\w\x80-\xFF]+|\S").expect("the pattern is a valid constant"));

/// What follows a message's headline, as the user would have written it.
#[derive(Debug, Default)]
pub struct Requoted {
    pub lines: Vec<String>,
    /// Each file and line of the user's that was quoted, with the columns that were marked.
    marks: Vec<(PathBuf, u32, Option<Range<u32>>)>,
    /// The user's word for each name that translation changed in those lines.
    names: FxHashMap<String, String>,
}

impl Requoted {
    pub fn columns_at(&self, file: &Path, line: u32) -> Option<Range<u32>> {
        self.marks.iter().find(|mark| mark.0 == file && mark.1 == line)?.2.clone()
    }

    pub fn with_users_names(&self, text: &str) -> String {
        let users = |found: &regex::Captures<'_>| self.names.get(&found[0]).map_or(&found[0], |own| own).to_owned();
        NAME.replace_all(text, users).into_owned()
    }
}

/// Reads the copies that messages quote, each once.
pub struct Quoter {
    build_folder: PathBuf,
    /// Each with the length of its prologue in lines. `None` for a file that has no prologue.
    copies: FxHashMap<String, Option<(SourceFile, u32)>>,
}

impl Quoter {
    pub fn new(build_folder: PathBuf) -> Self {
        Self { build_folder, copies: FxHashMap::default() }
    }

    /// `users_file` gives the source for a path that the compiler prints, if that is the user's.
    pub fn requote<'a>(
        &mut self,
        message: &Message<'_>,
        users_file: impl Fn(&str) -> Option<&'a SourceFile>,
    ) -> Requoted {
        let (mut requoted, mut place) = (Requoted::default(), (message.file, message.line));
        let mut rest = message.after.as_slice();
        while let Some(first) = rest.first() {
            let (taken, later) = rest.split_at(length_of_quote(rest).max(1));
            rest = later;
            let quote = Quote::read(taken);
            if quote.is_none() {
                place = messages::place(first).unwrap_or(place);
            }
            let (printed, line) = place;
            let Some((quote, file)) = quote.and_then(|quote| Some((quote, users_file(printed)?))) else {
                requoted.lines.extend(taken.iter().map(|&line| line.to_owned()));
                continue;
            };
            let (compiled, mark) = self.compiled_line(printed, line, &quote);
            let own = file.line_text(line).unwrap_or_default();
            let columns = follow(compiled, mark, own, &mut requoted.names);
            let columns = columns.map(|bytes| bytes.start as u32 + 1..bytes.end as u32 + 1);
            requoted.lines.extend(Excerpt::of(file, line, columns.as_ref()).map(|excerpt| excerpt.to_string()));
            requoted.marks.push((file.path.clone(), line, columns));
        }
        requoted
    }

    /// The line that the compiler meant, and the bytes that it marked there.
    fn compiled_line<'a>(&'a mut self, printed: &str, line: u32, quote: &Quote<'a>) -> (&'a [u8], Range<usize>) {
        let path = self.build_folder.join(printed);
        let copy = self.copies.entry(printed.to_owned()).or_insert_with(|| with_prologue(path));
        let bytes_in = |text: &[u8]| byte_at(text, quote.columns.start)..byte_at(text, quote.columns.end);
        // gcc numbers lines as `#line` tells it to, but then quotes the line that is at that number in the file.
        if let Some((copy, prologue)) = copy
            && let Some((quoted, meant)) = copy.line_text(line).zip(copy.line_text(line.saturating_add(*prologue)))
            && words(quoted).map(|word| word.1).eq(words(quote.text.as_bytes()).map(|word| word.1))
        {
            return (meant, bytes_in(quoted));
        }
        (quote.text.as_bytes(), bytes_in(quote.text.as_bytes()))
    }
}

fn with_prologue(path: PathBuf) -> Option<(SourceFile, u32)> {
    let copy = SourceFile::read(path).ok()?;
    let lines = (1..).map_while(|line| Some((line, copy.line_text(line)?)));
    let prologue = { lines }.find(|(_, text)| *text == b"#line 1")?.0;
    Some((copy, prologue))
}

/// A line that a compiler quotes, and the columns of the screen that it marks there, from 0.
struct Quote<'a> {
    text: &'a str,
    columns: Range<usize>,
}

impl<'a> Quote<'a> {
    fn read(lines: &[&'a str]) -> Option<Self> {
        let bare = |line: &'a str| &line[GUTTER.find(line).map_or(0, |gutter| gutter.end())..];
        lines.windows(2).find_map(|pair| {
            let columns = MARKS.captures(bare(pair[1]))?.get(1)?.range();
            Some(Self { text: bare(pair[0]), columns })
        })
    }
}

/// How many of the first `lines` are one quote. nvcc and older clangs print only a line and its marks.
fn length_of_quote(lines: &[&str]) -> usize {
    match lines {
        [_, marks, ..] if MARKS.is_match(marks) => 2,
        _ => lines.iter().take_while(|line| GUTTER.is_match(line)).count(),
    }
}

/// The byte of `text` that a compiler shows in this column. Past the end, each column counts as a byte.
fn byte_at(text: &[u8], column: usize) -> usize {
    let (mut byte, mut reached) = (0, 0);
    for chunk in text.utf8_chunks() {
        for c in chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?')) {
            if reached >= column {
                return byte;
            }
            reached += if c == '\t' { TAB_STOP - reached % TAB_STOP } else { c.width().unwrap_or(1) };
            byte += c.len_utf8();
        }
    }
    byte + column.saturating_sub(reached)
}

fn words(text: &[u8]) -> impl Iterator<Item = (Range<usize>, &[u8])> {
    WORD.find_iter(text).map(|word| (word.range(), word.as_bytes()))
}

/// Finds the words of `own` that the marked ones of `compiled` came from, and notes the names that differ.
fn follow(
    compiled: &[u8],
    mark: Range<usize>,
    own: &[u8],
    names: &mut FxHashMap<String, String>,
) -> Option<Range<usize>> {
    if compiled.len().max(own.len()) > COMPARED_BYTES {
        return None;
    }
    let (places, old): (Vec<_>, Vec<_>) = words(compiled).unzip();
    let (own_places, new): (Vec<_>, Vec<_>) = words(own).unzip();
    let mut found: Option<Range<usize>> = None;
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, from, to) = change.as_tag_tuple();
        for word in from.clone().filter(|_| !to.is_empty()) {
            let partner = to.start + word - from.start;
            let sources = if from.len() == to.len() { partner..partner + 1 } else { to.clone() };
            if tag == DiffTag::Replace && from.len() == to.len() && is_renamed(old[word], new[partner]) {
                names.insert(String::from_utf8_lossy(old[word]).into(), String::from_utf8_lossy(new[partner]).into());
            }
            if places[word].start < mark.end && mark.start < places[word].end {
                let start = found.map_or(own_places[sources.start].start, |found| found.start);
                found = Some(start..own_places[sources.end - 1].end);
            }
        }
    }
    found
}

/// nvcc quotes a line with its macros expanded, and a macro's value is not another name for it.
fn is_renamed(compiled: &[u8], own: &[u8]) -> bool {
    crate::vendor::names::lookup(own).is_some_and(|name| name.hip.is_some_and(|hip| hip.as_bytes() == compiled))
        || compiled.strip_prefix(b"kw_") == Some(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = "int a;\n\tcudaFree(p); cudaMalloc(p, 4, 5);\n";

    /// The marked text of the user's second line, and the message in the user's words.
    fn requoted(build_folder: &Path, output: &str) -> (Option<&'static str>, String) {
        let (file, message) = (SourceFile::from_text(OWN), &messages::parse(output)[0]);
        let requoted = Quoter::new(build_folder.into()).requote(message, |path| (path == "a.hip").then_some(&file));
        assert!(requoted.lines.concat().contains("    2 |     cudaFree(p); cudaMalloc(p, 4, 5);"), "{requoted:?}");
        let line = OWN.lines().nth(1).unwrap();
        let marked = requoted.columns_at(&file.path, 2).map(|at| &line[at.start as usize - 1..at.end as usize - 1]);
        (marked, requoted.with_users_names(message.text))
    }

    #[test]
    fn each_compilers_mark_is_carried_over_to_the_users_line() {
        let cases = [
            (
                "a.hip:2:14: error: 'hipMalloc'\n    2 |         hipFree(p); hipMalloc(p, 4, 5);\n      |                     ^~~~~~~~~",
                Some("cudaMalloc"),
            ),
            (
                "a.hip:2:14: error: 'hipMalloc'\n        hipFree(p); hipMalloc(p, 4, 5);\n                    ~~~~~~~~~^~~~~~~~~",
                Some("cudaMalloc(p, 4, 5)"),
            ),
            (
                "h.h:9:1: error: 'hipMalloc'\n    9 | x\n      | ^\na.hip:2:9: note: here\n    2 | hipFree(p); hipMalloc(p, 4, 5);\n      | ~~~~~~~                     ^",
                Some("5"),
            ),
            (
                "a.hip(2): error: 'cudaMalloc'\n    cudaFree(p); cudaMalloc(p, 4, 5); more(q);\n                                           ^",
                None,
            ),
        ];
        for (output, marked) in cases {
            assert_eq!(requoted(Path::new("/"), output), (marked, "'cudaMalloc'".to_owned()), "{output}");
        }
    }

    #[test]
    fn gccs_quote_of_the_prologue_is_seen_through() {
        let folder = tempfile::tempdir().unwrap();
        let copy = "// A prologue.\n\t#include <x>\n#line 1\nint a;\n\thipFree(p); hipMalloc(p, 4, 5);\n";
        std::fs::write(folder.path().join("a.hip"), copy).unwrap();
        let output = "a.hip:2:21: error: bad\n    2 |         #include <x>\n      |                     ^~~~~~~~~";
        assert_eq!(requoted(folder.path(), output).0, Some("cudaMalloc"));
    }
}
