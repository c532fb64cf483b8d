//! Pragmas in places where clang takes none.

use super::tree::{Mends, Tree};
use crate::sources::file::SourceFile;
use crate::sources::macros::parts;
use crate::sources::segments::{Role, Segment};
use crate::unit::edits::Edits;

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    for (id, file) in tree.graph.files() {
        let edits = &mut mends[id].edits;
        for unroll in stray_unrolls(file) {
            edits.erase(unroll.tokens.start - 2..unroll.tokens.end);
        }
        for define in file.segments.iter().filter(|segment| segment.role == Role::Define) {
            use_the_operator(file, define, edits);
        }
    }
}

/// Turns `#define UNROLL #pragma unroll` into `#define UNROLL _Pragma("unroll")`. nvcc compiles the preprocessor's
/// output, where the expansion is a directive like any other. In a macro with parameters, `#` means something else.
fn use_the_operator(file: &SourceFile, define: &Segment, edits: &mut Edits<'_>) {
    let hash = define.tokens.start + 1;
    let is_pragma = hash + 2 < define.tokens.end && file.word(hash) == b"#" && file.word(hash + 1) == b"pragma";
    if !is_pragma || parts(file, define).0.is_some() {
        return;
    }
    let mut operator = b"_Pragma(\"".to_vec();
    for byte in file.spell(hash + 2..define.tokens.end) {
        if matches!(byte, b'"' | b'\\') {
            operator.push(b'\\');
        }
        operator.push(byte);
    }
    operator.extend(b"\")");
    edits.replace_all(hash..define.tokens.end, operator);
}

/// The `#pragma unroll`s that plainly stand before no loop. An unknown word may be a macro for one.
fn stray_unrolls(file: &SourceFile) -> impl Iterator<Item = &Segment> {
    const NO_LOOP: [&[u8]; 12] = [
        b"{",
        b"}",
        b"if",
        b"switch",
        b"return",
        b"const",
        b"constexpr",
        b"auto",
        b"int",
        b"unsigned",
        b"float",
        b"double",
    ];
    let is_stray = |pair: &&[Segment]| {
        let is_unroll = pair[0].role == Role::Pragma && file.macro_name(&pair[0]) == b"unroll";
        is_unroll && pair[1].role == Role::Code && NO_LOOP.contains(&file.word(pair[1].tokens.start))
    };
    file.segments.windows(2).filter(is_stray).map(|pair| &pair[0])
}
