//! The backends that a project has.

use std::path::PathBuf;

use super::job::{arch_words, is_arch};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::parent;
use crate::manifest::Project;
use crate::manifest::schema::{Manifest, TargetTable, Text};
use crate::sources::discover;
use crate::vocabulary::{Backend, Language};

pub const ALL: [Backend; 5] = [Backend::Cuda, Backend::Rocm, Backend::Ascend, Backend::Cpu, Backend::Emulator];

/// Host sources beside device ones may need them, so they do not show that the cpu backend can build.
fn called_for(files: &[PathBuf]) -> Vec<Backend> {
    let languages: Vec<_> = files.iter().filter_map(|file| Language::of(file)).collect();
    let has = |language| languages.contains(&language);
    let is_called_for = |backend: &Backend| match backend {
        Backend::Cuda => has(Language::Cuda),
        Backend::Rocm => has(Language::Cuda) || has(Language::Hip),
        Backend::Ascend => has(Language::AscendC),
        Backend::Cpu => !languages.is_empty() && !languages.iter().any(|language| language.is_device()),
        Backend::Emulator => false,
    };
    ALL.into_iter().filter(is_called_for).collect()
}

/// For a project with no manifest.
pub fn of_folder(project: &Project) -> Result<Vec<Backend>> {
    let files = project.single_file.clone().map_or_else(|| discover::unignored_files(&project.root), |file| vec![file]);
    Some(called_for(&files)).filter(|backends| !backends.is_empty()).ok_or_else(|| {
        let place = project.single_file.as_ref().unwrap_or(&project.root).display();
        Diagnostic::error("no-sources", format!("found no manifest and no source in {place}"))
            .hint("name a folder with a kernelwright.toml, or with CUDA sources")
            .misuse()
    })
}

/// Those that a target has a table for, or sources that call for them.
pub fn of_manifest(manifest: &Manifest) -> Vec<Backend> {
    let document = manifest.document();
    let mut found = Vec::new();
    for (name, table) in &manifest.targets {
        let written = document.get("target").and_then(|targets| targets.get(name.get_ref()));
        let has_table = |backend: Backend| written.is_some_and(|it| it.get(backend.to_string()).is_some());
        // A glob that is wrong is the build's to report.
        let matches = |glob: &Text| discover::expand_glob(parent(&manifest.path), glob.get_ref()).unwrap_or_default();
        let by_shared_sources = called_for(&table.lists().sources.iter().flat_map(matches).collect::<Vec<_>>());
        let has = |backend: Backend| match backend {
            _ if has_table(backend) => true,
            Backend::Rocm if !table.backend(Backend::Cuda).sources.is_empty() => true,
            Backend::Cpu => {
                !ALL.into_iter().any(has_table) && by_shared_sources.iter().all(|&other| other == Backend::Cpu)
            }
            _ => by_shared_sources.contains(&backend),
        };
        found.extend(ALL.into_iter().filter(|&backend| has(backend)));
    }
    ALL.into_iter().filter(|backend| found.contains(backend)).collect()
}

/// The `archs` of the targets that are built for `backend`, if they all agree.
pub fn archs_of_targets(manifest: &Manifest, backend: Backend) -> Vec<String> {
    let listed = |table: &TargetTable| {
        let archs = match backend {
            Backend::Cuda => &table.cuda.archs,
            Backend::Rocm => &table.rocm.archs,
            Backend::Ascend => &table.ascend.archs,
            Backend::Emulator => &table.emulator.archs,
            Backend::Cpu => &None,
        };
        arch_words(archs.iter().flat_map(|archs| archs.get_ref()).map(String::as_str))
    };
    let mut lists: Vec<_> = manifest.targets.values().map(listed).collect();
    lists.dedup();
    let agreed = <[_; 1]>::try_from(lists).map(|[archs]| archs).unwrap_or_default();
    if agreed.iter().all(|arch| is_arch(arch)) { agreed } else { Vec::new() }
}
