//! Paths that every tool reads alike.
//!
//! nvcc splits at commas, nvcc and hipcc pass paths through a shell, and depfiles cannot hold every
//! character. So a folder with any but the plainest name is reached through a link in the build folder.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::short_hash;
use crate::host::owned_tree::{Content, Output};

pub const LINKS_FOLDER: &str = "links";
const ROOT_LINK: &str = "links/root";

pub fn is_plain_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+./".contains(&byte)
}

pub fn is_plain(path: &Path) -> bool {
    path.as_os_str().as_bytes().iter().copied().all(is_plain_byte)
}

/// Paths are absolute, or relative to the build folder.
#[derive(Debug, Default)]
pub struct PlainPaths {
    root: Option<PathBuf>,
    links: BTreeMap<String, PathBuf>,
}

impl PlainPaths {
    /// Links into the project at `root` are named alike wherever it is.
    pub fn of_project(root: &Path) -> Self {
        Self { root: Some(root.to_owned()), links: BTreeMap::new() }
    }

    /// How the paths of the project's files start. It makes no link.
    pub fn project_root(&self) -> String {
        let plain = self.root.as_ref().filter(|root| is_plain(root));
        plain.map_or_else(|| ROOT_LINK.to_owned(), |root| root.to_string_lossy().into_owned())
    }

    pub fn folder(&mut self, folder: &Path) -> String {
        if is_plain(folder) {
            return folder.to_string_lossy().into_owned();
        }
        let inside = self.root.as_ref().and_then(|root| Some((root, folder.strip_prefix(root).ok()?)));
        if let Some((root, rest)) = inside.filter(|(_, rest)| is_plain(rest)) {
            self.links.insert(ROOT_LINK.to_owned(), root.clone());
            return format!("{ROOT_LINK}/{}", rest.display()).trim_end_matches('/').to_owned();
        }
        // The mark keeps a folder of the project apart from one of the build folder with the same path.
        let name = inside.map_or_else(|| folder.to_owned(), |(_, rest)| Path::new("<root>").join(rest));
        let link = format!("{LINKS_FOLDER}/{}", short_hash(name.as_os_str().as_bytes()));
        self.links.insert(link.clone(), folder.to_owned());
        link
    }

    /// A path whose folders are plain; the file keeps its name.
    pub fn file(&mut self, file: &Path) -> PathBuf {
        Path::new(&self.folder(crate::host::files::parent(file))).join(file.file_name().unwrap_or_default())
    }

    /// Each link, and the folder that it stands for.
    pub fn links(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.links.iter().map(|(link, folder)| (link.as_str(), folder.as_path()))
    }

    pub fn outputs(&self) -> impl Iterator<Item = Output> {
        self.links()
            .map(|(link, folder)| Output { path: link.into(), content: Content::LinkTo(Path::new("..").join(folder)) })
    }
}

/// Whether a path in a command may lead out of the build folder.
pub fn leads_outside(path: &Path) -> bool {
    path.is_absolute() || path.starts_with(LINKS_FOLDER) || path.starts_with("..")
}

/// The line that includes `file` by this name.
pub fn include_line(name: &Path, file: &Path) -> Result<Vec<u8>> {
    let name = name.as_os_str().as_bytes();
    if name.iter().any(|byte| b"\"\n\r".contains(byte)) {
        let refusal =
            Diagnostic::error("unusable-path", "no compiler can take a file name with a quote or a line break");
        return Err(refusal.in_file(file).hint("rename it").failure());
    }
    Ok([b"#include \"", name, b"\"\n"].concat())
}
