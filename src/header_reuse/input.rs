//! What the choice of precompiled headers and batches is made from.

use std::path::{Path, PathBuf};

use super::memory::Memory;
use super::outline::Knowledge;
use crate::extension::TorchUse;
use crate::host::owned_tree::Content;
use crate::manifest::Target;
use crate::sources::file::HeaderName;
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::translate::{self, Translation, library_header};
use crate::vendor::headers;
use crate::vocabulary::Language;

pub const RUNTIME_LINE: &str = "#include <hip/hip_runtime.h>\n";

pub struct ReuseInput<'a> {
    pub target: &'a Target,
    pub torch: &'a TorchUse,
    pub toolchain: &'a Toolchain,
    pub translation: Option<&'a Translation>,
    /// What the last build chose.
    pub before: Memory,
}

impl ReuseInput<'_> {
    /// Its device units, or its C++ ones.
    pub(super) fn units(&self, is_device: bool) -> Vec<FileId> {
        let units = self.target.units.iter().filter(|unit| unit.language != Language::C);
        units.filter(|unit| unit.language.is_device() == is_device).map(|unit| unit.file).collect()
    }

    /// The name that the compiler will see for a library's header. `None` if it will see one of ours, or none.
    pub(super) fn seen_as(&self, name: &Path) -> Option<PathBuf> {
        if !self.toolchain.backend.translates_to_hip() {
            return Some(name.to_owned());
        }
        match library_header(&HeaderName { path: name.to_owned(), angled: true }, Some(self.torch.torch.hipify)) {
            // These are in the unit's opening, so including them again does no more than this.
            Some((_, Some("half" | "bf16"))) => Some("hip/hip_runtime.h".into()),
            Some((translated, part)) => part.is_none().then_some(translated.path),
            None => headers::lookup(name).is_none().then(|| name.to_owned()),
        }
    }
}

/// A target's device units, or its C++ ones.
pub(super) struct Side<'a> {
    pub request: &'a ReuseInput<'a>,
    pub knowledge: Knowledge<'a>,
    pub units: Vec<FileId>,
}

impl Side<'_> {
    pub fn is_for_hipcc(&self) -> bool {
        self.knowledge.pass.is_device_unit && self.request.toolchain.backend.translates_to_hip()
    }

    /// The line that includes a library's header from a file of ours, if one can.
    pub fn include_line(&self, name: &Path) -> Option<String> {
        let seen = self.request.seen_as(name)?;
        seen.to_str().filter(|text| !text.contains('>')).map(|text| format!("#include <{text}>\n"))
    }

    /// Includes these headers, after the runtime that nvcc would have read unasked.
    pub fn include_lines(&self, names: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
        let runtime = self.is_for_hipcc().then(|| RUNTIME_LINE.to_owned());
        runtime.into_iter().chain(names.into_iter().filter_map(|name| self.include_line(name.as_ref()))).collect()
    }

    /// The includes with which a unit's translation begins. `None` if it has something to do before any header.
    pub fn first_lines(&self, unit: FileId) -> Option<String> {
        translate::opening(self.translated(unit))
    }

    /// All that translation has put above a unit.
    pub fn prologue(&self, unit: FileId) -> String {
        translate::prologue_of(self.translated(unit))
    }

    fn translated(&self, unit: FileId) -> &[u8] {
        match self.request.translation.map(|translation| &translation.files[unit].content) {
            Some(Content::Bytes(text)) => text,
            _ => &[],
        }
    }
}
