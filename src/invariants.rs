//! Properties that hold for any input. Seeded tests check them here, and `fuzz/` does without end.

use std::path::{Path, PathBuf};

use crate::binary::fit::Device;
use crate::binary::summary::Summary;
use crate::binary::{self, Depth};
use crate::host::owned_tree::Content;
use crate::ptx;
use crate::sources::condition;
use crate::sources::file::SourceFile;
use crate::sources::graph::{IncludeGraph, SearchPath};
use crate::sources::lexer::{Kind, Lexer, Token};
use crate::sources::macros::{Definition, Macros};
use crate::sources::segments::Role;
use crate::toolchain::signatures;
use crate::translate::layout::Layout;
use crate::translate::{self};

/// The tokens cover the input exactly, in order, and the lexer's short cuts find the same ones.
pub fn lexer_round_trips(bytes: &[u8]) {
    let tokens: Vec<_> = Lexer::new(bytes).map(|token| &bytes[token.range()]).collect();
    assert!(tokens.iter().all(|token| !token.is_empty()));
    assert_eq!(tokens.concat(), bytes);
    let (mut lexer, is_no_space) = (Lexer::new(bytes), |token: &Token| token.kind != Kind::Space);
    assert!(
        std::iter::from_fn(|| lexer.next_after_spaces()).filter(is_no_space).eq(Lexer::new(bytes).filter(is_no_space))
    );
}

/// Under the input's `#define`s, each other segment that has a value as a condition has the opposite when negated.
pub fn conditions_negate(bytes: &[u8]) {
    let file = SourceFile::parse(PathBuf::new(), bytes.to_vec());
    let negation = SourceFile::parse(PathBuf::new(), b"!()".to_vec());
    let mut macros = Macros::default();
    for segment in &file.segments {
        if segment.role == Role::Define {
            macros.define(file.macro_name(segment), Definition::Directive(&file, segment));
        } else if let Some(pieces) = macros.expand(&file, segment.tokens.clone(), &[])
            && let Some(value) = condition::evaluate(&pieces, &|_| true)
        {
            let around: Vec<_> = crate::sources::macros::pieces(&negation, 0..3).collect();
            // Wrapping can pass the nesting limit, and then there is no value.
            assert_ne!(condition::evaluate(&[&around[..2], &pieces, &around[2..]].concat(), &|_| true), Some(value));
        }
    }
}

/// The translation of one file in an otherwise empty tree; `None` if it is refused.
fn translated(name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    let root = Path::new("/nonexistent");
    let mut graph = IncludeGraph::default();
    let unit = graph.insert(SourceFile::parse(root.join(name), bytes.to_vec()));
    // An absolute include would bring in the machine's own files.
    graph[unit].references.iter().all(|reference| reference.name.path.is_relative()).then_some(())?;
    graph.link(&SearchPath::default(), &[]).ok()?;
    let layout = Layout::without_collisions(root, &graph);
    let request = translate::TranslationInput {
        graph: &graph,
        layout: &layout,
        units: &[unit],
        defines: &[],
        standard: Default::default(),
        archs: &[],
        cuda_arch: None,
        warp: None,
        hip_version: None,
        has_wide_warps: true,
        torch: None,
    };
    match translate::translate(&request).ok()?.files.swap_remove(unit).content {
        Content::Bytes(text) => Some(text),
        _ => None,
    }
}

/// A translation keeps every line, and translating it again changes nothing.
pub fn translation_is_final(bytes: &[u8]) {
    let Some(once) = translated("unit.cu", bytes) else { return };
    let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    let source = SourceFile::parse(PathBuf::new(), bytes.to_vec()).text;
    let prologue = memchr::memmem::find(&once, b"\n#line 1").filter(|_| lines(&once) != lines(&source));
    assert_eq!(lines(&once), lines(&source) + prologue.map_or(0, |end| lines(&once[..end]) + 2));
    if let Some(twice) = translated("unit.hip", &once) {
        assert!(twice == once, "{}\nbecame\n{}", once.escape_ascii(), twice.escape_ascii());
    }
}

/// PTX is refused, or becomes one line of C++ in which brackets pair up and none of the input can start a string, a
/// comment or a directive.
pub fn ptx_is_translated_or_refused(bytes: &[u8]) {
    let Ok(steps) = ptx::translate(&String::from_utf8_lossy(bytes), 4, &mut ptx::Registers::default()) else { return };
    let code = steps.code;
    assert!(code.is_ascii() && !code.contains(['\n', '\r', '"', '\'', '#', '\\', '{', '}']), "{code}");
    assert!(!code.contains("//") && !code.contains("/*"), "{code}");
    assert_eq!(code.matches(['(', '[']).count(), code.matches([')', ']']).count(), "{code}");
}

/// A binary is read or refused. Reading all of it finds whatever its headers list, and only names that can be printed.
pub fn binaries_are_read_or_refused(bytes: &[u8]) {
    let Ok((format, members)) = binary::read(bytes, None, Depth::Everything) else { return };
    let (same_format, listed) = binary::read(bytes, None, Depth::Architectures).expect("less is read");
    let (all, listed) = (Summary::of(&members), Summary::of(&listed));
    assert_eq!(format, same_format);
    assert!(listed.images.iter().all(|(image, _)| all.images.iter().any(|(other, _)| image == other)));
    assert!(all.kernels.iter().chain(&all.archs).all(|name| !name.contains(char::is_control)));
    for device in ["sm_86", "gfx90a:xnack-"].into_iter().filter_map(Device::gpu) {
        assert!(all.images.iter().all(|(image, _)| !device.fit(image).1.is_empty()));
    }
}

/// Any symbol has a name to show, of a bounded length.
pub fn symbols_have_names(bytes: &[u8]) {
    let symbol = format!("_Z{}", String::from_utf8_lossy(bytes));
    assert!(binary::symbol::demangled(&symbol).len() <= binary::symbol::NAME_LIMIT.max(symbol.len()));
}

/// Each failure in a log is reported once, at one of its lines.
pub fn logs_are_diagnosed(bytes: &[u8]) {
    let log = String::from_utf8_lossy(bytes);
    let found = signatures::diagnose(&log);
    for (index, failure) in found.iter().enumerate() {
        assert!(failure.line.is_some_and(|line| (1..=log.lines().count()).contains(&(line as usize))));
        assert!(found[..index].iter().all(|earlier| earlier.code != failure.code));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Fragments of CUDA, so that random text reaches the rules and not only the lexer.
    const FRAGMENTS: &str = "cudaMalloc|cudaError_t|cudaError|cuda|cub|::|thrust|__CUDA_ARCH__|__CUDACC__|__HIPCC__|CUDA_VERSION|defined|\
        \n#if |\n#ifdef |\n#elif |\n#else\n|\n#endif\n|\n#define |\n#include |<cuda_fp16.h>|\"a_cuda.h\"|__has_include|\
        __global__|__device__|__shfl_sync|atomicAdd|asm|\"mov.b32\"|struct|using|typedef|case|return|operator|int|x|A|\
        warpSize|WARP_SIZE|__ballot_sync|threadIdx|.|%|&|64|31|for|__launch_bounds__|float4|\
        <<<|>>>|<|>|(|)|{|}|;|:|,|=|#|##|&&|!|-|/|?|32|800|0|\"|'|R\"(|)\"|//|/*|*/|\\\n|\\|\r\n|\n| | | ";

    fn cuda_like() -> impl Strategy<Value = Vec<u8>> {
        let fragment = prop::sample::select(FRAGMENTS.split('|').collect::<Vec<_>>());
        prop::collection::vec((fragment, any::<bool>()), 0..60).prop_map(|words| {
            words
                .into_iter()
                .flat_map(|(word, spaced)| [word, if spaced { " " } else { "" }])
                .collect::<String>()
                .into_bytes()
        })
    }

    fn any_text() -> impl Strategy<Value = Vec<u8>> {
        prop_oneof![1 => prop::collection::vec(any::<u8>(), 0..200), 3 => cuda_like()]
    }

    fn log_like() -> impl Strategy<Value = String> {
        let fragments =
            ["Killed", "no kernel", " image is available", "\n", "\r", "  ", "\x1b[1m", "‘", "│", "[1/2] a -", "x"];
        prop::collection::vec(prop::sample::select(fragments.to_vec()), 0..30).prop_map(|parts| parts.concat())
    }

    /// Whole instructions with a few words changed, since random words hardly ever make one.
    fn ptx_like() -> impl Strategy<Value = String> {
        const TEXT: &str = "{ .reg .pred p , q<2> ; .reg .b32 t ; L%= : setp.lt.s32 p | q0 , %1 , ( 3 + 0x1f ) * 2 ; \
            @ ! p ld.v2.u32 { %0 , t } , [ %2 + -8 ] ; add.cc.u32 _ , t , %%laneid ; mul.f32 %0 , %1 , 1.5e+3 ; @ p bra L%= ; }";
        let words: Vec<_> = TEXT.split_whitespace().collect();
        let other =
            prop::sample::select([&words[..], &["", "/", "*", "//", "\"", "\n", "é", "0f", "%9", "<", "#"]].concat());
        prop::collection::vec((0..words.len(), other), 0..4).prop_map(move |changes| {
            let mut words = words.clone();
            changes.into_iter().for_each(|(at, other)| words[at] = other);
            words.join(" ")
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_lexer_round_trips_any_bytes(bytes in any_text()) {
            lexer_round_trips(&bytes);
        }

        #[test]
        fn any_ptx_is_translated_or_refused(text in ptx_like()) {
            ptx_is_translated_or_refused(text.as_bytes());
        }

        #[test]
        fn any_log_is_diagnosed(log in log_like()) {
            logs_are_diagnosed(log.as_bytes());
        }

        #[test]
        fn any_condition_negates(bytes in any_text()) {
            conditions_negate(&bytes);
        }

        #[test]
        fn translating_twice_changes_nothing(bytes in any_text()) {
            translation_is_final(&bytes);
        }
    }
}
