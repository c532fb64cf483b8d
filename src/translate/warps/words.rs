//! The words of CUDA and HIP whose meaning depends on the width of a warp.

use crate::sources::file::SourceFile;

/// How far a call's arguments, or a loop's first statement, are followed, in tokens.
pub const REACH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneWord {
    /// The width, in device code.
    Size,
    /// The width, as the host asks for it.
    Query,
    Shuffle,
    /// Gives a set of lanes.
    Mask,
    /// Any other operation of the whole warp.
    Collective,
    /// AMD's own, which means a wavefront under either model.
    Wavefront,
}

impl LaneWord {
    #[inline]
    pub fn at(file: &SourceFile, token: usize, word: &[u8]) -> Option<Self> {
        let is_called = || file.word(token + 1) == b"(";
        Some(match word {
            b"warpSize" if matches!(file.word_before(token, 1), b"." | b"->") => Self::Query,
            b"warpSize" | b"CUB_PTX_WARP_THREADS" => Self::Size,
            b"cudaDevAttrWarpSize" | b"CU_DEVICE_ATTRIBUTE_WARP_SIZE" | b"hipDeviceAttributeWarpSize" => Self::Query,
            b"coalesced_threads" => Self::Collective,
            b"WarpReduce" | b"WarpScan" if file.word_before(token, 2).ends_with(b"cub") => Self::Collective,
            b"HIPCUB_DEVICE_WARP_THREADS" | b"HIPCUB_HOST_WARP_THREADS" | b"HIPCUB_WARP_THREADS" => Self::Wavefront,
            b"ROCPRIM_WAVEFRONT_SIZE" | b"rocwmma" => Self::Wavefront,
            b"rocprim" if is_about_lanes(file.word(token + 2)) => Self::Wavefront,
            [b'_', b'_', name @ ..] => match name {
                b"ballot_sync" | b"ballot" | b"activemask" | b"match_any_sync" => Self::Mask,
                b"any_sync" | b"all_sync" | b"uni_sync" | b"match_all_sync" => Self::Collective,
                b"any" | b"all" if is_called() => Self::Collective,
                [b'r', b'e', b'd', b'u', b'c', b'e', b'_', .., b's', b'y', b'n', b'c'] => Self::Collective,
                [b's', b'h', b'f', b'l', ..] => Self::Shuffle,
                _ if is_amds(name) => Self::Wavefront,
                _ => return None,
            },
            _ => return None,
        })
    }

    pub fn is_operation(self) -> bool {
        matches!(self, Self::Shuffle | Self::Mask | Self::Collective)
    }
}

fn is_about_lanes(name: &[u8]) -> bool {
    [b"warp_".as_slice(), b"lane_", b"ballot", b"device_warp", b"host_warp"].iter().any(|start| name.starts_with(start))
}

/// `name` is without its two underscores.
fn is_amds(name: &[u8]) -> bool {
    const BUILTINS: [&[u8]; 13] = [
        b"ballot",
        b"ds_bpermute",
        b"ds_permute",
        b"mbcnt",
        b"mfma",
        b"mov_dpp",
        b"permlane",
        b"read_exec",
        b"readfirstlane",
        b"readlane",
        b"update_dpp",
        b"wavefrontsize",
        b"writelane",
    ];
    match name.strip_prefix(b"builtin_amdgcn_") {
        Some(builtin) => BUILTINS.iter().any(|start| builtin.starts_with(start)),
        None => {
            matches!(name, b"lane_id" | b"ballot64" | b"lanemask_lt" | b"lanemask_gt" | b"lanemask_eq")
                || name.starts_with(b"AMDGCN_WAVEFRONT_SIZE")
                || name.starts_with(b"ockl_wf")
                || name.starts_with(b"hip_ds_")
                || name.starts_with(b"hip_move_dpp")
        }
    }
}

/// Whether a number may be a width, half of one, one less, its logarithm, or a mask of 64 lanes.
pub fn may_count_lanes(number: &[u8]) -> bool {
    match number {
        [b'3', b'1' | b'2', ..] | [b'1', b'6', ..] | [b'5' | b'6', ..] => true,
        [b'0', b'x' | b'X', digits @ ..] => matches!(digits, [b'1'..=b'4', ..]) || digits.len() >= 16,
        _ => false,
    }
}

pub fn number(file: &SourceFile, token: usize) -> Option<u64> {
    let text = std::str::from_utf8(file.word(token)).ok()?.trim_end_matches(['u', 'U', 'l', 'L']);
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    hex.map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

/// Whether a name such as `WARP_SIZE` or `kThreadsPerWarp` says that it is the width.
pub fn names_the_width(name: &[u8]) -> bool {
    const ENDINGS: [&str; 12] = [
        "warpsize",
        "warpwidth",
        "warpsz",
        "warplanes",
        "warpthreads",
        "threadsperwarp",
        "lanesperwarp",
        "wavesize",
        "wavewidth",
        "wavefrontsize",
        "wavefrontwidth",
        "numlanes",
    ];
    let letters = String::from_utf8_lossy(name).to_ascii_lowercase().replace('_', "");
    let is_alone = matches!(letters.trim_start_matches('k'), "warp" | "wave" | "wavefront");
    !letters.contains("max") && (is_alone || ENDINGS.iter().any(|ending| letters.ends_with(ending)))
}

/// The name that the number at `token` is the whole value of, or one arm of: a macro, a variable or a function.
pub fn name_given_to(file: &SourceFile, token: usize) -> Option<usize> {
    let segment = &file.segments[file.segment_of(token)].tokens;
    let is_last = token + 1 == segment.end || matches!(file.word(token + 1), b";" | b"," | b")" | b"}" | b">" | b":");
    let start = (segment.start..token).rev().find(|&t| !matches!(file.word(t), b"(" | b"{")).filter(|_| is_last)?;
    let is_arm = matches!(file.word(start), b"?" | b":");
    for before in (segment.start..=start).rev().take(if is_arm { 32 } else { 1 }) {
        match file.word(before) {
            b";" => break,
            b"return" => return file.function_around(token).map(|function| function.name),
            b"=" if file.is_identifier(before.wrapping_sub(1)) => return Some(before - 1),
            _ if file.word_before(before, 1) == b"define" || file.word(before + 1) == b"{" && !is_arm => {
                return file.is_identifier(before).then_some(before);
            }
            _ => {}
        }
    }
    None
}

/// Whether the number at `token` splits a thread's index into warps of `width`, as in `threadIdx.x % 32`.
pub fn splits_thread_index(file: &SourceFile, token: usize, width: u64) -> bool {
    let before = |distance| file.word_before(token, distance);
    match (before(1), number(file, token)) {
        (b"%" | b"/", Some(value)) if value == width => is_thread_index(file, token, 2),
        (b"&", Some(value)) if value == width - 1 => is_thread_index(file, token, 2),
        (b">", Some(value)) if value == u64::from(width.ilog2()) => {
            before(2) == b">" && is_thread_index(file, token, 3)
        }
        _ => false,
    }
}

/// Whether the operand that ends `distance` before `token` looks like a thread's index.
pub fn is_thread_index(file: &SourceFile, token: usize, distance: usize) -> bool {
    let last = file.word_before(token, distance).to_ascii_lowercase();
    file.word_before(token, distance + 2) == b"threadIdx"
        || file.word_before(token, distance + 3) == b"threadIdx" && last == b")"
        || matches!(last.as_slice(), b"tid" | b"tx" | b"t" | b"thread_id" | b"threadid" | b"tidx" | b"thread")
}

/// Whether `token` is in the parentheses of a `for`.
pub fn is_in_loop_head(file: &SourceFile, token: usize) -> bool {
    let keyword = (0..token).rev().take(32).find(|&t| file.word(t) == b"for");
    keyword.and_then(|keyword| file.closing_parenthesis(keyword + 1, token + REACH)).is_some_and(|end| token < end)
}

/// The first token of each argument of the call at `name`.
pub fn arguments(file: &SourceFile, name: usize) -> Vec<usize> {
    let end = file.closing_parenthesis(name + 1, file.tokens.len().min(name + 2 * REACH)).unwrap_or(name);
    let (mut starts, mut depth) = (Vec::new(), 0);
    for token in name + 1..end {
        let word = file.word(token);
        depth += i32::from(matches!(word, b"(" | b"[" | b"{")) - i32::from(matches!(word, b")" | b"]" | b"}"));
        if token == name + 1 || (depth == 1 && word == b",") {
            starts.push(token + 1);
        }
    }
    starts
}

/// Whether the operation at `token` reaches the whole warp, rather than a number of lanes that it states.
pub fn spans_the_warp(file: &SourceFile, token: usize, word: LaneWord) -> bool {
    match word {
        LaneWord::Shuffle => arguments(file, token).len() < 3 + usize::from(file.word(token).ends_with(b"_sync")),
        // CUB's classes take the width after the type.
        LaneWord::Collective if file.word(token + 1) == b"<" => {
            (token..token + REACH).map(|t| file.word(t)).find(|word| matches!(*word, b"," | b">")) != Some(b",")
        }
        word => word.is_operation(),
    }
}

/// A token, its new name, and the part that declares that.
pub type Rename = (usize, &'static str, &'static str);
