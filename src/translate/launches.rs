//! Launch brackets written with gaps, `<< <` and `>> >`, which nvcc takes and clang does not.

use crate::sources::file::SourceFile;

/// No launch configuration is longer, in tokens.
const CONFIGURATION_LIMIT: usize = 1024;

/// The first token of each bracket of the launch at `open` that has a gap in it.
pub fn split_brackets(file: &SourceFile, open: usize) -> impl Iterator<Item = usize> {
    let has_gap = |&first: &usize| !(file.touches_next(first) && file.touches_next(first + 1));
    let close = (file.word_before(open, 1) != b"operator").then(|| closing_bracket(file, open)).flatten();
    close.into_iter().flat_map(move |close| [open, close]).filter(has_gap)
}

/// The last three `>` of the first run of at least three; any before them close a template.
fn closing_bracket(file: &SourceFile, open: usize) -> Option<usize> {
    let is_closer = |first| {
        (1..3).all(|offset| file.word(first + offset) == b">") && !matches!(file.word(first + 3), b">" | b"::" | b",")
    };
    let mut depth = 0_usize;
    for token in (open + 3..file.tokens.len()).take(CONFIGURATION_LIMIT) {
        match file.word(token) {
            b"(" | b"[" | b"{" => depth += 1,
            b")" | b"]" | b"}" => depth = depth.checked_sub(1)?,
            b";" if depth == 0 => return None,
            b">" if depth == 0 && is_closer(token) => return Some(token),
            _ => {}
        }
    }
    None
}
