//! What is in an output folder now, in the terms of its ledger.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::files::parent;
use super::ledger::State;
use super::observed::{self, Seen};
use crate::diagnostic::{IoContext, Result};

pub fn file_state(path: &Path) -> Result<State> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(fs::File::open(path).cannot("read", path)?).cannot("read", path)?;
    Ok(State::Written(hasher.finalize()))
}

pub fn link_state(target: &Path) -> State {
    State::Written(blake3::derive_key("kernelwright link", target.as_os_str().as_bytes()).into())
}

/// Looks at an output folder without following links.
pub struct Folder<'a> {
    root: &'a Path,
    real_folders: FxHashMap<OsString, bool>,
}

impl<'a> Folder<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { root, real_folders: FxHashMap::default() }
    }

    fn is_real_folder(&mut self, folder: &Path) -> bool {
        if folder.as_os_str().is_empty() {
            return true;
        }
        if let Some(&known) = self.real_folders.get(folder.as_os_str()) {
            return known;
        }
        let is_real = self.is_real_folder(parent(folder))
            && fs::symlink_metadata(self.root.join(folder)).is_ok_and(|found| found.is_dir());
        self.real_folders.insert(folder.into(), is_real);
        is_real
    }

    fn metadata(&mut self, path: &Path) -> Option<fs::Metadata> {
        let found = self.is_real_folder(parent(path)).then(|| fs::symlink_metadata(self.root.join(path)));
        found?.ok().filter(|found| found.is_file() || found.is_symlink())
    }

    pub fn holds(&mut self, path: &Path) -> bool {
        self.metadata(path).is_some()
    }

    pub fn state_of(&mut self, path: &Path) -> Result<Option<State>> {
        let Some(found) = self.metadata(path) else { return Ok(None) };
        let full = self.root.join(path);
        if found.is_file() {
            observed::output(&full, || Seen::of(&found));
            return file_state(&full).map(Some);
        }
        observed::output(&full, || Seen::at(&full));
        Ok(Some(link_state(&fs::read_link(&full).cannot("read", &full)?)))
    }
}
