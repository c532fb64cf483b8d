//! Launches with gaps in their brackets or braces for their sizes, and `__launch_bounds__`.

use std::ops::Range;

use super::tree::{Mends, Tree, code_around};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::unit::brackets;
use crate::unit::edits::Edits;

/// No launch configuration is longer, in tokens.
const CONFIGURATION_LIMIT: usize = 1024;
/// The most threads that a block can have.
const LARGEST_BLOCK: u32 = 1024;

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    for (id, file, words) in tree.files() {
        let Mends { edits, parts } = &mut mends[id];
        for &open in words.launches.iter().filter(|&&open| file.word_before(open, 1) != b"operator") {
            let Some(close) = closing_bracket(file, open) else { continue };
            join_bracket(file, open, "<<<", edits);
            join_bracket(file, close, ">>>", edits);
            if name_braced_arguments(tree, file, open + 3..close, edits) {
                parts.insert("narrowing");
            }
        }
        for &token in words.launch_bounds.iter().filter(|&&token| needs_cudas_bounds(tree, id, token)) {
            edits.replace(token, "KERNELWRIGHT_LAUNCH_BOUNDS");
            parts.insert("launch_bounds");
        }
    }
}

fn join_bracket(file: &SourceFile, first: usize, bracket: &str, edits: &mut Edits<'_>) {
    if !(file.touches_next(first) && file.touches_next(first + 1)) {
        edits.replace(first, bracket);
        edits.erase(first + 1..first + 3);
    }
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

/// Gives each braced list in a launch's configuration its type. Returns whether there is any.
fn name_braced_arguments(
    tree: &Tree<'_>,
    file: &SourceFile,
    configuration: Range<usize>,
    edits: &mut Edits<'_>,
) -> bool {
    const TYPES: [&str; 4] = ["dim3", "dim3", "size_t", "hipStream_t"];
    let is_list = |file: &SourceFile, tokens: Range<usize>| !tokens.is_empty() && file.word(tokens.start) == b"{";
    let mut has_any = false;
    for (argument, name) in brackets::items(file, configuration).into_iter().zip(TYPES) {
        let is_macro = || !argument.is_empty() && tree.is_macro_for(file.word(argument.start), is_list);
        if is_list(file, argument.clone()) || is_macro() {
            edits.before(
                argument.start,
                if file.is_identifier(argument.start) { format!("{name} ") } else { name.into() },
            );
            has_any = true;
        }
    }
    has_any
}

/// HIP's own macro is right for one bound that a block can have. In a project's own code for HIP it is right for
/// all, since the second bound there already counts wavefronts.
fn needs_cudas_bounds(tree: &Tree<'_>, id: FileId, token: usize) -> bool {
    let file = &tree.graph[id];
    let threads = file.name(token + 2).parse::<u32>().ok();
    let is_plain = file.word(token + 3) == b")" && threads.is_some_and(|count| (1..=LARGEST_BLOCK).contains(&count));
    code_around(file, token).is_some() && !is_plain && !tree.is_for_hip(id, token)
}
