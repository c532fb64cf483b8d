//! What a translation gives back, and how its files are known again.

use crate::host::owned_tree::Output;
use crate::sources::graph::FileId;
use crate::sources::lexer::BYTE_ORDER_MARK;
use crate::unit::survey::Finding;
use crate::vocabulary::WarpModel;

#[derive(Debug)]
pub struct Translation {
    /// The mirror's sources: one for each file of the graph, in order, then the generated ones.
    pub files: Vec<Output>,
    pub findings: Vec<Finding>,
    /// Those of its units: one, unless only some of them need native warps.
    pub warp_models: Vec<WarpModel>,
    /// The units that may multiply on matrix cores.
    pub multiplying_units: Vec<FileId>,
}

pub const FIRST_LINE: &str = "// Translated to HIP by kernelwright. Edit the CUDA source, not this file.";

/// Whether a file is the result of an earlier translation, whose code is final.
pub fn is_translated(text: &[u8]) -> bool {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).starts_with(FIRST_LINE.as_bytes())
}
