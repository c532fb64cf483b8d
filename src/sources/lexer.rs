//! Splits any bytes into C++ preprocessing tokens. It never fails, and loses nothing.

use memchr::{memchr2, memmem};

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// The standard's limit for the delimiter of a raw string.
const RAW_DELIMITER_LIMIT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Blanks, line splices and a byte order mark.
    Space,
    Newline,
    Comment,
    Identifier,
    Number,
    /// A string or character literal. An unclosed one ends with its line.
    Literal,
    /// `<a.h>` or `"a.h"` where a header is expected.
    HeaderName,
    /// `<` and `>` stay single, since only a parser can tell a shift from two brackets.
    Punctuation,
}

/// Eight bytes, since a tree has millions and the memory for them costs more than the lexing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    start: u32,
    length: [u8; 3],
    pub kind: Kind,
}

impl Token {
    /// A longer literal or comment goes on in further tokens of its kind.
    const LONGEST: usize = (1 << 24) - 1;

    #[inline]
    fn new(kind: Kind, start: usize, end: usize) -> Self {
        let [low, middle, high, _] = ((end - start) as u32).to_le_bytes();
        Self { start: start as u32, length: [low, middle, high], kind }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        let [low, middle, high] = self.length;
        self.start as usize..self.start as usize + u32::from_le_bytes([low, middle, high, 0]) as usize
    }
}

/// What the tokens just before say about the next one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Code,
    AfterHash,
    AfterHasInclude,
    ExpectsHeader,
}

/// An iterator over the tokens of a text shorter than 4 GiB.
pub struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
    context: Context,
    /// The kind and end of a token that is too long to be given whole.
    unfinished: Option<(Kind, usize)>,
}

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80;
        index += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, position: 0, context: Context::Code, unfinished: None }
    }

    /// Like `next`, but steps over plain spaces, and takes a short cut for the commonest tokens.
    #[inline(always)]
    pub fn next_after_spaces(&mut self) -> Option<Token> {
        if self.context == Context::Code && self.unfinished.is_none() {
            let start = self.end_of_run(self.position, |byte| byte == b' ');
            self.position = start;
            let (kind, end) = match *self.text.get(start)? {
                b'a'..=b'z' | b'A'..=b'Z' => (Kind::Identifier, self.end_of_run(start + 1, is_word_byte)),
                b'(' | b')' | b',' | b';' | b'*' | b'[' | b']' | b'{' | b'}' | b'+' => (Kind::Punctuation, start + 1),
                b'\n' => (Kind::Newline, start + 1),
                _ => return self.next(),
            };
            if end - start <= Token::LONGEST && !matches!(self.byte(end), b'\\' | b'"') {
                self.position = end;
                return Some(Token::new(kind, start, end));
            }
        }
        self.next()
    }

    /// The byte at `at`; past the end, a line break, which ends every kind of token.
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(b'\n')
    }

    fn end_of_run(&self, mut at: usize, accepts: impl Fn(u8) -> bool) -> usize {
        while self.text.get(at).is_some_and(|&byte| accepts(byte)) {
            at += 1;
        }
        at
    }

    fn newline_end(&self, at: usize) -> Option<usize> {
        match self.text.get(at..)? {
            [b'\r', b'\n', ..] => Some(at + 2),
            [b'\r' | b'\n', ..] => Some(at + 1),
            _ => None,
        }
    }

    /// The end of the backslash-newline at `at`. Compilers allow blanks between the two.
    fn splice_end(&self, at: usize) -> Option<usize> {
        (self.byte(at) == b'\\')
            .then(|| self.newline_end(self.end_of_run(at + 1, |byte| matches!(byte, b' ' | b'\t'))))?
    }

    fn skip_splices(&self, mut at: usize) -> usize {
        while let Some(end) = self.splice_end(at) {
            at = end;
        }
        at
    }

    fn word_end(&self, mut at: usize) -> usize {
        loop {
            at = self.end_of_run(at, is_word_byte);
            if self.byte(at) != b'\\' {
                return at;
            }
            let resumed = self.skip_splices(at);
            if resumed == at || !is_word_byte(self.byte(resumed)) {
                return at;
            }
            at = resumed;
        }
    }

    fn number_end(&self, mut at: usize) -> usize {
        loop {
            match (self.byte(at), self.byte(at + 1)) {
                (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => at += 2,
                (b'\'', next) if next.is_ascii_alphanumeric() => at += 2,
                (byte, _) if byte == b'.' || is_word_byte(byte) => at += 1,
                _ => return at,
            }
        }
    }

    fn line_comment_end(&self, mut at: usize) -> usize {
        while let Some(offset) = memchr2(b'\n', b'\r', &self.text[at..]) {
            let line = &self.text[at..at + offset];
            match self.newline_end(at + offset) {
                Some(next_line) if line.trim_ascii_end().ends_with(b"\\") => at = next_line,
                _ => return at + offset,
            }
        }
        self.text.len()
    }

    fn block_comment_end(&self, at: usize) -> usize {
        memchr::memchr_iter(b'*', &self.text[at..])
            .map(|offset| self.skip_splices(at + offset + 1))
            .find(|&after| self.byte(after) == b'/')
            .map_or(self.text.len(), |slash| slash + 1)
    }

    fn quoted_end(&self, start: usize) -> usize {
        let (quote, mut at, mut escaped) = (self.text[start], start + 1, false);
        loop {
            at = self.skip_splices(at);
            match self.byte(at) {
                b'\n' | b'\r' => return at,
                byte if byte == quote && !escaped => return at + 1,
                byte => escaped = byte == b'\\' && !escaped,
            }
            at += 1;
        }
    }

    fn raw_string_end(&self, quote: usize) -> Option<usize> {
        let rest = &self.text[quote + 1..];
        let open = rest.iter().take(RAW_DELIMITER_LIMIT + 1).position(|&byte| byte == b'(')?;
        let delimiter = &rest[..open];
        if delimiter.iter().any(|byte| byte.is_ascii_whitespace() || b")\\".contains(byte)) {
            return None;
        }
        let closer = [b")", delimiter, b"\""].concat();
        Some(memmem::find(&rest[open..], &closer).map_or(self.text.len(), |at| quote + 1 + open + at + closer.len()))
    }

    /// Backslashes escape nothing in a header name, and `//` starts no comment.
    fn header_name_end(&self, start: usize, closer: u8) -> usize {
        let mut at = start + 1;
        loop {
            at = self.skip_splices(at);
            match self.byte(at) {
                b'\n' | b'\r' => return at,
                byte if byte == closer => return at + 1,
                _ => at += 1,
            }
        }
    }

    fn word_or_raw_string(&self, start: usize) -> (Kind, usize) {
        let end = self.word_end(start);
        let is_raw = self.byte(end) == b'"' && matches!(&self.text[start..end], b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
        match is_raw.then(|| self.raw_string_end(end)).flatten() {
            Some(end) => (Kind::Literal, end),
            None => (Kind::Identifier, end),
        }
    }

    fn token_at(&self, start: usize) -> (Kind, usize) {
        let expects_header = self.context == Context::ExpectsHeader;
        match (self.text[start], self.byte(start + 1)) {
            (b' ' | b'\t' | b'\x0B' | b'\x0C', _) => {
                (Kind::Space, self.end_of_run(start + 1, |byte| matches!(byte, b' ' | b'\t')))
            }
            (b'\n' | b'\r', _) => (Kind::Newline, self.newline_end(start).unwrap_or(start + 1)),
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => (Kind::Number, self.number_end(start + 1)),
            (0xEF, _) if start == 0 && self.text.starts_with(BYTE_ORDER_MARK) => (Kind::Space, BYTE_ORDER_MARK.len()),
            (byte, _) if is_word_byte(byte) => self.word_or_raw_string(start),
            (b'/', b'/') => (Kind::Comment, self.line_comment_end(start)),
            (b'/', b'*') => (Kind::Comment, self.block_comment_end(start + 2)),
            (b'<', _) if expects_header => (Kind::HeaderName, self.header_name_end(start, b'>')),
            (b'"', _) if expects_header => (Kind::HeaderName, self.header_name_end(start, b'"')),
            (b'"' | b'\'', _) => (Kind::Literal, self.quoted_end(start)),
            (b'\\', _) => self.splice_end(start).map_or((Kind::Punctuation, start + 1), |end| (Kind::Space, end)),
            (b'#', b'#') | (b':', b':') | (b'-', b'>') | (b'&', b'&') | (b'|', b'|') => (Kind::Punctuation, start + 2),
            (b'=' | b'!' | b'<' | b'>', b'=') => (Kind::Punctuation, start + 2),
            _ => (Kind::Punctuation, start + 1),
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let start = self.position;
        let first = *self.text.get(start)?;
        let (kind, mut end) = self.unfinished.take().unwrap_or_else(|| self.token_at(start));
        if end - start > Token::LONGEST {
            self.unfinished = Some((kind, end));
            end = start + Token::LONGEST;
        }
        let may_change_context = self.context != Context::Code || matches!(first, b'#' | b'_');
        if may_change_context && !matches!(kind, Kind::Space | Kind::Comment) {
            self.context = match (self.context, &self.text[start..end]) {
                (_, b"#") => Context::AfterHash,
                (_, b"__has_include" | b"__has_include_next") => Context::AfterHasInclude,
                (Context::AfterHash, b"include" | b"include_next" | b"import") | (Context::AfterHasInclude, b"(") => {
                    Context::ExpectsHeader
                }
                _ => Context::Code,
            };
        }
        self.position = end;
        Some(Token::new(kind, start, end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<&str> {
        let significant = |token: &Token| !matches!(token.kind, Kind::Space | Kind::Newline | Kind::Comment);
        Lexer::new(text.as_bytes()).filter(significant).map(|token| &text[token.range()]).collect()
    }

    #[test]
    fn literals_hide_what_is_in_them() {
        assert_eq!(words(r#"a "b \" /*" '"' c"#), ["a", r#""b \" /*""#, "'\"'", "c"]);
        assert_eq!(words("R\"x(a)\"\n)x\" b"), ["R\"x(a)\"\n)x\"", "b"]);
        assert_eq!(words("1'000 'a' 1e-3f"), ["1'000", "'a'", "1e-3f"]);
        assert_eq!(words("don't\nb"), ["don", "'t", "b"]);
    }

    #[test]
    fn a_huge_literal_stays_a_literal() {
        let text = format!("\"{} a\" b", "x".repeat(Token::LONGEST));
        assert_eq!(words(&text)[1..], ["x a\"", "b"]);
    }

    #[test]
    fn splices_join_lines() {
        assert_eq!(words("cuda\\\r\nFree \\\n x"), ["cuda\\\r\nFree", "x"]);
        assert_eq!(words("// a \\\nb\nc /* *\\\n/ d"), ["c", "d"]);
    }

    #[test]
    fn header_names_are_single_tokens_only_where_expected() {
        assert_eq!(words("# include <a//b's.h>"), ["#", "include", "<a//b's.h>"]);
        assert_eq!(words("__has_include(<a.h>)"), ["__has_include", "(", "<a.h>", ")"]);
        assert_eq!(words("include <a>"), ["include", "<", "a", ">"]);
    }
}
