//! Keeps a source and the host files beside it in the same branches of the headers that they share.
//!
//! A host compiler builds the project as one for CUDA. So a header must not take the project's own branch for HIP here,
//! and then neither may the source that includes it. The macros are respelt, in the same length, before translation.

use crate::sources::graph::{FileId, IncludeGraph};
use crate::unit::macro_uses::uses;
use crate::unit::platform::{AMD_MACROS, HIP_COMPILER_MACROS, HIP_DEVICE_MACROS, ROCM_SWITCH};
use crate::vocabulary::Define;

/// Stands for `CUresult`, which the command line then defines as host files have it.
pub const DRIVER_STATUS: &str = "KWresult";

/// Returns whether any file has changed.
pub fn hide(graph: &mut IncludeGraph, source: FileId, defines: &[Define]) -> bool {
    let is_given = |name: &[u8]| defines.iter().any(|define| define.name().as_bytes() == name);
    let of_hip = [&AMD_MACROS[..], &HIP_COMPILER_MACROS, &HIP_DEVICE_MACROS].concat().into_iter().collect();
    let a_header_asks = graph.files().any(|(id, file)| id != source && !uses(file, &of_hip).is_empty());
    let mut hidden = if a_header_asks { of_hip } else { [ROCM_SWITCH].into_iter().collect() };
    // With one of these, the whole project is being built for its own port.
    if AMD_MACROS.into_iter().any(is_given) {
        hidden.clear();
    }
    hidden.insert(b"CUresult");
    let (mut has_changed, count) = (false, graph.files().len());
    for id in 0..count {
        let (file, tokens) = (&graph[id], uses(&graph[id], &hidden));
        if tokens.is_empty() {
            continue;
        }
        let mut text = file.text.clone();
        for token in tokens {
            let start = file.tokens[token].range().start;
            text[start..start + 2].copy_from_slice(&DRIVER_STATUS.as_bytes()[..2]);
        }
        graph.replace(id, text);
        has_changed = true;
    }
    has_changed
}
