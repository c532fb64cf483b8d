//! What is known about each vendor's toolkit, from `toolchains/*.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::vendor::embedded;
use crate::vocabulary::{Backend, Version};

/// In paths, `*` matches any part of one name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    /// The program in the toolkit's `bin`.
    pub compiler: String,
    /// Variables that name the toolkit's root, strongest first.
    pub variables: Vec<String>,
    pub arch_variables: Vec<String>,
    /// Holds flags for this compiler alone.
    pub flags_variable: String,
    /// Variables that the compiler reads itself.
    pub read_variables: Vec<String>,
    pub usual_places: Vec<String>,
    /// Roots below a folder of Python packages.
    pub python_places: Vec<String>,
    pub version_arguments: Vec<String>,
    pub version_pattern: String,
    /// Marks the toolkit's include folder.
    pub runtime_header: String,
    /// Tells the version without running anything.
    pub version_header: String,
    pub include_folders: Vec<String>,
    pub library_folders: Vec<String>,
    /// Programs behind the compiler; replacing one is replacing the compiler.
    pub companions: Vec<String>,
    /// The memory to set aside for one compile.
    pub job_memory_mb: u64,
    pub install: Packages,
    #[serde(default)]
    pub arch_names: BTreeMap<String, String>,
    /// Oldest first.
    release: Vec<Release>,
}

/// What to ask each package manager for; empty where it has nothing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    pub apt: Vec<String>,
    pub pip: Vec<String>,
    pub conda: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Release {
    since: Version,
    /// Used only where the compiler cannot be asked.
    pub archs: Option<String>,
    pub default_archs: String,
}

impl Profile {
    pub fn of(backend: Backend) -> Option<&'static Self> {
        static CUDA: LazyLock<Profile> = LazyLock::new(|| embedded(include_str!("../../toolchains/cuda.toml")));
        static ROCM: LazyLock<Profile> = LazyLock::new(|| embedded(include_str!("../../toolchains/rocm.toml")));
        match backend {
            Backend::Cuda => Some(&CUDA),
            Backend::Rocm => Some(&ROCM),
            Backend::Cpu | Backend::Ascend | Backend::Emulator => None,
        }
    }

    pub fn release(&self, version: Version) -> &Release {
        self.release.iter().rfind(|release| release.since <= version).unwrap_or(&self.release[0])
    }
}
