//! Renames what HIP spells as CUDA does but means for a wavefront: the width, the host's questions about it, and the
//! operations that take no mask.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lane_code::LaneCode;
use super::words::{LaneWord, Rename};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::unit::macro_uses::uses;

const SIZE: &[u8] = b"warpSize";
/// A project's branch for HIP spells them HIP's way, and must get the same answers.
pub const QUERIES: [(&[u8], &str); 6] = [
    (b"cudaGetDeviceProperties", "kw_hipGetDeviceProperties"),
    (b"cudaGetDeviceProperties_v2", "kw_hipGetDeviceProperties"),
    (b"hipGetDeviceProperties", "kw_hipGetDeviceProperties"),
    (b"cudaDeviceGetAttribute", "kw_hipDeviceGetAttribute"),
    (b"cuDeviceGetAttribute", "kw_hipDeviceGetAttribute"),
    (b"hipDeviceGetAttribute", "kw_hipDeviceGetAttribute"),
];
/// HIP has these too, for a whole wavefront.
const WITHOUT_A_MASK: [(&[u8], &str); 7] = [
    (b"__shfl", "kw_shfl"),
    (b"__shfl_up", "kw_shfl_up"),
    (b"__shfl_down", "kw_shfl_down"),
    (b"__shfl_xor", "kw_shfl_xor"),
    (b"__ballot", "kw_ballot"),
    (b"__any", "kw_any"),
    (b"__all", "kw_all"),
];
/// How far back the brace that encloses a declaration is looked for, in tokens.
const SCOPE_LIMIT: usize = 1 << 14;

/// For each file.
pub fn renames(code: &LaneCode<'_>, has_own_capability: bool) -> Vec<Vec<Rename>> {
    let graph = code.graph;
    let mentions_the_size = graph.files().any(|(id, _)| {
        code.facts[id].lane_words.iter().any(|(_, word)| matches!(word, LaneWord::Size | LaneWord::Query))
    });
    let sizes = |id: FileId| code.words(id, LaneWord::Size).filter(move |&token| graph[id].word(token) == SIZE);
    let scopes: Vec<Vec<_>> =
        graph.files().map(|(id, file)| sizes(id).filter_map(|token| scope_of_own(file, token)).collect()).collect();
    let has_own = scopes.iter().any(|scopes| !scopes.is_empty());
    let member_macros = if mentions_the_size { member_macros(code) } else { FxHashSet::default() };

    // Nothing else that these calls answer differs, so a tree that never reads the size keeps HIP's own.
    let queries: FxHashMap<_, _> = QUERIES.into_iter().filter(|_| mentions_the_size || has_own_capability).collect();
    let query_names = queries.keys().copied().collect();

    let mut all = Vec::new();
    for (id, file) in graph.files() {
        let mut renames = Vec::new();
        for token in sizes(id) {
            let is_own =
                scopes[id].iter().any(|scope| scope.contains(&token)) || has_own && is_in_outside_member(file, token);
            if !is_own && !names_a_member(file, token, &member_macros) {
                renames.push((token, "kw_warpSize", "warp_model"));
            }
        }
        for &(token, _) in &code.facts[id].lane_words {
            let word = file.word(token);
            if word.starts_with(b"__AMDGCN_WAVEFRONT_SIZE") {
                renames.push((token, "KERNELWRIGHT_WAVEFRONT_SIZE", "warp_model"));
            } else if let Some((_, name)) = WITHOUT_A_MASK.iter().find(|(cuda, _)| *cuda == word) {
                renames.push((token, name, "warp"));
            }
        }
        for token in uses(file, &query_names).into_iter().filter(|&token| file.free_function_named(token).is_none()) {
            renames.push((token, queries[file.word(token)], "device_query"));
        }
        all.push(renames);
    }
    all
}

/// If `token` declares a member or a constant of the project's own, the tokens in which the name means that.
/// A local variable needs no such care: it is renamed along with its uses.
fn scope_of_own(file: &SourceFile, token: usize) -> Option<Range<usize>> {
    let before = file.word_before(token, 1);
    let may_declare = file.segments[file.segment_of(token)].role == Role::Code
        && (before == b","
            || file.is_identifier(token.wrapping_sub(1)) && !matches!(before, b"return" | b"case" | b"else"))
        && matches!(file.word(token + 1), b";" | b"=" | b"," | b"(" | b"{" | b":");
    let mut statement = (0..token).rev().take_while(|&t| !matches!(file.word(t), b";" | b"{" | b"}"));
    if !may_declare || statement.any(|t| file.word(t) == b"(" || before == b"," && file.word(t) == b"<") {
        return None;
    }
    let Some(open) = unmatched(file, (0..token).rev().take(SCOPE_LIMIT), b"{", b"}") else {
        return Some(0..file.tokens.len());
    };
    let mut head = (0..open).rev().take_while(|&t| !matches!(file.word(t), b";" | b"{" | b"}" | b")" | b"="));
    let holds_members = head.any(|t| matches!(file.word(t), b"struct" | b"class" | b"union" | b"namespace"));
    holds_members.then(|| open..unmatched(file, token..file.tokens.len(), b"}", b"{").unwrap_or(file.tokens.len()))
}

fn unmatched(file: &SourceFile, mut tokens: impl Iterator<Item = usize>, wanted: &[u8], other: &[u8]) -> Option<usize> {
    let mut depth = 0;
    tokens.find(|&token| {
        depth += i32::from(file.word(token) == other) - i32::from(file.word(token) == wanted);
        depth < 0
    })
}

/// Whether `token` is in a member function that is defined outside its class.
fn is_in_outside_member(file: &SourceFile, token: usize) -> bool {
    file.function_before(token).is_some_and(|function| {
        file.word_before(function.name, 1) == b"::" && function.body.as_ref().is_some_and(|body| token < body.end)
    })
}

/// `&cudaDeviceProp::warpSize`, or a whole argument of a macro that may put it after a dot.
fn names_a_member(file: &SourceFile, token: usize, member_macros: &FxHashSet<&[u8]>) -> bool {
    let before = file.word_before(token, 1);
    if before == b"::" {
        return file.word_before(token, 2) == b">"
            || file.is_identifier(token.wrapping_sub(2)) && file.touches_next(token - 2);
    }
    let is_argument = matches!(before, b"(" | b",") && matches!(file.word(token + 1), b")" | b",");
    is_argument
        && unmatched(file, (0..token).rev().take(SCOPE_LIMIT), b"(", b")")
            .is_some_and(|open| member_macros.contains(file.word_before(open, 1)))
}

/// The macros that name a member by one of their parameters.
fn member_macros<'a>(code: &LaneCode<'a>) -> FxHashSet<&'a [u8]> {
    let mut names = FxHashSet::from_iter([b"offsetof".as_slice()]);
    for (_, file) in code.graph.files() {
        for define in file.defines() {
            let Range { start, end } = define.tokens;
            let takes_arguments = file.word(start + 1) == b"(" && file.touches_next(start);
            let Some(close) = file.closing_parenthesis(start + 1, end).filter(|_| takes_arguments) else { continue };
            let is_member = |token: usize| {
                matches!(file.word_before(token, 1), b"." | b"->" | b"::")
                    && (start + 2..close)
                        .any(|parameter| file.word(parameter) == file.word(token) && file.is_identifier(token))
            };
            if (close + 1..end).any(is_member) {
                names.insert(file.word(start));
            }
        }
    }
    names
}
