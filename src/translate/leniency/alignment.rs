//! `alignas` and `[[…]]` among a declaration's specifiers, as in `__shared__ alignas(16) float row[64]`.
//!
//! clang takes them only at the start, so the specifiers before them move behind them.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::tree::{Mends, Tree, code_around};
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;
use crate::unit::edits::Edits;
use crate::unit::{brackets, macro_uses};

/// No declaration has more specifiers before its type, and no macro for them goes through more others.
const SPECIFIER_LIMIT: usize = 8;

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    let mut macros = FxHashSet::default();
    for (_, file, words) in tree.files() {
        for &token in &words.alignments {
            let segment = &file.segments[file.segment_of(token)];
            if segment.role == Role::Define && tree.is_macro_for(file.macro_name(segment), is_one_attribute) {
                macros.insert(file.macro_name(segment));
            }
        }
    }
    for (id, file, words) in tree.files() {
        let written = words.alignments.iter().chain(&words.attribute_lists).copied();
        for first in written.chain(macro_uses::uses(file, &macros)) {
            move_to_the_front(tree, file, first, &mut mends[id].edits);
        }
    }
}

fn is_one_attribute(file: &SourceFile, tokens: Range<usize>) -> bool {
    tokens.is_empty() || end_of_attribute(file, tokens.start) == tokens.end
}

/// The token after the attribute, or the macro for one, that starts at `first`.
pub fn end_of_attribute(file: &SourceFile, first: usize) -> usize {
    brackets::after(file, first + usize::from(file.word(first) != b"[" && file.word(first + 1) == b"("))
}

/// Whether a word is a specifier that says nothing of the type, or a macro for some.
pub fn is_specifier(tree: &Tree<'_>, word: &[u8]) -> bool {
    is_specifier_within(tree, word, 3)
}

fn is_specifier_within(tree: &Tree<'_>, word: &[u8], depth: usize) -> bool {
    let holds_only_specifiers = |file: &SourceFile, mut tokens: Range<usize>| {
        tokens.len() <= SPECIFIER_LIMIT && tokens.all(|token| is_specifier_within(tree, file.word(token), depth - 1))
    };
    match word {
        b"static" | b"extern" | b"const" | b"volatile" | b"constexpr" | b"inline" | b"__shared__" | b"__device__"
        | b"__constant__" | b"__managed__" | b"__host__" | b"__global__" | b"__forceinline__" => true,
        _ => depth > 0 && tree.is_macro_for(word, holds_only_specifiers),
    }
}

fn move_to_the_front(tree: &Tree<'_>, file: &SourceFile, first: usize, edits: &mut Edits<'_>) {
    let Some(code) = code_around(file, first) else { return };
    let mut end = end_of_attribute(file, first);
    while file.word(end) == b"alignas" {
        end = end_of_attribute(file, end);
    }
    let earlier = (code.start..first).rev().take(SPECIFIER_LIMIT);
    let start = earlier.clone().take_while(|&token| is_specifier(tree, file.word(token))).last().unwrap_or(first);
    let starts_a_declaration = start == code.start || matches!(file.word(start - 1), b";" | b"{" | b"}" | b":" | b">");
    if end > code.end || (end < code.end && !file.is_identifier(end)) {
        return;
    }
    if starts_a_declaration && start < first && end < code.end {
        edits.erase(start..first);
        edits.after(end - 1, [b" ", &file.spell(start..first)[..]].concat());
    } else if !starts_a_declaration && file.word(first) == b"alignas" && end < code.end {
        // Between a variable's type and its name nvcc ignores it, with a warning.
        let mut statement =
            earlier.map(|token| file.word(token)).take_while(|word| !matches!(*word, b";" | b"{" | b"}"));
        let follows_a_type =
            file.is_identifier(first - 1) && !matches!(file.word(first - 1), b"struct" | b"class" | b"union");
        if follows_a_type && matches!(file.word(end + 1), b"[" | b";") && statement.any(|word| word == b"__shared__") {
            edits.erase(first..end);
        }
    }
}
