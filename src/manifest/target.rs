//! A target as one backend sees it: its settings and its sources.

use std::path::PathBuf;

use super::operators::Interface;
use crate::diagnostic::{IoContext, Result};
use crate::options::{Flags, Role};
use crate::sources::graph::{FileId, IncludeGraph, SearchPath};
use crate::vocabulary::{Backend, Define, DeviceFormat, Kind, Language, WarpModel};

const DEFAULT_STANDARD: &str = "c++17";

/// Everything about a target but its files.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub kind: Option<Kind>,
    pub search: SearchPath,
    /// Folders that are neither read nor translated.
    pub system_include: Vec<PathBuf>,
    pub defines: Vec<Define>,
    /// With the manifest's line.
    pub archs: Option<(Vec<String>, u32)>,
    pub standard: Option<String>,
    pub rdc: Option<bool>,
    pub allow_undefined: bool,
    pub device_format: Option<DeviceFormat>,
    pub job_memory_mb: Option<u64>,
    pub cuda_arch: Option<u32>,
    pub warp: Option<WarpModel>,
    pub host_flags: Flags,
    pub device_flags: Flags,
    pub link_flags: Flags,
    pub libraries: Vec<String>,
    pub library_files: Vec<PathBuf>,
    /// The folders in which a program looks for its libraries.
    pub run_paths: Vec<PathBuf>,
    /// The manifest's other targets among its libraries.
    pub linked_targets: Vec<String>,
    /// Set if the target declares operators.
    pub interface: Option<Interface>,
}

impl Settings {
    /// The C++ standard, unless an option names another.
    pub fn standard(&self) -> &str {
        self.standard.as_deref().unwrap_or(DEFAULT_STANDARD)
    }

    /// The standard that device sources are compiled as.
    pub fn device_standard(&self) -> &str {
        self.device_flags.last(Role::Standard).unwrap_or(self.standard())
    }

    /// The macros that device sources are given.
    pub fn device_defines(&self) -> Vec<Define> {
        self.device_flags.defines(&self.defines)
    }

    /// The macros that any source is given.
    pub fn all_defines(&self) -> Vec<Define> {
        self.host_flags.and(&self.device_flags).defines(&self.defines)
    }

    /// `search`, with the folders that options name. Those of `-isystem` are read only if they must be translated.
    pub fn whole_search(&self, backend: Backend) -> SearchPath {
        let flags = self.device_flags.and(&self.host_flags);
        let add = |list: &mut Vec<PathBuf>, role| {
            for folder in flags.values(&[role]).map(PathBuf::from) {
                if folder.is_absolute() && folder.is_dir() && !list.contains(&folder) {
                    list.push(folder);
                }
            }
        };
        let mut search = self.search.clone();
        add(&mut search.quoted, Role::QuoteInclude);
        add(&mut search.all, Role::Include);
        if backend.abilities().translation.is_some() {
            add(&mut search.all, Role::SystemInclude);
        }
        search
    }
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub file: FileId,
    /// As it was found, which may be through a link.
    pub path: PathBuf,
    pub language: Language,
}

/// One artifact's sources and settings, for one backend.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub settings: Settings,
    pub graph: IncludeGraph,
    pub units: Vec<Unit>,
}

impl Target {
    pub fn kind(&self) -> Kind {
        self.settings.kind.unwrap_or(Kind::Shared)
    }

    pub fn device_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.language.is_device())
    }
}

/// Loads sources as units, once each, in the order of their paths.
pub fn load_units(graph: &mut IncludeGraph, mut paths: Vec<PathBuf>) -> Result<Vec<Unit>> {
    paths.sort();
    let mut units: Vec<Unit> = Vec::new();
    for path in paths {
        if let Some(language) = Language::of(&path) {
            let file = graph.load(&path)?.ok_or("it is not a file").cannot("read", &path)?;
            if units.last().is_none_or(|last| file > last.file) {
                units.push(Unit { file, path, language });
            }
        }
    }
    Ok(units)
}
