//! The backends that a project has.

use std::path::{Path, PathBuf};

use super::job::{Job, arch_words, is_arch};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::parent;
use crate::manifest::schema::Manifest;
use crate::manifest::tables::{TargetTable, Text};
use crate::sources::discover;
use crate::vocabulary::{Backend, Language};

/// Host sources beside device ones may need them, so they do not show that the cpu backend can build.
fn called_for(files: &[PathBuf]) -> Vec<Backend> {
    let languages: Vec<_> = files.iter().filter_map(|file| Language::of(file)).collect();
    if !languages.is_empty() && !languages.iter().any(|language| language.is_device()) {
        return vec![Backend::Cpu];
    }
    let has_its_kernels = |backend: &Backend| backend.abilities().languages.iter().any(|own| languages.contains(own));
    Backend::all().into_iter().filter(|backend| backend.abilities().has_toolkit && has_its_kernels(backend)).collect()
}

/// For a project with no manifest.
pub fn jobs_of_folder(root: &Path, single_file: Option<&Path>) -> Result<Vec<Job>> {
    let backends = called_for(&single_file.map_or_else(|| discover::unignored_files(root), |file| vec![file.into()]));
    if backends.is_empty() {
        let place = single_file.unwrap_or(root).display();
        return Err(Diagnostic::error("no-sources", format!("found no manifest and no source in {place}"))
            .hint("name a folder with a kernelwright.toml, or with CUDA sources")
            .misuse());
    }
    Ok(backends.into_iter().map(|backend| Job::new(backend, None, &[])).collect())
}

/// Those that a target has a table for, or sources that call for them.
pub fn of_manifest(manifest: &Manifest) -> Vec<Backend> {
    let mut found = Vec::new();
    for table in manifest.targets.values() {
        // A glob that is wrong is the build's to report.
        let matches = |glob: &Text| discover::expand_glob(parent(&manifest.path), glob.get_ref()).unwrap_or_default();
        let by_shared_sources = called_for(&table.sources.iter().flat_map(matches).collect::<Vec<_>>());
        let inherits_sources = |backend| table.inherited_by(backend).is_some_and(|other| !other.sources.is_empty());
        let has = |&backend: &Backend| match backend {
            _ if table.of(backend).is_some() => true,
            Backend::Cpu => table.by_backend.is_empty() && by_shared_sources.iter().all(|&other| other == backend),
            _ => by_shared_sources.contains(&backend) || (backend.abilities().has_toolkit && inherits_sources(backend)),
        };
        found.extend(Backend::all().into_iter().filter(has));
    }
    found
}

/// The `archs` of the targets that are built for `backend`, if they all agree.
pub fn archs_of_targets(manifest: &Manifest, backend: Backend) -> Vec<String> {
    let listed = |table: &TargetTable| {
        let archs = table.of(backend).and_then(|own| own.archs.as_ref());
        arch_words(archs.iter().flat_map(|archs| archs.get_ref()).map(String::as_str))
    };
    let mut lists: Vec<_> = manifest.targets.values().map(listed).collect();
    lists.dedup();
    let agreed = <[_; 1]>::try_from(lists).map(|[archs]| archs).unwrap_or_default();
    if agreed.iter().all(|arch| is_arch(arch)) { agreed } else { Vec::new() }
}
