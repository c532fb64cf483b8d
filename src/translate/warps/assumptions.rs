//! Code that takes a warp to be 32 lanes. With native warps it compiles, and on 64 computes something else.

use rustc_hash::FxHashSet;

use super::lane_code::LaneCode;
use super::words::{self, LaneWord, REACH};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::unit::macro_uses::{macros_leading_to, uses, within};

const ASSUMES_32: &str = "this assumes a warp of 32 lanes, but gfx8 and gfx9 GPUs have 64";
/// How many definitions a width, or an operation, is followed through.
const DEFINITIONS: usize = 3;

/// A token, and what is wrong there.
pub type Assumption = (usize, String);

/// The common idioms, in every branch of a file.
pub fn idioms(code: &LaneCode<'_>, id: FileId) -> Vec<Assumption> {
    let file = &code.graph[id];
    let mut found = ptx_on_warps(code, id);
    for &token in &code.facts[id].lane_numbers {
        if let Some(name) = fixed_width(file, token) {
            found.push((token, format!("`{}` is fixed at 32, but gfx8 and gfx9 GPUs have 64 lanes", file.name(name))));
        } else if counts_32_lanes(code, id, token) {
            found.push((token, ASSUMES_32.to_owned()));
        }
    }
    for call in code.words(id, LaneWord::Mask).filter(|&call| is_narrowed(file, call)) {
        let name = file.name(call);
        found.push((call, format!("`{name}` gives 64 bits on gfx8 and gfx9 GPUs, and only 32 are kept here")));
    }
    found
}

pub fn ptx_on_warps(code: &LaneCode<'_>, id: FileId) -> Vec<Assumption> {
    let message = "this PTX works on 32 lanes, but `warpSize` is 64 here on gfx8 and gfx9 GPUs";
    code.facts.mentions[id].ptx.on_warps().map(|token| (token, message.to_owned())).collect()
}

/// The name in `#define WARP_SIZE 32` or `kWarpSize = 32`.
fn fixed_width(file: &SourceFile, token: usize) -> Option<usize> {
    words::number(file, token).filter(|&value| value == 32 && !matches!(file.word_before(token, 1), b"?" | b":"))?;
    words::name_given_to(file, token).filter(|&name| words::names_the_width(file.word(name)))
}

/// `threadIdx.x % 32` and its kin, or a shuffle loop from 16, in a function whose lanes work together.
fn counts_32_lanes(code: &LaneCode<'_>, id: FileId, token: usize) -> bool {
    let file = &code.graph[id];
    let Some(body) = file.function_around(token).and_then(|function| function.body.as_ref()) else { return false };
    if words::splits_thread_index(file, token, 32) {
        let reads_the_size =
            within(&code.facts[id].lane_words, body, |&(t, _)| t).iter().any(|(_, word)| *word == LaneWord::Size);
        return reads_the_size || !code.operations(id, body).is_empty();
    }
    words::number(file, token) == Some(16)
        && file.word_before(token, 1) == b"="
        && words::is_in_loop_head(file, token)
        && !code.operations(id, &(token..body.end.min(token + REACH / 2))).is_empty()
}

/// Whether the mask of lanes that `call` gives goes into 32 bits.
fn is_narrowed(file: &SourceFile, call: usize) -> bool {
    let before = |distance| file.word_before(call, distance);
    match before(1) {
        b"(" => matches!(before(2), b"__popc" | b"__ffs" | b"__clz" | b"__brev"),
        b"=" => !matches!(before(3), b"auto" | b"long" | b"uint64_t" | b"int64_t" | b"size_t"),
        b"return" => file
            .function_before(call)
            .is_some_and(|f| matches!(file.word_before(f.name, 1), b"unsigned" | b"int" | b"uint32_t")),
        _ => false,
    }
}

/// Finds the CUDA code that does not follow the width which a project's branch for HIP has chosen. Nobody asked for
/// native warps there, so a function is suspect unless it shows that it follows.
pub struct Followers<'a> {
    wide: FxHashSet<&'a [u8]>,
    narrow: FxHashSet<&'a [u8]>,
    /// The functions that lead to an operation of the whole warp.
    callees: FxHashSet<&'a [u8]>,
}

impl<'a> Followers<'a> {
    pub fn new(code: &LaneCode<'a>, widths: &FxHashSet<&'a [u8]>, is_compiled: impl Fn(FileId, usize) -> bool) -> Self {
        let graph = code.graph;
        let mut narrow = FxHashSet::default();
        for (id, file) in graph.files() {
            let is_shared = |&&token: &&usize| is_compiled(id, token) && file.function_around(token).is_none();
            let numbers = code.facts[id].lane_numbers.iter().filter(is_shared);
            narrow.extend(numbers.filter_map(|&token| fixed_width(file, token)).map(|name| file.word(name)));
        }
        let mut followers = Self { wide: widths.clone(), narrow: &narrow - widths, callees: FxHashSet::default() };
        followers.wide.insert(b"warpSize");
        for _ in 0..DEFINITIONS {
            followers.wide.extend(macros_leading_to(graph, |id, define| {
                define.tokens.clone().skip(1).any(|token| followers.wide.contains(graph[id].word(token)))
            }));
            for (id, file) in graph.files() {
                let assigned = uses(file, &followers.wide).into_iter().filter_map(|token| assigned_name(file, token));
                followers.wide.extend(assigned);
                let callers = followers.callers(code, id, |token| is_compiled(id, token));
                followers.callees.extend(callers);
            }
        }
        followers
    }

    /// The device functions that reach the whole warp. One whose width is a parameter with a default of 32 does not count.
    fn callers(&self, code: &LaneCode<'a>, id: FileId, is_compiled: impl Fn(usize) -> bool) -> Vec<&'a [u8]> {
        let file = &code.graph[id];
        let mut calls = uses(file, &self.callees);
        calls.extend(code.operations(id, &(0..file.tokens.len())));
        let mut names = Vec::new();
        for function in
            calls.into_iter().filter(|&token| is_compiled(token)).filter_map(|token| file.function_around(token))
        {
            if !function.is_kernel(file) && !function.has_specifier(file, |word| self.narrow.contains(word)) {
                names.push(file.word(function.name));
            }
        }
        names
    }

    /// The first place in each function that may be wrong.
    pub fn strays(&self, code: &LaneCode<'a>, id: FileId, is_compiled: impl Fn(usize) -> bool) -> Vec<Assumption> {
        let file = &code.graph[id];
        let [wide, narrow, calls] = [&self.wide, &self.narrow, &self.callees].map(|names| uses(file, names));
        let mut idioms = idioms(code, id);
        idioms.retain(|&(token, _)| is_compiled(token));
        idioms.sort();
        let mut found = Vec::new();
        for function in file.functions() {
            let Some(body) = &function.body else { continue };
            let first = |tokens: &[usize]| within(tokens, body, |&t| t).iter().copied().find(|&t| is_compiled(t));
            let operation = first(code.operations(id, body));
            if operation.or(first(&calls)).is_none() {
                continue;
            }
            let whole = function.specifiers.start..body.end;
            let follows = !within(&wide, &whole, |&token| token).is_empty();
            let mut numbers = within(&code.facts[id].lane_numbers, body, |&token| token).iter().copied();
            let splits = numbers.find(|&token| words::splits_thread_index(file, token, 32) && is_compiled(token));
            if let Some(idiom) = within(&idioms, body, |(token, _)| *token).first() {
                found.push(idiom.clone());
            } else if let Some(token) = splits.or(first(&narrow).filter(|_| !follows)) {
                found.push((token, ASSUMES_32.to_owned()));
            } else if let Some(token) = operation.filter(|&token| !follows && !code.is_for_hip(id, token)) {
                let name = file.name(token);
                found.push((
                    token,
                    format!("`{name}` spans 64 lanes on gfx8 and gfx9 GPUs, and nothing here asks for the width"),
                ));
            }
        }
        found
    }
}

/// The constant outside functions whose initialiser holds `token`.
fn assigned_name(file: &SourceFile, token: usize) -> Option<&[u8]> {
    let statement = (1..token).rev().take(16).take_while(|&t| !matches!(file.word(t), b";" | b"{" | b"}"));
    let equals = statement.into_iter().find(|&t| file.word(t) == b"=" && file.is_identifier(t.wrapping_sub(1)))?;
    file.function_around(token).is_none().then(|| file.word(equals - 1))
}
