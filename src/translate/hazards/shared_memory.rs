//! A block that asks for more shared memory than the GPU has. NVIDIA's give up to 227 KiB to a kernel that opts in.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::constants::{Constants, split};
use super::control_flow::says;
use super::tree::{Place, Tree};
use crate::diagnostic::Diagnostic;
use crate::sources::file::SourceFile;
use crate::sources::macros::Piece;
use crate::sources::segments::Role;

const USUAL_LIMIT: u64 = 64 << 10;
/// The architectures that have another amount for a block's static and dynamic shared memory together.
const LIMITS: [(&str, u64); 2] = [("gfx950", 160 << 10), ("gfx1250", 320 << 10)];
/// How far a statement is followed each way, in tokens.
const REACH: usize = 512;

/// Where a size of dynamic shared memory stands, given a word that announces one.
enum Size {
    /// The argument after this word.
    Next,
    /// This argument of the function of this name.
    Argument(usize),
    Assigned,
}

impl Size {
    fn after(word: &[u8]) -> Option<Self> {
        match word {
            b"cudaFuncAttributeMaxDynamicSharedMemorySize" | b"CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES" => {
                Some(Self::Next)
            }
            b"cudaLaunchKernel" | b"cudaLaunchCooperativeKernel" => Some(Self::Argument(4)),
            b"cuLaunchKernel" | b"cuLaunchCooperativeKernel" => Some(Self::Argument(7)),
            b"dynamicSmemBytes" | b"sharedMemBytes" => Some(Self::Assigned),
            _ => None,
        }
    }
}

pub fn find<'t>(tree: &'t Tree<'t>, archs: &[String]) -> Vec<Diagnostic> {
    let limit_of = |arch: &str| {
        LIMITS.iter().find(|(name, _)| arch.split(':').next() == Some(name)).map_or(USUAL_LIMIT, |&(_, limit)| limit)
    };
    let (limit, owner) = match archs.iter().map(|arch| (limit_of(arch), arch)).min() {
        Some((limit, arch)) => (limit, format!("{arch} has")),
        None => (USUAL_LIMIT, "most AMD GPUs have".to_owned()),
    };
    let report = |place, what: String| {
        let warning = Diagnostic::warning("too-much-shared-memory", format!("{what}, and {owner} {} for a block", amount(limit)))
            .hint("use smaller tiles under `#ifdef __HIP_PLATFORM_AMD__`, or choose their size by the device's sharedMemPerBlock");
        tree.locate(warning, place)
    };
    let constants = Constants::new(tree);
    let (mut found, mut fixed_by_kernel) = (Vec::new(), FxHashMap::default());
    for (name, place, bytes) in static_sizes(tree, &constants) {
        if bytes > limit {
            found.push(report(place, format!("`{}` declares {} of shared memory", name.escape_ascii(), amount(bytes))));
        }
        // Of several kernels with one name, the smallest is the one that cannot give a false alarm.
        fixed_by_kernel.entry(name).and_modify(|least: &mut u64| *least = bytes.min(*least)).or_insert(bytes);
    }
    for place in tree.reaching(&requests(tree)) {
        let statement = constants.expand(place.0, statement_around(tree, place));
        for (at, size) in sizes_in(&statement) {
            let Some(dynamic) = constants.value(size, place) else { continue };
            let nearby =
                statement[..at].iter().rev().take_while(|piece| !piece.is(b";")).chain(statement[at..].iter().take(12));
            let fixed = nearby.into_iter().find_map(|piece| fixed_by_kernel.get(&*piece.text)).copied().unwrap_or(0);
            if dynamic > 0 && dynamic.saturating_add(fixed) > limit && !asks_for_the_limit(tree, place) {
                let more = if dynamic > limit {
                    String::new()
                } else {
                    format!(" on top of the kernel's own {}", amount(fixed))
                };
                found.push(report(place, format!("this asks for {} of dynamic shared memory{more}", amount(dynamic))));
            }
        }
    }
    found
}

fn amount(bytes: u64) -> String {
    if bytes.is_multiple_of(1024) { format!("{} KiB", bytes >> 10) } else { format!("{bytes} bytes") }
}

/// Each function that declares shared memory, with its largest declaration and the least that they take together.
fn static_sizes<'t>(tree: &'t Tree<'t>, constants: &Constants<'t>) -> Vec<(&'t [u8], Place, u64)> {
    let function = |(id, token): Place| tree.graph[id].function_around(token).map(|function| (id, function.name));
    let all =
        tree.graph.files().flat_map(|(id, _)| tree.facts[id].lenient.shared.iter().map(move |&token| (id, token)));
    let places: Vec<_> =
        all.filter(|&place| tree.segment(place).role == Role::Code && tree.is_compiled(place)).collect();
    let mut found = Vec::new();
    // Declarations in different branches of an `#if` or an `if constexpr` may exclude each other.
    let are_together = |&a: &Place, &b: &Place| {
        function(a) == function(b)
            && std::ptr::eq(tree.segment(a), tree.segment(b))
            && (a.1..b.1).all(|token| tree.word((a.0, token)) != b"else")
    };
    for places in places.chunk_by(|&a, &b| function(a) == function(b)) {
        let size =
            |&place: &Place| constants.bytes_declared(&constants.expand(place.0, statement_around(tree, place)), place);
        let total = |group: &[Place]| {
            let sizes: Vec<_> = group.iter().map(|place| (size(place), *place)).collect();
            (sizes.iter().fold(0_u64, |sum, (bytes, _)| sum.saturating_add(*bytes)), sizes.into_iter().max())
        };
        if let Some((bytes, Some((_, largest)))) = places.chunk_by(are_together).map(total).max()
            && let Some(name) = function(largest)
        {
            found.push((tree.word(name), largest, bytes));
        }
    }
    found
}

/// The places that may ask for dynamic shared memory, in order.
fn requests(tree: &Tree<'_>) -> Vec<Place> {
    let mut places = tree.cuda_names(|name| Size::after(name).is_some());
    // The members belong to these two records, so few trees need a search for them.
    let records: [(&[u8], &[u8]); 2] =
        [(b"cudaLaunchConfig_t", b"dynamicSmemBytes"), (b"cudaKernelNodeParams", b"sharedMemBytes")];
    for (record, member) in records {
        if !tree.cuda_names(|name| name == record).is_empty() {
            places.extend(tree.words_starting_with(member));
        }
    }
    places.extend(tree.launches().filter(|&(id, token)| has_a_size(&tree.graph[id], token)));
    places.sort_unstable();
    places
}

/// Whether a launch may have a third argument other than 0.
fn has_a_size(file: &SourceFile, open: usize) -> bool {
    let inside = (open..open + REACH)
        .take_while(|&token| file.word(token) != b";" && (token..token + 3).any(|t| file.word(t) != b">"));
    let mut depth = 0;
    let mut commas = inside.filter(|&token| {
        depth +=
            i32::from(matches!(file.word(token), b"(" | b"{")) - i32::from(matches!(file.word(token), b")" | b"}"));
        depth == 0 && file.word(token) == b","
    });
    commas.nth(1).is_some_and(|comma| file.word(comma + 1) != b"0")
}

/// The tokens of the statement that holds a place, without its semicolon.
fn statement_around(tree: &Tree<'_>, (id, token): Place) -> Range<usize> {
    let (file, segment) = (&tree.graph[id], &tree.segment((id, token)).tokens);
    let earlier = (segment.start..token).rev().take(REACH);
    let start = earlier.take_while(|&token| !matches!(file.word(token), b";" | b"{" | b"}")).last().unwrap_or(token);
    start..token + (token..segment.end).take(REACH).take_while(|&token| file.word(token) != b";").count()
}

/// Each expression that is a size of dynamic shared memory, with the place of what announces it.
fn sizes_in<'p, 'a>(pieces: &'p [Piece<'a>]) -> Vec<(usize, &'p [Piece<'a>])> {
    let is_run =
        |pieces: &[Piece<'_>], sign: &[u8]| pieces.len() >= 3 && pieces[..3].iter().all(|piece| piece.is(sign));
    let mut found = Vec::new();
    for (at, piece) in pieces.iter().enumerate() {
        let near = &pieces[at..pieces.len().min(at + REACH)];
        let rest = near.get(2..).unwrap_or_default();
        let size = match (Size::after(&piece.text), near.get(1).map(|next| &*next.text)) {
            (Some(Size::Next), Some(b",")) => split(rest, b",").first().copied(),
            (Some(Size::Argument(index)), Some(b"(")) => split(rest, b",").get(index).copied(),
            (Some(Size::Assigned), Some(b"=")) => split(split(rest, b";")[0], b",").first().copied(),
            _ if is_run(near, b"<") => {
                let end = (3..near.len()).find(|&end| is_run(&near[end..], b">"));
                end.and_then(|end| split(&near[3..end], b",").get(2).copied())
            }
            _ => None,
        };
        found.extend(size.map(|size| (at, size)));
    }
    found
}

/// Whether the function looks at the device's limit first, and so presumably has another way for a smaller one.
fn asks_for_the_limit(tree: &Tree<'_>, (id, token): Place) -> bool {
    const LIMITS: [&str; 3] = ["sharedmemperblock", "sharedmemoryperblock", "shared_memory_per_block"];
    let file = &tree.graph[id];
    let start = file.function_around(token).map_or(token, |function| function.name);
    (start..token).rev().take(8 * REACH).any(|token| says(file.word(token), &LIMITS))
}
