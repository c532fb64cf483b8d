//! Lists a whole tree for offline translation, and gives each entry its place in the mirror.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::execute::build_folder::BuildFolder;
use crate::host::files::{below, parent, relative};
use crate::host::ledger::LEDGER_FILE;
use crate::host::owned_tree::{Content, Output};
use crate::manifest::{Given, Project};
use crate::sources::file::{SourceFile, has_source_suffix};
use crate::sources::graph::IncludeGraph;
use crate::translate::layout::{Layout, collision_error, collisions, place, rename_file, rename_folder};
use crate::translate::{COMPAT_FOLDER, FORWARDER_MARK};

const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];

#[derive(Debug)]
struct Entry {
    /// Below the root.
    path: PathBuf,
    /// Where a link on the way leads.
    real: Option<PathBuf>,
    /// Only links to folders inside the tree are listed as folders.
    is_folder: bool,
}

impl Entry {
    fn file(&self) -> &Path {
        self.real.as_ref().unwrap_or(&self.path)
    }
}

#[derive(Debug)]
pub struct Tree<'a> {
    root: &'a Path,
    entries: Vec<Entry>,
    excluded: Vec<PathBuf>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Tree<'a> {
    pub fn list(project: &'a Project, given: &Given) -> Result<Self> {
        let root = &project.root;
        let mut tree = Self { root, entries: Vec::new(), excluded: Vec::new(), warnings: Vec::new() };
        let start = project.single_file.as_ref().unwrap_or(root);
        let mut walk = WalkDir::new(start).follow_links(true).sort_by_file_name().into_iter();
        // The depth of the outermost link above the current entry.
        let mut link_depth = None;
        let mut mirrored = FxHashMap::default();
        while let Some(found) = walk.next() {
            let found = match found {
                Ok(found) => found,
                Err(cause) => {
                    tree.add_broken(&cause)?;
                    continue;
                }
            };
            link_depth =
                link_depth.filter(|&depth| depth < found.depth()).or(found.path_is_symlink().then(|| found.depth()));
            let mut real =
                link_depth.map(|_| found.path().canonicalize().cannot("follow", found.path())).transpose()?;
            let is_folder = found.file_type().is_dir();
            let is_ours = found.file_name() == LEDGER_FILE
                || (is_folder && found.depth() > 0 && BuildFolder::is_at(found.path()));
            let is_skipped = is_ours || VERSION_CONTROL.iter().any(|name| found.file_name() == *name);
            // A folder outside the tree is mirrored once, and other ways to it are links to that.
            if let Some(outside) = real.as_ref().filter(|real| is_folder && !is_skipped && !real.starts_with(root)) {
                let first: &PathBuf = mirrored.entry(outside.clone()).or_insert_with(|| found.path().to_owned());
                if first != found.path() {
                    real = Some(first.clone());
                }
            }
            let is_inner_link = real.as_ref().is_some_and(|real| real.starts_with(root));
            if is_folder && (is_skipped || is_inner_link) {
                walk.skip_current_dir();
            }
            if is_skipped || (is_folder && !is_inner_link) {
                continue;
            }
            if given.excludes(found.path()) {
                tree.excluded.push(found.into_path());
            } else if is_folder || found.file_type().is_file() {
                tree.entries.push(Entry { path: found.into_path(), real, is_folder });
            } else {
                tree.warnings.push(
                    Diagnostic::warning("not-mirrored", "this is not a regular file, so it is left out")
                        .in_file(found.path()),
                );
            }
        }
        tree.warnings.extend(given.idle_exclusions(&tree.excluded));
        Ok(tree)
    }

    fn add_broken(&mut self, cause: &walkdir::Error) -> Result<()> {
        let path = cause.path().unwrap_or(self.root);
        match path.canonicalize() {
            Ok(real) if cause.loop_ancestor().is_some() && real.starts_with(self.root) => {
                self.entries.push(Entry { path: path.to_owned(), real: Some(real), is_folder: true });
            }
            _ if path.is_symlink() => self
                .warnings
                .push(Diagnostic::warning("not-mirrored", "this link leads nowhere, so it is left out").in_file(path)),
            _ => return Err(cause).cannot("list", path),
        }
        Ok(())
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.entries.iter().filter(|entry| !entry.is_folder).map(|entry| entry.path.clone()).collect()
    }

    /// Loads the entries whose names mark them as sources. An earlier translation's own headers are not.
    pub fn load(&mut self, graph: &mut IncludeGraph) -> Result<()> {
        let compat = self.root.join(COMPAT_FOLDER);
        let (generated, mut entries): (Vec<_>, Vec<_>) =
            self.entries.iter_mut().partition(|entry| below(&entry.path, &compat).is_some());
        self.excluded.iter().chain(generated.iter().map(|entry| &entry.path)).for_each(|path| graph.hide(path));
        entries.retain(|entry| !entry.is_folder && has_source_suffix(&entry.path));
        for entry in entries.extract_if(.., |entry| entry.real.is_none()) {
            graph.insert(SourceFile::read(entry.path.clone())?);
        }
        for entry in entries {
            // A link whose includes differ from its file's is translated as a file of its own.
            if let Some(id) = graph.load(&entry.path)? {
                entry.real = Some(graph[id].path.clone()).filter(|real| *real != entry.path);
            }
        }
        Ok(())
    }

    /// The homes of the graph's files, and the rest of the mirror: copies of other files, and links.
    pub fn lay_out(&self, graph: &IncludeGraph) -> Result<(Layout, Vec<Output>)> {
        // A file is stored once, where it really is if that is in the tree. Other ways to it are links.
        let mut stored: FxHashMap<&OsStr, &Entry> = FxHashMap::default();
        for entry in self.entries.iter().filter(|entry| !entry.is_folder) {
            let known = stored.entry(entry.file().as_os_str()).or_insert(entry);
            *known = if entry.real.is_none() { entry } else { known };
        }
        let mut places: Vec<_> = graph
            .files()
            .map(|(_, file)| {
                place(self.root, stored.get(file.path.as_os_str()).map_or(&file.path, |entry| &entry.path))
            })
            .collect();
        let home = |(id, place): (usize, &PathBuf)| {
            if graph[id].text.starts_with(FORWARDER_MARK) { place.clone() } else { rename_file(place) }
        };
        let mut homes: Vec<_> = places.iter().enumerate().map(home).collect();
        let mut outputs = Vec::new();
        for entry in &self.entries {
            let real = entry.file();
            if stored.get(real.as_os_str()).is_some_and(|first| std::ptr::eq(*first, entry))
                && graph.id_of(real).is_some()
            {
                continue;
            }
            let place = place(self.root, &entry.path);
            let home = if entry.is_folder { rename_folder(&place) } else { rename_file(&place) };
            let link =
                |to: PathBuf| Content::LinkTo(relative(&Path::new("/").join(to), &Path::new("/").join(parent(&home))));
            let content = match stored.get(real.as_os_str()) {
                None => link(rename_folder(&relative(real, self.root))),
                Some(first) if first.path != entry.path => link(rename_file(&relative(&first.path, self.root))),
                Some(_) => Content::CopyOf(real.to_owned()),
            };
            outputs.push(Output { path: home.clone(), content });
            places.push(place);
            homes.push(home);
        }
        let errors =
            collisions(&homes).into_iter().map(|(a, b)| collision_error(self.root, &places[a], &places[b], &homes[a]));
        Error::if_any(ErrorKind::Failed, errors.collect())?;
        homes.truncate(graph.files().len());
        Ok((Layout::new(self.root, graph, homes), outputs))
    }
}

/// Adds the entries of `rest` whose paths are still free; only an earlier translation's headers are not.
pub fn complete(outputs: &mut Vec<Output>, mut rest: Vec<Output>) {
    let taken: FxHashSet<_> =
        outputs.iter().map(|output| output.path.as_path()).filter(|path| path.starts_with(COMPAT_FOLDER)).collect();
    rest.retain(|output| !taken.contains(output.path.as_path()));
    outputs.append(&mut rest);
}
