//! What a translation is given.

use super::layout::Layout;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::unit::pass::{Standard, USUAL_HIP};
use crate::unit::survey::Scope;
use crate::vendor::torch::Hipify;
use crate::vocabulary::{Define, Version, WarpModel};

/// What to translate, and for which HIP.
#[derive(Debug)]
pub struct TranslationInput<'a> {
    pub graph: &'a IncludeGraph,
    pub layout: &'a Layout,
    /// The files that are compiled on their own.
    pub units: &'a [FileId],
    pub defines: &'a [Define],
    pub standard: Standard,
    /// The value of `__CUDA_ARCH__`, instead of the one that would be chosen.
    pub cuda_arch: Option<u32>,
    /// `None` lets the code decide.
    pub warp: Option<WarpModel>,
    /// `None` if no compiler is at hand.
    pub hip_version: Option<Version>,
    /// The targets, such as `gfx942`. Offline translation has none.
    pub archs: &'a [String],
    /// Whether any target has 64 lanes.
    pub has_wide_warps: bool,
    /// Also renames torch's own headers and names, for a ROCm torch that this hipify made.
    pub torch: Option<Hipify>,
}

impl TranslationInput<'_> {
    pub(super) fn scope(&self) -> Scope<'_> {
        let Self { graph, units, defines, standard, cuda_arch, .. } = *self;
        Scope { graph, units, defines, standard, cuda_arch, hip: self.hip() }
    }

    pub(super) fn hip(&self) -> Version {
        self.hip_version.unwrap_or(USUAL_HIP)
    }
}
