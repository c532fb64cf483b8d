//! Paths that every tool reads alike.
//!
//! nvcc splits at commas, nvcc and hipcc pass paths through a shell, and depfiles cannot hold every
//! character. So a folder with any but the plainest name is reached through a link in the build folder.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::host::files::short_hash;
use crate::host::owned_tree::{Content, Output};

const LINKS_FOLDER: &str = "links";

pub fn is_plain_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+./".contains(&byte)
}

pub fn is_plain(path: &Path) -> bool {
    path.as_os_str().as_bytes().iter().copied().all(is_plain_byte)
}

/// Paths are absolute, or relative to the build folder.
#[derive(Debug, Default)]
pub struct PlainPaths {
    links: BTreeMap<String, PathBuf>,
}

impl PlainPaths {
    pub fn folder(&mut self, folder: &Path) -> String {
        if is_plain(folder) {
            return folder.to_string_lossy().into_owned();
        }
        let link = format!("{LINKS_FOLDER}/{}", short_hash(folder.as_os_str().as_bytes()));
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
