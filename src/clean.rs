//! Removing what builds wrote, and nothing else.

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::host::environment::Environment;
use crate::host::process::Interrupt;
use crate::manifest::Project;
use crate::out_folder::OutFolder;

/// Removes the builds of the project at `path` from `out`, and any builds directly in `path`.
/// Returns how many files were removed.
pub fn clean(path: &Path, out: &OutFolder, environment: &Environment, reporter: &mut dyn Reporter) -> Result<usize> {
    let project = Project::locate(path, environment)?;
    let folder = out.resolve(&project, environment)?;
    let in_path = (project.single_file.is_none() && !matches!(out, OutFolder::At(_))).then_some(&project.root);
    let with_children = |folder: &PathBuf| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .chain([folder.clone()])
            .collect::<Vec<_>>()
    };
    let mut removed = 0;
    for build in in_path.into_iter().chain([&folder]).flat_map(with_children).filter(|path| BuildFolder::is_at(path)) {
        removed += BuildFolder::lock(&build, &Interrupt::default(), reporter)?.clean(reporter)?;
    }
    if removed > 0 {
        // It stays if it still holds anything.
        let _ = std::fs::remove_dir(&folder);
    }
    Ok(removed)
}
