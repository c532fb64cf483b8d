//! What was chosen when a toolkit was made, and where things are in it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::contents::CONTENTS;
use crate::backend::Hipcc;
use crate::diagnostic::{Diagnostic, Result};
use crate::translate::{CAPABILITY, NATIVE_WARPS};
use crate::vocabulary::{Version, WarpModel};

pub const SETTINGS_FILE: &str = "kernelwright-toolkit.json";
pub const INCLUDE_FOLDER: &str = "include";
pub const LIBRARY_FOLDER: &str = "lib64";
/// Holds the headers that only CUDA sources are given.
pub const DEVICE_FOLDER: &str = "share/kernelwright";

/// A type of its own, so that a project may overload on it and on `cudaError_t`, which HIP has as one.
pub const DRIVER_STATUS: &str = "unsigned";
/// HIP's types that take CUDA's names, since headers declare those themselves to spare an include.
pub const HANDLE_TYPES: [(&str, &str); 2] = [("ihipStream_t", "CUstream_st"), ("ihipEvent_t", "CUevent_st")];

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Where it was made. Its files name that place.
    pub folder: PathBuf,
    pub archs: Vec<String>,
    pub warp: WarpModel,
    /// As in `89`.
    pub capability: u32,
    pub hipcc: Hipcc,
    /// The release of HIP's headers.
    pub hip: Version,
    /// The major version of the clang behind hipcc.
    pub clang: Option<u32>,
}

impl Settings {
    pub fn read(folder: &Path) -> Result<Self> {
        let read = || {
            Ok::<_, Box<dyn std::error::Error>>(serde_json::from_slice(&std::fs::read(folder.join(SETTINGS_FILE))?)?)
        };
        read().map_err(|cause| {
            let message =
                format!("this nvcc was made in {}, whose {SETTINGS_FILE} cannot be read: {cause}", folder.display());
            let hint =
                "a toolkit cannot be moved; make one where it is needed, with `kernelwright toolkit DIR --arch ARCH`";
            Diagnostic::error("bad-toolkit", message).hint(hint).failure()
        })
    }

    /// What host files and CUDA sources must agree on.
    pub fn macros(&self) -> Vec<(&'static str, String)> {
        let numbers = [
            ("KERNELWRIGHT_TOOLKIT", 1),
            ("KERNELWRIGHT_CUDA_RELEASE", CONTENTS.release_number()),
            (CAPABILITY, self.capability),
            (NATIVE_WARPS, u32::from(self.warp == WarpModel::Native)),
        ];
        let numbers = numbers.into_iter().map(|(name, value)| (name, value.to_string()));
        numbers.chain(HANDLE_TYPES.map(|(hip, cuda)| (hip, cuda.to_owned()))).collect()
    }
}
