//! Which folders of a long search path can hold a header, so that the others need not be tried.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::file::HeaderName;
use crate::host::files::parent;
use crate::host::observed;

/// Up to this many folders, trying each is quicker than listing them.
const FEW_FOLDERS: usize = 8;

#[derive(Debug, Default)]
pub struct FolderIndex {
    /// Those for `"…"` alone come first.
    folders: Vec<PathBuf>,
    quoted: usize,
    /// The folders that have an entry of each name, in lower case as some file systems take it. `None` tries them all.
    by_entry: Option<FxHashMap<OsString, Vec<usize>>>,
}

impl FolderIndex {
    pub fn on_disk(search: &SearchPath) -> Self {
        Self::new(search, |folders| {
            let mut entries = Vec::new();
            for (number, folder) in folders.iter().enumerate() {
                observed::path(folder);
                entries.extend(folder.read_dir().ok()?.flatten().map(|entry| (entry.file_name(), number)));
            }
            Some(entries)
        })
    }

    /// For a tree that holds just these files.
    pub fn of_files(search: &SearchPath, files: &[PathBuf]) -> Self {
        Self::new(search, |folders| {
            let mut numbers: FxHashMap<&Path, Vec<usize>> = FxHashMap::default();
            for (number, folder) in folders.iter().enumerate() {
                numbers.entry(if folder == Path::new(".") { Path::new("") } else { folder }).or_default().push(number);
            }
            let mut entries = Vec::new();
            for path in files.iter().flat_map(|file| file.ancestors()) {
                if let Some((name, numbers)) = path.file_name().zip(numbers.get(parent(path))) {
                    entries.extend(numbers.iter().map(|&number| (name.to_owned(), number)));
                }
            }
            Some(entries)
        })
    }

    fn new(search: &SearchPath, list: impl FnOnce(&[PathBuf]) -> Option<Vec<(OsString, usize)>>) -> Self {
        let folders = [search.quoted.as_slice(), &search.all].concat();
        let entries = if folders.len() > FEW_FOLDERS { list(&folders) } else { None };
        let by_entry = entries.map(|mut entries| {
            entries.sort_by_key(|(_, number)| *number);
            let mut by_entry: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (name, number) in entries {
                let numbers = by_entry.entry(name.to_ascii_lowercase()).or_default();
                if numbers.last() != Some(&number) {
                    numbers.push(number);
                }
            }
            by_entry
        });
        Self { folders, quoted: search.quoted.len(), by_entry }
    }

    /// The folders worth trying for a name, in the compiler's order. `own` is the includer's.
    pub fn folders<'a>(&'a self, name: &HeaderName, own: &'a Path) -> impl Iterator<Item = &'a Path> + use<'a> {
        let listed = self.by_entry.as_ref().zip(first_part(&name.path));
        let listed =
            listed.map(|(by_entry, part)| by_entry.get(&part.to_ascii_lowercase()).map_or(&[][..], Vec::as_slice));
        let all = 0..if listed.is_some() { 0 } else { self.folders.len() };
        let first = if name.angled { self.quoted } else { 0 };
        let numbers = all.chain(listed.into_iter().flatten().copied()).filter(move |&number| number >= first);
        (!name.angled).then_some(own).into_iter().chain(numbers.map(|number| self.folders[number].as_path()))
    }
}

/// `None` for a name that may lead out of the folder in which it is looked for.
fn first_part(name: &Path) -> Option<&OsStr> {
    match name.components().find(|part| *part != Component::CurDir)? {
        Component::Normal(part) if !name.components().any(|part| part == Component::ParentDir) => Some(part),
        _ => None,
    }
}

/// Where headers are looked for, after the includer's own folder.
#[derive(Clone, Debug, Default)]
pub struct SearchPath {
    /// For `"…"` only, and first.
    pub quoted: Vec<PathBuf>,
    pub all: Vec<PathBuf>,
}
