//! Spellings that nvcc takes and clang does not.

use crate::sources::file::SourceFile;
use crate::sources::segments::{Role, Segment};

/// No launch configuration is longer, in tokens.
const CONFIGURATION_LIMIT: usize = 1024;

/// The first token of each bracket of the launch at `open` that has a gap in it, as `<< <` has.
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

/// Whether the brace at `close` ends a list, as in `dim3 grid = {n, m}`, that has more than plain numbers.
pub fn may_narrow(file: &SourceFile, close: usize) -> bool {
    if file.word_before(close, 1) == b";" {
        return false;
    }
    let inside = (0..close).rev().take_while(|&token| !matches!(file.word(token), b"{" | b"}" | b";" | b"#"));
    let start = inside.last().unwrap_or(close);
    let is_list =
        file.word_before(start, 1) != b";" && !(1..6).any(|distance| file.word_before(start, distance) == b"enum");
    let is_plain = |token| !file.is_identifier(token) && file.word(token) != b"-" && file.word(token).len() < 10;
    is_list && !(start..close).all(is_plain)
}

/// The `#pragma unroll`s that plainly stand before no loop. An unknown word may be a macro for one.
pub fn stray_unrolls(file: &SourceFile) -> impl Iterator<Item = &Segment> {
    const NO_LOOP: [&[u8]; 12] = [
        b"{",
        b"}",
        b"if",
        b"switch",
        b"return",
        b"const",
        b"constexpr",
        b"auto",
        b"int",
        b"unsigned",
        b"float",
        b"double",
    ];
    let is_stray = |pair: &&[Segment]| {
        let is_unroll = pair[0].role == Role::Pragma && file.macro_name(&pair[0]) == b"unroll";
        is_unroll && pair[1].role == Role::Code && NO_LOOP.contains(&file.word(pair[1].tokens.start))
    };
    file.segments.windows(2).filter(is_stray).map(|pair| &pair[0])
}

/// Whether `member` is the `f` of a call `A<T>::f<N>(…)` in a template, where C++ wants `template f`.
pub fn lacks_template_keyword(file: &SourceFile, member: usize) -> bool {
    let mut depth = 0;
    let arguments = (member + 1..file.tokens.len())
        .take(64)
        .take_while(|&t| !matches!(file.word(t), b";" | b"&&" | b"||" | b"(" | b")" | b"?"));
    let close = arguments.into_iter().find(|&token| {
        depth += i32::from(file.word(token) == b"<") - i32::from(file.word(token) == b">");
        depth == 0
    });
    let is_in_template = || {
        let function = file.function_around(member);
        function.is_some_and(|function| function.is_member || function.has_specifier(file, |word| word == b"template"))
    };
    file.is_identifier(member)
        && file.word(member) != b"operator"
        && close.is_some_and(|close| file.word(close + 1) == b"(")
        && is_in_template()
}
