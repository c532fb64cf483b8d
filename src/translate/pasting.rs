//! Names that macros put together, as in `cuda##name`.
//!
//! The paste is left alone, since it may also build the project's own names, and HIP's are not
//! always a change of prefix. Each CUDA name that it could build becomes a macro for the HIP one.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::facts::Facts;
use super::own_names::OwnNames;
use crate::diagnostic::Diagnostic;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros;
use crate::sources::segments::Role;
use crate::unit::survey::Survey;
use crate::vendor::names::{self, Name};

/// Fixed pieces, with `None` for an argument.
type Pattern<'a> = Vec<Option<&'a [u8]>>;

#[derive(Debug, Default)]
pub struct PastedNames {
    pub aliases: BTreeMap<&'static [u8], Name>,
    /// The files that paste them.
    pub files: FxHashSet<FileId>,
}

pub fn aliases(graph: &IncludeGraph, facts: &Facts, own_names: &OwnNames<'_>) -> PastedNames {
    let mut patterns: Vec<(FileId, Pattern<'_>)> = Vec::new();
    let tree_pastes = graph.files().any(|(id, _)| !facts[id].pastes.is_empty());
    for (id, file) in graph.files().filter(|_| tree_pastes) {
        let starts = facts[id].pastes.iter().filter(|&&paste| file.word_before(paste, 2) != b"##");
        patterns.extend(starts.filter_map(|&paste| Some((id, pattern(file, paste.checked_sub(1)?)?))));
        // `CONCAT(cuda, Malloc)` and `#define PREFIX cuda`.
        let is_loose = |&&token: &&usize| {
            let is_macro_value = file.word_before(token, 2) == b"define";
            let is_argument = file.word_before(token, 1) == b"(" && file.word(token + 1) == b",";
            file.word(token) == b"cuda" && file.word(token + 1) != b"::" && (is_macro_value || is_argument)
        };
        patterns
            .extend(facts[id].namespaces.iter().find(is_loose).map(|&token| (id, vec![Some(file.word(token)), None])));
    }
    let mut pasted = PastedNames::default();
    if patterns.is_empty() {
        return pasted;
    }
    let words: FxHashSet<&[u8]> =
        graph.files().flat_map(|(_, file)| (0..file.tokens.len()).map(|token| file.word(token))).collect();
    for (id, pattern) in &patterns {
        for cuda in names::all().filter(|cuda| can_build(pattern, cuda, &words) && !own_names.contains_name(cuda)) {
            pasted.aliases.extend(names::lookup(cuda).map(|name| (cuda, name)));
            pasted.files.insert(*id);
        }
    }
    pasted
}

/// Switches such as `if (MY_OP_##name)` that nothing defines. The project's own build passes them with -D.
pub fn undefined_switches(graph: &IncludeGraph, facts: &Facts, survey: &Survey) -> Vec<Diagnostic> {
    let files = || graph.files().map(|(_, file)| file).chain([&survey.given]);
    let mut found = Vec::new();
    for (id, file) in graph.files() {
        let is_switch = |&first: &usize| {
            file.word_before(first, 1) == b"("
                && matches!(file.word_before(first, 2), b"if" | b"constexpr")
                && file.word(first).ends_with(b"_")
                && !file.word(first).iter().any(u8::is_ascii_lowercase)
                && survey.is_compiled(id, file.segment_of(first))
        };
        for first in facts[id].pastes.iter().filter_map(|paste| paste.checked_sub(1)).filter(is_switch) {
            let prefix = file.word(first);
            let family = prefix.split_inclusive(|&byte| byte == b'_').next().unwrap_or(prefix);
            let is_projects =
                files().any(|file| file.defines().any(|define| file.macro_name(define).starts_with(family)));
            // A mention in a condition defines nothing, and may be of another macro with this prefix.
            let may_define = |file: &SourceFile, token| {
                file.word(token).starts_with(prefix)
                    && (file.word_before(token, 1) == b"define"
                        || matches!(file.word(token + 1), b"=" | b",")
                        || file.word(token + 1) == b"##" && file.word_before(token, 1) != b"(")
            };
            let is_vendors = names::all().any(|name| name.starts_with(prefix));
            if is_projects
                && !is_vendors
                && !files().any(|file| (0..file.tokens.len()).any(|token| may_define(file, token)))
            {
                let message =
                    format!("this tests macros that start with `{}`, and no file defines one", file.name(first));
                found.push(
                    file.locate(
                        Diagnostic::warning("undefined-macro", message)
                            .hint("pass them with -D, as the project's own build does"),
                        first,
                    ),
                );
            }
        }
    }
    found
}

/// The paste that starts at `first`, if it starts like a CUDA name.
fn pattern(file: &SourceFile, first: usize) -> Option<Pattern<'_>> {
    let define = file.segments.get(file.segment_of(first)).filter(|segment| segment.role == Role::Define)?;
    let parameters = macros::parts(file, define).0.unwrap_or_default();
    let piece = |token| Some(file.word(token)).filter(|word| !parameters.clone().any(|p| file.word(p) == *word));
    let prefix = piece(first)?.to_ascii_lowercase();
    let tokens = std::iter::successors(Some(first), |token| (file.word(token + 1) == b"##").then_some(token + 2));
    ["cu", "nv", "__", "make_cu"]
        .iter()
        .any(|start| prefix.starts_with(start.as_bytes()))
        .then(|| tokens.take(8).map(piece).collect())
}

/// Whether the pattern gives `name`, with each argument some word of the tree.
fn can_build(pattern: &[Option<&[u8]>], name: &[u8], words: &FxHashSet<&[u8]>) -> bool {
    match pattern {
        [] => name.is_empty(),
        [Some(fixed), rest @ ..] => name.strip_prefix(*fixed).is_some_and(|name| can_build(rest, name, words)),
        [None, rest @ ..] => {
            (1..=name.len()).any(|cut| words.contains(&name[..cut]) && can_build(rest, &name[cut..], words))
        }
    }
}
