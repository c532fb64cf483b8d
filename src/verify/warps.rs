//! Whether the libraries that a target links have its warp model. Linkers only compare the objects of one file.

use std::path::{Path, PathBuf};

use object::Object;

use crate::binary::stamp::SECTION;
use crate::binary::summary::Summary;
use crate::binary::{self, Depth};
use crate::diagnostic::Diagnostic;
use crate::host::files::parent;
use crate::plan::Prepared;
use crate::translate::{WARPS_MAY_DIFFER, other_warp_model};
use crate::vocabulary::{Backend, WarpModel};

/// `inputs` are the files that the link has read.
pub fn check(inputs: impl Iterator<Item = PathBuf>, prepared: &Prepared) -> Vec<Diagnostic> {
    let target = &prepared.target;
    let own = prepared.mirror.as_ref().and_then(|mirror| mirror.translation.warp_models.last());
    let may_differ = target.settings.defines.iter().any(|define| define.name() == WARPS_MAY_DIFFER);
    let Some(own) = own.filter(|_| !may_differ && target.device_units().next().is_some()) else { return Vec::new() };
    let mut warnings = Vec::new();
    for input in inputs.filter(|input| input.extension().is_none_or(|suffix| suffix != "o")) {
        if let Some(other) = models_in(&input).into_iter().find(|model| *model != own.to_string()) {
            let name = input.file_name().unwrap_or_default().display();
            let message =
                format!("`{}` has the warp model `{own}`, and links {name}, which has `{other}`", target.name);
            warnings.push(other_warp_model(Diagnostic::warning("warp-model", message)));
        }
    }
    warnings
}

/// The model of each of our ROCm builds that a file holds.
fn models_in(file: &Path) -> Vec<String> {
    let Ok(bytes) = binary::map(file) else { return Vec::new() };
    // The vendors' libraries are large, and have no stamp.
    if object::File::parse(&*bytes).is_ok_and(|library| library.section_by_name(SECTION).is_none()) {
        return Vec::new();
    }
    let Ok((_, members)) = binary::read(&bytes, Some(parent(file)), Depth::Architectures) else { return Vec::new() };
    let stamps = Summary::of(&members).stamps.into_iter().filter(|stamp| stamp.backend == Backend::Rocm.to_string());
    // Before stamps recorded it, warps were always native.
    stamps.map(|stamp| stamp.warp.last().cloned().unwrap_or_else(|| WarpModel::Native.to_string())).collect()
}
