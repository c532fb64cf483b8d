//! What the choice of precompiled headers and batches is made from.

use std::path::PathBuf;

use crate::extension::TorchUse;
use crate::manifest::Target;
use crate::sources::file::HeaderName;
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::translate::library_header;
use crate::vendor::headers;

pub struct ReuseInput<'a> {
    pub target: &'a Target,
    pub torch: &'a TorchUse,
    pub toolchain: &'a Toolchain,
    /// The includes with which a unit's translation begins. `None` if it has something to do before any header.
    pub opening: &'a dyn Fn(FileId) -> Option<String>,
}

impl ReuseInput<'_> {
    /// The name that the compiler will see for a library's header. `None` if it will see one of ours, or none.
    pub(super) fn seen_as(&self, name: &HeaderName) -> Option<PathBuf> {
        if !self.toolchain.backend.translates_to_hip() {
            return Some(name.path.clone());
        }
        match library_header(name, Some(self.torch.torch.hipify)) {
            // These are in the unit's opening, so including them again does no more than this.
            Some((_, Some("half" | "bf16"))) => Some("hip/hip_runtime.h".into()),
            Some((translated, part)) => part.is_none().then_some(translated.path),
            None => headers::lookup(&name.path).is_none().then(|| name.path.clone()),
        }
    }
}
