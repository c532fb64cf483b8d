//! Finds the macros that lead, through any chain of other macros, to something of interest.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::{Role, Segment};

/// The names of macros of which some definition is `interesting`, or uses such a macro.
pub fn macros_leading_to(graph: &IncludeGraph, interesting: impl Fn(FileId, &Segment) -> bool) -> FxHashSet<&[u8]> {
    let defines = || {
        graph
            .files()
            .flat_map(|(id, file)| file.segments.iter().filter(|s| s.role == Role::Define).map(move |s| (id, file, s)))
    };
    let mut pending: Vec<_> = defines()
        .filter(|(id, _, define)| interesting(*id, define))
        .map(|(_, file, define)| file.macro_name(define))
        .collect();
    let mut users: FxHashMap<&[u8], Vec<&[u8]>> = FxHashMap::default();
    for (_, file, define) in defines().take_while(|_| !pending.is_empty()) {
        for token in define.tokens.clone().skip(1).filter(|&token| file.is_identifier(token)) {
            users.entry(file.word(token)).or_default().push(file.macro_name(define));
        }
    }
    let mut found = FxHashSet::default();
    while let Some(name) = pending.pop() {
        if found.insert(name) {
            pending.extend(users.get(name).into_iter().flatten());
        }
    }
    found
}

/// The tokens of `file` that are one of `names`.
pub fn uses(file: &SourceFile, names: &FxHashSet<&[u8]>) -> Vec<usize> {
    let tokens = 0..if names.is_empty() { 0 } else { file.tokens.len() };
    // Most identifiers are ruled out by their length, unhashed.
    let lengths = names.iter().fold(0_u64, |lengths, name| lengths | 1 << (name.len() % 64));
    let is_use = |word: &[u8]| lengths >> (word.len() % 64) & 1 == 1 && names.contains(word);
    tokens.filter(|&token| is_use(file.word(token))).collect()
}

/// The items of a list, sorted by token, that lie in `tokens`.
pub fn within<'a, T>(items: &'a [T], tokens: &std::ops::Range<usize>, token: impl Fn(&T) -> usize) -> &'a [T] {
    let rest = &items[items.partition_point(|item| token(item) < tokens.start)..];
    &rest[..rest.partition_point(|item| token(item) < tokens.end)]
}
