//! The include graph: which project file each header name means, in every branch.

use std::ffi::OsString;
use std::ops::Index;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::discover;
use super::file::{HeaderName, Reference, SourceFile, is_header};
use super::folder_index::FolderIndex;
pub use super::folder_index::SearchPath;
use super::segments::Role;
use super::sole_values::SoleValues;
use crate::diagnostic::Result;
use crate::host::files::{joined, normalize, parent};
use crate::host::observed::{self, Seen};
use crate::vocabulary::Define;

pub type FileId = usize;

/// Enough for most paths, so that one buffer serves a search.
const PATH_CAPACITY: usize = 256;
const USUAL_CLOSURE: usize = 48;

/// A header reference of a file, and the project file that it means, if any.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    reference: usize,
    pub target: Option<FileId>,
}

#[derive(Debug)]
struct Node {
    file: SourceFile,
    edges: Vec<Edge>,
    /// Files that an `#include MACRO` in it might mean.
    possible: Vec<Rc<[FileId]>>,
}

#[derive(Debug, Default)]
pub struct IncludeGraph {
    nodes: Vec<Node>,
    /// Every path tried so far, as it was spelt.
    known: FxHashMap<OsString, Option<FileId>>,
    real_folders: FxHashMap<OsString, Option<PathBuf>>,
    search: SearchPath,
    index: FolderIndex,
}

/// What one round of linking knows of `#include MACRO`.
#[derive(Default)]
struct Computed {
    /// The macros that something includes, each with the header names that it is defined as.
    values: FxHashMap<Vec<u8>, Vec<HeaderName>>,
    /// The headers below each folder that an include with an unknown value may reach.
    in_reach: FxHashMap<PathBuf, Rc<[FileId]>>,
}

impl Index<FileId> for IncludeGraph {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.nodes[id].file
    }
}

impl IncludeGraph {
    /// An empty graph, which knows the folders that its files will include from.
    pub fn searching(search: &SearchPath) -> Self {
        Self { search: search.clone(), index: FolderIndex::on_disk(search), ..Self::default() }
    }

    /// Adds a file, unless there is none at `path`. Two ways to one file give one id, unless its includes then differ.
    pub fn load(&mut self, path: &Path) -> Result<Option<FileId>> {
        if let Some(&known) = self.known.get(path.as_os_str()) {
            return Ok(known);
        }
        let id = match self.real_path(path) {
            None => None,
            Some(real) => match self.known.get(real.as_os_str()) {
                Some(&known) => known,
                None => Some(self.insert(SourceFile::read(real)?)),
            },
        };
        self.known.insert(path.into(), id);
        Ok(id)
    }

    pub fn insert(&mut self, file: SourceFile) -> FileId {
        let id = self.nodes.len();
        self.known.insert(file.path.clone().into(), Some(id));
        self.nodes.push(Node { file, edges: Vec::new(), possible: Vec::new() });
        id
    }

    /// Gives a file another text. The graph must then be linked again.
    pub fn replace(&mut self, id: FileId, text: Vec<u8>) {
        self.nodes[id].file = SourceFile::parse(self[id].path.clone(), text);
    }

    /// Treats a file as absent.
    pub fn hide(&mut self, path: &Path) {
        self.known.insert(path.into(), None);
    }

    fn real_path(&mut self, path: &Path) -> Option<PathBuf> {
        let name = Path::new(path.file_name()?);
        let path = joined(self.real_folder(parent(path))?, name);
        let found = path.symlink_metadata().ok()?;
        if found.is_symlink() {
            observed::path(&path);
            let real = path.canonicalize().ok().filter(|real| real.is_file()).inspect(|real| observed::path(real))?;
            let is_alike = self.reads_alike(&real, parent(&path), &mut FxHashSet::default());
            return Some(if is_alike { real } else { path });
        }
        found.is_file().then_some(path).inspect(|path| observed::sight(path, Seen::of(&found)))
    }

    /// Compilers look for a linked file's `"…"` includes beside the link. Returns whether, from `folder`, that leads to
    /// the same files as from beside the `real` one. If not, the link counts as a file of its own.
    fn reads_alike(&mut self, real: &Path, folder: &Path, seen: &mut FxHashSet<(PathBuf, PathBuf)>) -> bool {
        if folder == parent(real) || !seen.insert((real.to_owned(), folder.to_owned())) {
            return true;
        }
        let Ok(file) = SourceFile::read(real.to_owned()) else { return true };
        if file.computed_includes().next().is_some() {
            return false;
        }
        for reference in file.references.iter().filter(|reference| !reference.name.angled) {
            let beside_real = self.first_match(&reference.name, parent(real));
            // With nothing to find from the link, only the real file's includes can be meant.
            let Some(beside_link) = self.first_match(&reference.name, folder) else { continue };
            let Ok(header) = beside_link.canonicalize() else { continue };
            let is_same =
                beside_real.as_ref().is_some_and(|other| other.canonicalize().is_ok_and(|other| other == header));
            let mut ways = beside_real.iter().chain([&beside_link]);
            if !is_same || !ways.all(|way| self.reads_alike(&header, parent(way), seen)) {
                return false;
            }
        }
        true
    }

    /// The path, in a real folder, of the file that a name means from `own`.
    fn first_match(&mut self, name: &HeaderName, own: &Path) -> Option<PathBuf> {
        let candidates: Vec<_> = self.index.folders(name, own).map(|folder| joined(folder, &name.path)).collect();
        candidates.into_iter().find_map(|path| {
            let path = joined(self.real_folder(parent(&path))?, Path::new(path.file_name()?));
            observed::path(&path);
            path.is_file().then_some(path)
        })
    }

    /// A folder that is observed stands for every name that is missing from it.
    fn real_folder(&mut self, folder: &Path) -> Option<&Path> {
        if !self.real_folders.contains_key(folder.as_os_str()) {
            let real = self.find_folder(folder);
            self.real_folders.insert(folder.into(), real);
        }
        self.real_folders.get(folder.as_os_str())?.as_deref()
    }

    fn find_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        if folder.symlink_metadata().is_err() {
            observed::is_on().then_some(())?;
            // Most are missing, as `sys` of `<sys/types.h>` is. It may have appeared before its parent was observed.
            let was_known = self.real_folders.contains_key(parent(folder).as_os_str());
            if parent(folder) == folder || self.real_folder(parent(folder)).is_none() || was_known || !folder.exists() {
                return None;
            }
        }
        observed::path(folder);
        folder.canonicalize().ok()
    }

    /// Resolves every reference, loading the files that they lead to.
    pub fn link(&mut self, search: &SearchPath, defines: &[Define]) -> Result<()> {
        (self.search, self.index) = (search.clone(), FolderIndex::on_disk(search));
        let given = SourceFile::of_defines(defines);
        // A macro's value is a header name only if something includes the macro, maybe in a file read later.
        let mut computed = Computed::default();
        loop {
            let mut id = 0;
            while id < self.nodes.len() {
                self.link_file(id, &mut computed)?;
                id += 1;
            }
            let values = self.included_macros(&given);
            if values == computed.values {
                if !computed.in_reach.is_empty() {
                    self.narrow_possible_headers(&given);
                }
                return Ok(());
            }
            computed.values = values;
        }
    }

    /// Once every file in reach is loaded, most includes that were open turn out to have one meaning.
    fn narrow_possible_headers(&mut self, given: &SourceFile) {
        let values = SoleValues::of(self.files().map(|(_, file)| file).chain([given]));
        let mut narrowed = Vec::new();
        for (id, file) in self.files().filter(|(id, _)| !self.nodes[*id].possible.is_empty()) {
            let includes = (0..file.segments.len()).filter(|&index| file.segments[index].role == Role::Include);
            let computed = includes.filter(|&index| self.edge_at(id, index).is_none());
            let headers: Option<Rc<_>> = computed.map(|index| self.find(id, &values.header(file, index)?)).collect();
            narrowed.extend(headers.map(|headers| (id, headers)));
        }
        for (id, headers) in narrowed {
            self.nodes[id].possible = vec![headers];
        }
    }

    fn included_macros(&self, given: &SourceFile) -> FxHashMap<Vec<u8>, Vec<HeaderName>> {
        let included = self.files().flat_map(|(_, file)| file.computed_includes());
        let mut values: FxHashMap<_, Vec<_>> = included.map(|name| (name.to_vec(), Vec::new())).collect();
        let mut seen = FxHashSet::default();
        for file in self.files().map(|(_, file)| file).chain([given]) {
            for Reference { name, segment, .. } in &file.references {
                let defined = file.macro_name(&file.segments[*segment]);
                if let Some(names) = values.get_mut(defined).filter(|_| seen.insert((defined, name))) {
                    names.push(name.clone());
                }
            }
        }
        values
    }

    fn link_file(&mut self, id: FileId, computed: &mut Computed) -> Result<()> {
        let mut edges = Vec::new();
        for reference in 0..self[id].references.len() {
            let Reference { name, segment, .. } = &self[id].references[reference];
            let segment = &self[id].segments[*segment];
            if segment.role != Role::Define || computed.values.contains_key(self[id].macro_name(segment)) {
                let target = self.resolve(id, &name.clone(), segment.role == Role::IncludeNext)?;
                edges.push(Edge { reference, target });
            }
        }
        self.nodes[id].edges = edges;
        if !computed.values.is_empty() && self[id].computed_includes().next().is_some() {
            self.nodes[id].possible = self.possible_headers(id, computed)?;
        }
        Ok(())
    }

    fn folders<'a>(&'a self, includer: FileId, name: &HeaderName) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.index.folders(name, parent(&self[includer].path))
    }

    fn candidates<'a>(&'a self, includer: FileId, name: &'a HeaderName) -> impl Iterator<Item = PathBuf> {
        self.folders(includer, name).map(|folder| joined(folder, &name.path))
    }

    fn resolve(&mut self, includer: FileId, name: &HeaderName, skips_itself: bool) -> Result<Option<FileId>> {
        // Most names have been looked up before, from a neighbour.
        if !skips_itself && let Some(known) = self.resolve_again(includer, name) {
            return Ok(known);
        }
        let mut found = Vec::new();
        for candidate in self.candidates(includer, name).collect::<Vec<_>>() {
            found.extend(self.load(&candidate)?);
            if !found.is_empty() && !skips_itself {
                return Ok(found.pop());
            }
        }
        let after_itself = found.iter().rposition(|&id| id == includer).map_or(0, |at| at + 1);
        Ok(found.get(after_itself).copied())
    }

    /// What a name means, if every path up to the one that has it has been tried.
    fn resolve_again(&self, includer: FileId, name: &HeaderName) -> Option<Option<FileId>> {
        let mut path = PathBuf::with_capacity(PATH_CAPACITY);
        for folder in self.folders(includer, name) {
            path.clear();
            path.extend([folder, &name.path]);
            if let Some(id) = *self.known.get(path.as_os_str())? {
                return Some(Some(id));
            }
        }
        Some(None)
    }

    /// What the computed includes of a file could mean: a macro's plain value, or else any header in reach.
    fn possible_headers(&mut self, id: FileId, computed: &mut Computed) -> Result<Vec<Rc<[FileId]>>> {
        let (mut names, mut is_opaque) = (Vec::new(), false);
        for wanted in self[id].computed_includes() {
            let anywhere = || computed.values.get(wanted).cloned().unwrap_or_default();
            let values = self[id].own_values(wanted).unwrap_or_else(anywhere);
            is_opaque |= values.is_empty();
            names.extend(values);
        }
        let mut named = Vec::new();
        for name in names {
            named.extend(self.resolve(id, &name, false)?);
        }
        let mut possible = vec![named.into()];
        if is_opaque {
            let any = HeaderName { path: PathBuf::new(), angled: false };
            for folder in self.candidates(id, &any).collect::<Vec<_>>() {
                if !computed.in_reach.contains_key(&folder) {
                    let mut headers = Vec::new();
                    for path in discover::files_below(&folder).iter().filter(|path| is_header(path)) {
                        headers.extend(self.load(path)?);
                    }
                    computed.in_reach.insert(folder.clone(), headers.into());
                }
                possible.push(Rc::clone(&computed.in_reach[&folder]));
            }
        }
        Ok(possible)
    }

    /// The already loaded file that a name means in `includer`.
    pub fn find(&self, includer: FileId, name: &HeaderName) -> Option<FileId> {
        self.candidates(includer, name).find_map(|path| self.id_of(&path).or_else(|| self.id_of(&normalize(&path))))
    }

    pub fn id_of(&self, path: &Path) -> Option<FileId> {
        self.known.get(path.as_os_str()).copied().flatten()
    }

    pub fn search_path(&self) -> &SearchPath {
        &self.search
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.nodes.iter().map(|node| &node.file).enumerate()
    }

    /// A file's header references, in order, with what each means.
    pub fn edges(&self, id: FileId) -> impl Iterator<Item = (&Reference, Option<FileId>)> {
        self.nodes[id].edges.iter().map(move |edge| (&self[id].references[edge.reference], edge.target))
    }

    /// What the includes name that lead to no file of the graph, with repeats.
    pub fn outside_headers(&self) -> impl Iterator<Item = &HeaderName> {
        let edges = self.files().flat_map(|(id, _)| self.edges(id));
        edges.filter(|(_, target)| target.is_none()).map(|(reference, _)| &reference.name)
    }

    /// The reference in an `#include` segment, unless it is computed.
    pub fn edge_at(&self, id: FileId, segment: usize) -> Option<(&Reference, Option<FileId>)> {
        let Node { file, edges, .. } = &self.nodes[id];
        let edge = edges.get(edges.partition_point(|edge| file.references[edge.reference].segment < segment))?;
        Some((&file.references[edge.reference], edge.target)).filter(|(reference, _)| reference.segment == segment)
    }

    /// A file and all that it may include, itself first.
    pub fn closure(&self, root: FileId) -> Vec<FileId> {
        let (mut files, mut seen) = (vec![root], FxHashSet::with_capacity_and_hasher(USUAL_CLOSURE, FxBuildHasher));
        seen.insert(root);
        let mut next = 0;
        while let Some(node) = files.get(next).map(|&id| &self.nodes[id]) {
            let targets = node
                .edges
                .iter()
                .filter_map(|edge| edge.target)
                .chain(node.possible.iter().flat_map(|list| list.iter().copied()));
            files.extend(targets.filter(|&target| seen.insert(target)));
            next += 1;
        }
        files
    }

    /// The files that another file names in an `#include`.
    pub fn included_files(&self) -> FxHashSet<FileId> {
        let targets = |id| self.edges(id).filter_map(|(_, target)| target).filter(move |&target| target != id);
        self.files().flat_map(|(id, _)| targets(id)).collect()
    }
}
