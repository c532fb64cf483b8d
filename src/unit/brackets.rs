//! Pairs the brackets near one token, for code that looks at a few places and would not repay a pass over the file.

use std::ops::Range;

use crate::sources::file::SourceFile;

/// How far a bracket is followed, in tokens. The limits keep unbalanced text from costing quadratic time.
const BRACKET_LIMIT: usize = 2048;
const ANGLE_LIMIT: usize = 256;

/// The bracket that closes the `(`, `[` or `{` at `open`.
pub fn closing(file: &SourceFile, open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..file.tokens.len()).take(BRACKET_LIMIT).find(|&token| {
        depth += step(file.word(token));
        depth <= 0
    })
}

/// The bracket that opens the `)`, `]` or `}` at `close`.
pub fn opening(file: &SourceFile, close: usize) -> Option<usize> {
    let mut depth = 0;
    (0..=close).rev().take(BRACKET_LIMIT).find(|&token| {
        depth -= step(file.word(token));
        depth <= 0
    })
}

fn step(word: &[u8]) -> i32 {
    match word {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}

/// The `>` that closes the `<` at `open`, if what follows can be a list of template arguments.
pub fn closing_angle(file: &SourceFile, open: usize) -> Option<usize> {
    if file.word(open) != b"<" {
        return None;
    }
    balance_angles(file, (open..file.tokens.len()).take(ANGLE_LIMIT), 1)
}

/// The `<` that the `>` at `close` ends.
pub fn opening_angle(file: &SourceFile, close: usize) -> Option<usize> {
    if file.word(close) != b">" {
        return None;
    }
    balance_angles(file, (0..=close).rev().take(ANGLE_LIMIT), -1)
}

fn balance_angles(file: &SourceFile, tokens: impl Iterator<Item = usize>, direction: i32) -> Option<usize> {
    let (mut angles, mut brackets) = (0, 0);
    for token in tokens {
        let word = file.word(token);
        brackets += direction * step(word);
        match word {
            b";" => return None,
            _ if brackets < 0 => return None,
            b"<" if brackets == 0 => angles += direction,
            b">" if brackets == 0 => angles -= direction,
            _ => {}
        }
        if angles == 0 {
            return Some(token);
        }
    }
    None
}

/// The token after `token`, or after all that it opens.
pub fn after(file: &SourceFile, token: usize) -> usize {
    let close = match file.word(token) {
        b"(" | b"[" | b"{" => closing(file, token),
        b"<" if file.is_identifier(token.wrapping_sub(1)) => closing_angle(file, token),
        _ => None,
    };
    close.unwrap_or(token) + 1
}

/// The tokens that are in no further bracket. An opening bracket stands for all that it holds.
pub fn level(file: &SourceFile, tokens: Range<usize>) -> impl Iterator<Item = usize> {
    let end = tokens.end;
    std::iter::successors(Some(tokens.start), move |&token| Some(after(file, token))).take_while(move |&t| t < end)
}

/// The items of a list with commas.
pub fn items(file: &SourceFile, tokens: Range<usize>) -> Vec<Range<usize>> {
    let (mut items, mut start) = (Vec::new(), tokens.start);
    for comma in level(file, tokens.clone()).filter(|&token| file.word(token) == b",") {
        items.push(start..comma);
        start = comma + 1;
    }
    if start < tokens.end {
        items.push(start..tokens.end);
    }
    items
}
