//! Writing down what would be inferred, as a manifest to edit.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::files::create_new;
use crate::manifest::{Given, MANIFEST_FILE, Project, SourceOptions, render};

/// Writes the inferred `kernelwright.toml` of `path`, and returns where. It never replaces one.
pub fn init(
    path: &Path,
    sources: &SourceOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> Result<PathBuf> {
    let project = Project::locate(path, environment)?;
    let file = project.root.join(MANIFEST_FILE);
    if file.symlink_metadata().is_ok() {
        return Err(Diagnostic::error("manifest-exists", "there is a manifest already")
            .in_file(&file)
            .hint("edit it, or remove it first")
            .failure());
    }
    let target = project.whole_target(&Given::new(sources, &project, environment)?, reporter)?;
    let text = render(&project.root, &target)?;
    create_new(&file, text.as_bytes())?;
    Ok(file)
}
