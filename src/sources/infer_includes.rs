//! Works out the include folders that a tree needs from its own includes.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover;
use super::file::{HeaderName, Reference};
use super::folder_index::{FolderIndex, SearchPath};
use super::graph::{FileId, IncludeGraph};
use super::segments::Role;
use super::system_headers::is_system_header;
use crate::diagnostic::{Diagnostic, Level, Result, quoted_list};
use crate::host::files::{joined, normalize, parent, relative};
use crate::vocabulary::Define;

/// The files of a tree, by their last name.
#[derive(Debug)]
pub struct HeaderIndex<'a>(FxHashMap<&'a OsStr, Vec<&'a Path>>);

impl<'a> HeaderIndex<'a> {
    pub fn new(files: &'a [PathBuf]) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for path in files {
            by_name.entry(path.file_name().unwrap_or_default()).or_default().push(path.as_path());
        }
        Self(by_name)
    }

    /// The files that `name` would mean if the right folder were searched.
    pub fn matches(&self, name: &Path) -> impl Iterator<Item = &'a Path> {
        let name = normalize(name);
        let files = self.0.get(name.file_name().unwrap_or_default()).into_iter().flatten().copied();
        files.filter(move |path| path.ends_with(&name))
    }

    /// The folders in which `name` is found, leaving out second ways to one file.
    fn folders_for(&self, name: &Path) -> Vec<&'a Path> {
        let depth = normalize(name).components().filter(|part| matches!(part, Component::Normal(_))).count();
        let mut files: Vec<_> = self.matches(name).collect();
        if files.len() > 1 {
            let mut seen = FxHashSet::default();
            files.retain(|path| seen.insert(path.canonicalize().ok()));
        }
        files.into_iter().filter_map(|path| path.ancestors().nth(depth)).collect()
    }

    /// The folders holding a file that would hide a system header.
    fn shadowing_folders(&self) -> FxHashSet<&'a Path> {
        let shadows = self.0.iter().filter(|(name, _)| is_system_header(Path::new(name)));
        shadows.flat_map(|(_, files)| files.iter().map(|path| parent(path))).collect()
    }
}

/// A header that the given folders do not supply.
struct Wanted<'a> {
    folders: Vec<&'a Path>,
    /// The file and token of its first include, or of its first unconditional one.
    site: (FileId, usize),
    is_certain: bool,
}

/// Links `graph`, adding to `search` each folder that alone holds a header which is otherwise missing.
/// Returns the headers that several folders could supply; those included unconditionally are errors.
pub fn infer(
    graph: &mut IncludeGraph,
    search: &mut SearchPath,
    defines: &[Define],
    root: &Path,
    index: &HeaderIndex<'_>,
) -> Result<Vec<Diagnostic>> {
    let (given, given_index, shadowing) = (search.clone(), FolderIndex::on_disk(search), index.shadowing_folders());
    let mut wanted: BTreeMap<OsString, Wanted<'_>> = BTreeMap::new();
    let mut inferred: Vec<(&Path, bool)> = Vec::new();
    let (mut places, mut examined) = (FxHashMap::default(), 0);
    loop {
        graph.link(search, defines)?;
        let before = inferred.clone();
        for (id, file) in graph.files().skip(examined) {
            for (reference, _) in graph.edges(id).filter(|(r, _)| needs_inference(graph, id, r, &given_index)) {
                let HeaderName { path, angled } = &reference.name;
                let (site, is_certain) = ((id, reference.tokens.start), !file.is_conditional(reference.segment));
                let header = wanted.entry(path.into()).or_insert_with(|| Wanted {
                    folders: index.folders_for(path),
                    site,
                    is_certain,
                });
                if is_certain && !header.is_certain {
                    (header.site, header.is_certain) = (site, true);
                }
                // A wrapper that includes its own name means another file of that name.
                if let [folder] = header.folders[..]
                    && joined(folder, path).as_os_str() != file.path
                {
                    let place = *places.entry(folder).or_insert(inferred.len());
                    if place == inferred.len() {
                        inferred.push((folder, false));
                    }
                    inferred[place].1 |= angled;
                }
            }
        }
        if inferred == before {
            break;
        }
        examined = graph.files().len();
        *search = given.clone();
        for &(folder, serves_angled) in &inferred {
            let list = if shadowing.contains(folder) && !serves_angled { &mut search.quoted } else { &mut search.all };
            list.push(folder.to_owned());
        }
    }

    let ambiguities = wanted.into_iter().filter_map(|(name, Wanted { folders, site: (id, token), is_certain })| {
        let searched = folders.iter().filter(|folder| places.contains_key(*folder)).count();
        if folders.len() < 2 || (searched == 1 && !is_certain) {
            return None;
        }
        let candidates =
            quoted_list(folders.iter().map(|folder| relative(&folder.join(&name), root).display().to_string()));
        let level = if is_certain { Level::Error } else { Level::Warning };
        let diagnostic =
            Diagnostic::new(level, "ambiguous-header", format!("`{}` could be any of {candidates}", name.display()));
        Some(
            graph[id].locate(
                diagnostic.hint("choose its folder with -I DIR, or with `include` in kernelwright.toml"),
                token,
            ),
        )
    });
    Ok(ambiguities.collect())
}

/// The files around a lone source that may be its headers. Its folder may be huge, so it is listed only if need be.
pub fn neighbours(
    graph: &mut IncludeGraph,
    search: &SearchPath,
    defines: &[Define],
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    graph.link(search, defines)?;
    let given = FolderIndex::on_disk(search);
    let lacks_a_header = graph
        .files()
        .any(|(id, _)| graph.edges(id).any(|(reference, _)| needs_inference(graph, id, reference, &given)));
    Ok(if lacks_a_header { discover::files_below(folder) } else { Vec::new() })
}

/// Whether a reference names a project header that neither its own folder nor the given ones supply.
fn needs_inference(graph: &IncludeGraph, id: FileId, reference: &Reference, given: &FolderIndex) -> bool {
    let name = &reference.name;
    let is_given = || {
        let mut candidates = given.folders(name, parent(&graph[id].path)).map(|folder| joined(folder, &name.path));
        candidates.any(|path| graph.id_of(&path).is_some())
    };
    let is_include = matches!(graph[id].segments[reference.segment].role, Role::Include | Role::Define);
    is_include && !is_system_header(&name.path) && !is_given()
}
