//! Code that assumes 32 lanes. It compiles for a GPU with 64, and computes something else.

use crate::diagnostic::Diagnostic;
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;

/// With this macro, the compatibility headers make each 32 lanes a warp of their own.
pub const WARPS_OF_32: &str = "KERNELWRIGHT_WARPS_OF_32";
const CURE: &str = "use `warpSize`, or pass -DKERNELWRIGHT_WARPS_OF_32 to keep shuffles and votes within each 32 lanes";

const MASK_CURE: &str = "use `unsigned long long` with __popcll and __ffsll, or pass -DKERNELWRIGHT_WARPS_OF_32";

/// Whether a token may be 32, 31, 16 or 5.
pub fn is_lane_count(word: &[u8]) -> bool {
    matches!(word, [b'3', b'1' | b'2', ..] | [b'1', b'6', ..] | [b'5', ..] | [b'0', b'x', b'1' | b'2', ..])
}

pub fn gives_lane_mask(word: &[u8]) -> bool {
    matches!(word, b"__ballot_sync" | b"__ballot" | b"__activemask" | b"__match_any_sync")
}

/// `hints` are the tokens that pass either test above.
pub fn find(file: &SourceFile, hints: &[usize], is_compiled: impl Fn(usize) -> bool) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for &token in hints {
        let problem = if gives_lane_mask(file.word(token)) {
            narrowed_mask(file, token).map(|problem| (problem, MASK_CURE))
        } else {
            constant(file, token).or_else(|| lane_arithmetic(file, token)).map(|problem| (problem, CURE))
        };
        if let Some((message, cure)) = problem.filter(|_| is_compiled(token)) {
            found.push(file.locate(Diagnostic::warning("warp-size", message).hint(cure), token));
        }
    }
    found.dedup_by_key(|diagnostic| diagnostic.line);
    found
}

fn number(file: &SourceFile, token: usize) -> Option<u32> {
    let text = std::str::from_utf8(file.word(token)).ok()?.trim_end_matches(['u', 'U', 'l', 'L']);
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}

/// `#define WARP_SIZE 32` or `kWarpSize = 32`.
fn constant(file: &SourceFile, token: usize) -> Option<String> {
    number(file, token).filter(|&value| value == 32)?;
    let name = (0..token).rev().take(3).find(|&t| !matches!(file.word(t), b"=" | b"(" | b"{"))?;
    let is_set = file.word_before(name, 1) == b"define"
        || (matches!(file.word(name + 1), b"=" | b"{")
            && matches!(file.word(token + 1), b";" | b"," | b"}" | b">" | b")"));
    let words = file.name(name).to_ascii_lowercase().replace('_', "");
    let means_lanes = [
        "warpsize",
        "warpwidth",
        "warpsz",
        "warplanes",
        "warpthreads",
        "threadsperwarp",
        "lanesperwarp",
        "wavesize",
        "numlanes",
    ];
    let is_warp_size =
        matches!(words.as_str(), "warp" | "kwarp") || means_lanes.iter().any(|meaning| words.contains(meaning));
    (is_set && is_warp_size)
        .then(|| format!("`{}` is fixed at 32, but gfx8 and gfx9 GPUs have 64 lanes", file.name(name)))
}

/// `threadIdx.x % 32` and its kin, or a shuffle loop from 16, in a function whose lanes work together.
fn lane_arithmetic(file: &SourceFile, token: usize) -> Option<String> {
    let before = |distance| file.word_before(token, distance);
    let is_thread_index = |distance: usize| {
        before(distance + 2) == b"threadIdx"
            || matches!(before(distance), b"tid" | b"tx" | b"thread_id" | b"threadId" | b"tidx")
    };
    let is_idiom = match (before(1), number(file, token)?) {
        (b"%" | b"/", 32) | (b"&", 31) => is_thread_index(2),
        (b">", 5) => before(2) == b">" && is_thread_index(3),
        (b"=", 16) => before(4) == b"(" && before(5) == b"for",
        _ => false,
    };
    if !is_idiom || file.segments[file.segment_of(token)].role != Role::Code {
        return None;
    }
    let body = file.function_before(token)?.body.clone()?;
    let scope = if before(1) == b"=" { token..body.end.min(token + 64) } else { body };
    let spans_the_warp = |call: usize| match file.word(call) {
        b"__ballot_sync" | b"__any_sync" | b"__all_sync" | b"__activemask" | b"warpSize" => before(1) != b"=",
        word => word.starts_with(b"__shfl") && !has_width(file, call),
    };
    scope
        .into_iter()
        .any(spans_the_warp)
        .then(|| "this assumes a warp of 32 lanes, but gfx8 and gfx9 GPUs have 64".to_owned())
}

/// Whether the shuffle at `call` has its last, optional argument.
fn has_width(file: &SourceFile, call: usize) -> bool {
    let end = file.closing_parenthesis(call + 1, file.tokens.len().min(call + 256)).unwrap_or(call);
    let mut depth = 0;
    let commas = (call + 1..end).filter(|&token| {
        depth += i32::from(file.word(token) == b"(") - i32::from(file.word(token) == b")");
        depth == 1 && file.word(token) == b","
    });
    commas.count() >= 2 + usize::from(file.word(call).ends_with(b"_sync"))
}

/// A mask of lanes that goes into 32 bits.
fn narrowed_mask(file: &SourceFile, call: usize) -> Option<String> {
    let before = |distance| file.word_before(call, distance);
    let is_narrowed = match before(1) {
        b"(" => matches!(before(2), b"__popc" | b"__ffs" | b"__clz" | b"__brev"),
        b"=" => !matches!(before(3), b"auto" | b"long" | b"uint64_t" | b"int64_t" | b"size_t"),
        b"return" => file
            .function_before(call)
            .is_some_and(|f| matches!(file.word_before(f.name, 1), b"unsigned" | b"int" | b"uint32_t")),
        _ => false,
    };
    is_narrowed.then(|| format!("`{}` gives 64 bits on gfx8 and gfx9 GPUs, and only 32 are kept here", file.name(call)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(text: &str) -> usize {
        let file = SourceFile::from_text(text);
        let is_hint = |&token: &usize| is_lane_count(file.word(token)) || gives_lane_mask(file.word(token));
        find(&file, &(0..file.tokens.len()).filter(is_hint).collect::<Vec<_>>(), |_| true).len()
    }

    #[test]
    fn reports_assumptions_that_change_results() {
        for text in [
            "#define WARP_SIZE (32)",
            "constexpr int kThreadsPerWarp = 32u;",
            "void f() { int lane = threadIdx.x & 0x1f; v = __shfl_sync(m, v, 0); }",
            "void f() { for (int d = 16; d; d /= 2) v += __shfl_down_sync(m, v, d); }",
            "void f() { unsigned votes = __ballot_sync(m, p); }",
            "int f() { return __popc(__activemask()); }",
        ] {
            assert_eq!(count(text), 1, "{text}");
        }
    }

    #[test]
    fn leaves_width_neutral_code_alone() {
        for text in [
            "#define TILE 32\n#define MAX_WARPS 32",
            "void f() { int column = threadIdx.x % 32; }",
            "void f() { for (int d = 16; d; d /= 2) v += __shfl_down_sync(m, v, d, 32); }",
            "void f() { auto votes = __ballot_sync(m, p); if (warpSize == 32) g(); }",
        ] {
            assert_eq!(count(text), 0, "{text}");
        }
    }
}
