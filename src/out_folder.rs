//! Where builds go.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::{canonicalize_existing_part, short_hash};
use crate::manifest::Project;

/// Where builds go. Each backend and profile has a folder of its own below it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum OutFolder {
    /// A folder for this project in the user's cache, which is never among its sources.
    #[default]
    InCache,
    /// A folder named after the project, in this one.
    Below(PathBuf),
    /// This folder.
    At(PathBuf),
}

impl OutFolder {
    pub(crate) fn resolve(&self, project: &Project, environment: &Environment) -> Result<PathBuf> {
        let folder = match self {
            Self::At(folder) => folder.clone(),
            Self::Below(folder) => folder.join(project.name()),
            Self::InCache => {
                let homeless = || {
                    Diagnostic::error("no-out-folder", "HOME is not set, so there is no default output folder")
                        .hint("pass --out DIR")
                        .misuse()
                };
                let place = project.single_file.as_ref().unwrap_or(&project.root);
                let name = format!("{}-{}", project.name(), short_hash(place.as_os_str().as_bytes()));
                environment.cache_folder().ok_or_else(homeless)?.join("builds").join(name)
            }
        };
        Ok(canonicalize_existing_part(&environment.absolute(&folder)))
    }
}
