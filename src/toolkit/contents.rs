//! What every toolkit holds, from `toolchains/toolkit/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use crate::host::owned_tree::Output;
use crate::vendor::{embedded, headers};
use crate::vocabulary::{Backend, Version};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/toolchains/toolkit");

pub static CONTENTS: LazyLock<Contents> = LazyLock::new(|| embedded(text("toolkit.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Contents {
    /// The release of CUDA that it poses as. A source is seen alone, so this cannot be chosen by what it switches on.
    pub release: Version,
    /// The compute capability that a GPU is said to have, unless the user chooses.
    pub capability: u32,
    /// That of a call with no `-arch`, as under that release's nvcc.
    pub default_capability: u32,
    /// Those that its nvcc has.
    pub capabilities: Vec<u32>,
    /// The sources by which build systems ask for the machine's GPUs.
    pub device_probes: Vec<String>,
    /// How the names in ROCm's include folder start that host files must reach.
    pub rocm_headers: Vec<String>,
    /// Libraries that build systems name, and that nothing is needed from.
    pub empty_libraries: Vec<String>,
    /// The compatibility headers that a host file gets with any header.
    pub runtime_parts: Vec<String>,
    pub library: Vec<Library>,
    pub attributes: BTreeMap<String, u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Library {
    /// As `-l` takes it.
    pub cuda: String,
    /// Its name in `names.tsv`.
    pub names: String,
    /// What to install if ROCm lacks it. Without this it is left out then, since projects use it only if they find it.
    pub package: Option<String>,
    /// For a library that is no part of CUDA's toolkit: its files, which CMake then finds only in a folder of `PATH`.
    #[serde(default)]
    pub beside_nvcc: Vec<PathBuf>,
}

impl Library {
    pub fn declares(&self, header: &headers::Header) -> bool {
        header.link.get(&Backend::Cuda).is_some_and(|libraries| libraries.contains(&self.cuda))
    }

    /// ROCm's library, as `-l` takes it.
    pub fn rocm(&self) -> Option<&'static str> {
        let is_own = |header: &&headers::Header| {
            header.link.get(&Backend::Cuda).is_some_and(|libraries| libraries.first() == Some(&self.cuda))
        };
        headers::all().map(|(_, header)| header).find(is_own)?.link.get(&Backend::Rocm)?.first().map(String::as_str)
    }

    pub fn how_to_install(&self) -> Option<String> {
        let package = self.package.as_ref()?;
        Some(format!("{} needs the ROCm package {package}: install it, and run kernelwright toolkit again", self.cuda))
    }
}

impl Contents {
    /// As in `CUDA_VERSION`.
    pub fn release_number(&self) -> u32 {
        self.release.0 * 1000 + self.release.1 * 10
    }
}

pub fn text(path: &str) -> &'static str {
    FILES.get_file(path).and_then(|file| file.contents_utf8()).unwrap_or_default()
}

/// The files of one folder, to be put in `place`.
pub fn copies(folder: &str, place: &Path) -> impl Iterator<Item = Output> {
    let files = FILES.get_dir(folder).into_iter().flat_map(Dir::files);
    files.filter_map(move |file| Some(Output::bytes(place.join(file.path().file_name()?), file.contents())))
}
