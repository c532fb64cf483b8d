//! One line of a source with a part of it marked, in a form that is safe to print.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::file::SourceFile;

/// How many bytes of a long line are kept before the mark, of the mark, and after it.
const REACH: usize = 100;
const CUT: &str = "...";
const TAB: &str = "    ";

#[derive(Debug)]
pub struct Excerpt {
    pub line: u32,
    pub text: String,
    /// The marked bytes of `text`.
    pub mark: Range<usize>,
}

impl Excerpt {
    /// `columns` are those of a diagnostic; without them, the whole line is marked. There is no excerpt of a blank line,
    /// or of a place that the file no longer has.
    pub fn of(file: &SourceFile, line: u32, columns: Option<&Range<u32>>) -> Option<Self> {
        let bytes = file.line_text(line)?;
        let mark = match columns {
            Some(columns) => (columns.start as usize).checked_sub(1)?..(columns.end as usize).checked_sub(1)?,
            None => bytes.len() - bytes.trim_ascii_start().len()..bytes.trim_ascii_end().len(),
        };
        if bytes.is_empty() || bytes.get(mark.clone()).is_none() {
            return None;
        }
        let mark = mark.start..mark.end.min(boundary(bytes, mark.start + REACH));
        let (first, last) = (boundary(bytes, mark.start.saturating_sub(REACH)), boundary(bytes, mark.end + REACH));
        let shown = |part: &[u8]| printable(&String::from_utf8_lossy(part)).replace('\t', TAB);
        let before =
            format!("{}{}", if first > 0 { CUT } else { "" }, shown(&bytes[first.min(mark.start)..mark.start]));
        let (marked, after) = (shown(&bytes[mark.clone()]), shown(&bytes[mark.end..last]));
        Some(Self {
            line,
            text: format!("{before}{marked}{after}{}", if last < bytes.len() { CUT } else { "" }),
            mark: before.len()..before.len() + marked.len(),
        })
    }
}

/// As gcc and clang quote a line.
impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = format!("{:>5}", self.line);
        let (indent, width) = (self.text[..self.mark.start].width(), self.text[self.mark.clone()].width());
        writeln!(f, "{number} | {}", self.text)?;
        write!(f, "{} | {}{}", " ".repeat(number.len()), " ".repeat(indent), "^".repeat(width.max(1)))
    }
}

/// `at`, or just after it if that would cut a character of UTF-8 in two.
fn boundary(bytes: &[u8], at: usize) -> usize {
    let rest = bytes.get(at..).unwrap_or_default();
    at.min(bytes.len()) + rest.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count()
}

/// `text` without a byte order mark, and with a visible sign for each control character, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' | '\t' => c,
        // Unicode has a picture of each of ASCII's control characters.
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().filter(|&c| c != '\u{FEFF}').map(visible).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Diagnostic;

    fn excerpt_of_here(text: &[u8]) -> Excerpt {
        let file = SourceFile::parse("/a.cu".into(), text.to_vec());
        let token = (0..file.tokens.len()).find(|&token| file.word(token).starts_with(b"here")).unwrap();
        let found = file.locate(Diagnostic::error("io", ""), token);
        Excerpt::of(&file, found.line.unwrap(), found.columns.as_ref()).unwrap()
    }

    #[test]
    fn the_mark_is_under_the_token_however_the_file_is_saved() {
        let cases: [(&[u8], &str); 7] = [
            (b"a\r\n\tb here;\r\n", "    2 |     b here;\n      |       ^^^^"),
            (b"a\rhere\rb", "    2 | here\n      | ^^^^"),
            (b"\xEF\xBB\xBFb here", "    1 | b here\n      |   ^^^^"),
            (b"/*\xE9\x1b*/ here", "    1 | /*\u{FFFD}\u{241B}*/ here\n      |        ^^^^"),
            ("/*\u{4E2D}*/ here".as_bytes(), "    1 | /*\u{4E2D}*/ here\n      |        ^^^^"),
            (b"a here\\\r\nafter", "    1 | a here\\\n      |   ^^^^^"),
            (b"\xFF\xFEa\0 \0h\0e\0r\0e\0", "    1 | a here\n      |   ^^^^"),
        ];
        for (text, expected) in cases {
            assert_eq!(excerpt_of_here(text).to_string(), expected);
        }
    }

    #[test]
    fn a_long_line_is_cut_around_the_mark() {
        let filler = "\u{e9}\u{e9} ".repeat(100_000);
        let Excerpt { text, mark, .. } = excerpt_of_here(format!("{filler} here {filler}").as_bytes());
        assert!(
            text.len() < 250 && text.starts_with(CUT) && text.ends_with(CUT) && !text.contains('\u{FFFD}'),
            "{text}"
        );
        assert_eq!(&text[mark], "here");
    }

    #[test]
    fn a_place_that_is_gone_has_no_excerpt() {
        let file = SourceFile::from_text("  short \n   \n");
        assert_eq!(Excerpt::of(&file, 1, None).unwrap().mark, 2..7);
        for (line, columns) in [(0, None), (2, None), (3, None), (9, None), (1, Some(5..40)), (1, Some(0..1))] {
            assert!(Excerpt::of(&file, line, columns.as_ref()).is_none(), "{line} {columns:?}");
        }
    }
}
