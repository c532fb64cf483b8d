//! Where each file lives in the mirror.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::host::files::{below, joined, normalize, parent, relative};
use crate::sources::file::HeaderName;
use crate::sources::folder_index::{FolderIndex, SearchPath};
use crate::sources::graph::{FileId, IncludeGraph};

/// Holds the files from outside the tree that it includes.
const EXTERNAL_FOLDER: &str = "kernelwright_external";

fn rename_part(name: &OsStr) -> OsString {
    let mut bytes = name.as_bytes().to_vec();
    for (cuda, hip) in [(b"cuda", b"hip"), (b"CUDA", b"HIP")] {
        while let Some(at) = bytes.windows(cuda.len()).position(|window| window == cuda) {
            bytes.splice(at..at + cuda.len(), *hip);
        }
    }
    OsString::from_vec(bytes)
}

pub fn rename_folder(path: &Path) -> PathBuf {
    rename_part(path.as_os_str()).into()
}

/// `cuda` becomes `hip` in folders and the stem, and `.cu` becomes `.hip`. The rest is kept to the byte.
pub fn rename_file(path: &Path) -> PathBuf {
    if below(path, Path::new(COMPAT_FOLDER)).is_some() {
        return path.to_owned();
    }
    let bytes = path.as_os_str().as_bytes();
    let (front, suffix) =
        bytes.split_at(bytes.len() - path.extension().map_or(0, |suffix| suffix.len() + 1).min(bytes.len()));
    let mut renamed = rename_part(OsStr::from_bytes(front));
    renamed.push(OsStr::from_bytes(if suffix == b".cu" { b".hip" } else { suffix }));
    renamed.into()
}

/// A path from the mirror's root, before renaming. Files outside go under the number of `..` that lead to them.
pub fn place(root: &Path, path: &Path) -> PathBuf {
    if let Some(inside) = below(path, root) {
        return inside.to_owned();
    }
    let way = relative(path, root);
    let climbs = way.components().take_while(|part| *part == Component::ParentDir).count();
    if climbs == 0 {
        return way;
    }
    Path::new(EXTERNAL_FOLDER).join(climbs.to_string()).components().chain(way.components().skip(climbs)).collect()
}

#[derive(Debug)]
pub struct Layout {
    homes: Vec<PathBuf>,
    residents: FxHashMap<OsString, FileId>,
    /// The include folders that are inside the tree, as the mirror names them.
    pub search: SearchPath,
    index: FolderIndex,
    /// The files with each last name.
    by_name: FxHashMap<OsString, Vec<FileId>>,
    keeps_names: bool,
    /// The mirror is laid over the files themselves, so an absolute name still leads to its file.
    is_in_place: bool,
}

impl Layout {
    /// `homes` holds the mirror path of each file of the graph.
    pub fn new(root: &Path, graph: &IncludeGraph, homes: Vec<PathBuf>) -> Self {
        Self::with_homes(root, graph, homes, false)
    }

    /// For a mirror in which nothing is renamed.
    pub fn unrenamed(root: &Path, graph: &IncludeGraph) -> Self {
        Self::with_homes(root, graph, graph.files().map(|(_, file)| place(root, &file.path)).collect(), true)
    }

    fn with_homes(root: &Path, graph: &IncludeGraph, homes: Vec<PathBuf>, keeps_names: bool) -> Self {
        let residents = homes.iter().map(OsString::from).zip(0..).collect();
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (id, home) in homes.iter().enumerate() {
            by_name.entry(home.file_name().unwrap_or_default().to_owned()).or_default().push(id);
        }
        let (search, index) = Default::default();
        let mut layout = Self {
            homes,
            residents,
            search,
            index,
            by_name,
            keeps_names,
            is_in_place: keeps_names && root == Path::new("/"),
        };
        let inside = |folders: &[PathBuf]| {
            folders.iter().filter(|folder| folder.starts_with(root)).map(|folder| layout.folder(root, folder)).collect()
        };
        let SearchPath { quoted, all } = graph.search_path();
        layout.search = SearchPath { quoted: inside(quoted), all: inside(all) };
        layout.index = FolderIndex::of_files(&layout.search, &layout.homes);
        layout
    }

    /// Where a folder of the sources is in the mirror.
    pub fn folder(&self, root: &Path, folder: &Path) -> PathBuf {
        let place = place(root, folder);
        if self.keeps_names { place } else { rename_folder(&place) }
    }

    /// What a file's name, or the name by which it is included, is in the mirror.
    pub fn renamed(&self, name: &Path) -> PathBuf {
        if self.keeps_names { name.to_owned() } else { rename_file(name) }
    }

    /// For a private mirror, where a file whose new name is taken can simply get another.
    pub fn without_collisions(root: &Path, graph: &IncludeGraph) -> Self {
        let places: Vec<_> = graph.files().map(|(_, file)| place(root, &file.path)).collect();
        let mut homes: Vec<_> = places.iter().map(|place| rename_file(place)).collect();
        for (first, second) in collisions(&homes) {
            homes[first].clone_from(&places[first]);
            homes[second].clone_from(&places[second]);
        }
        Self::new(root, graph, homes)
    }

    pub fn home(&self, id: FileId) -> &Path {
        &self.homes[id]
    }

    pub fn resident(&self, path: &Path) -> Option<FileId> {
        let path = if self.is_in_place { path.strip_prefix("/").unwrap_or(path) } else { path };
        self.residents.get(path.as_os_str()).copied()
    }

    /// The file that a compiler would find for `name` in the mirror.
    pub fn find(&self, includer: FileId, name: &HeaderName) -> Option<FileId> {
        let folders =
            self.index.folders(name, parent(self.home(includer))).chain((!name.angled).then_some(Path::new("")));
        folders.into_iter().find_map(|folder| self.resident(&normalize(&joined(folder, &name.path))))
    }

    /// Whether `name` is sure to lead to `target` in the mirror. `a/../b.h` needs a folder `a`, which it may lack, as
    /// it may the include folder from which `../b.h` starts.
    pub fn leads_to(&self, includer: FileId, name: &HeaderName, target: FileId) -> bool {
        let mut after_climbs = name.path.components().skip_while(|part| !matches!(part, Component::Normal(_)));
        let first = self.found_first(includer, name);
        !after_climbs.any(|part| part == Component::ParentDir)
            && self.find(includer, name) == Some(target)
            && first.map_or(!name.path.starts_with(".."), |first| first == target)
    }

    /// The file that `"name"` means before any include folder is tried: one beside the includer, or else one at the
    /// mirror's root, which is searched for the compatibility headers though the sources' root is not.
    pub fn found_first(&self, includer: FileId, name: &HeaderName) -> Option<FileId> {
        let folders = [parent(self.home(includer)), Path::new("")].into_iter().filter(|_| !name.angled);
        folders.into_iter().find_map(|folder| self.resident(&normalize(&joined(folder, &name.path))))
    }

    /// The name that leads straight from a folder of the mirror to `target`.
    pub fn direct_name(&self, from: &Path, target: FileId) -> HeaderName {
        let root = Path::new("/");
        HeaderName { path: relative(&root.join(self.home(target)), &root.join(from)), angled: false }
    }

    pub fn has_file_ending_in(&self, suffix: &Path) -> bool {
        let named = self.by_name.get(suffix.file_name().unwrap_or_default());
        named.into_iter().flatten().any(|&id| self.homes[id].ends_with(suffix))
    }
}

/// Pairs of indices whose relative paths are the same, or of which one is a folder of the other.
pub fn collisions(paths: &[PathBuf]) -> Vec<(usize, usize)> {
    let mut owners = FxHashMap::default();
    let mut pairs = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        pairs.extend(owners.insert(path.as_os_str(), index).map(|earlier| (earlier, index)));
    }
    for (index, path) in paths.iter().enumerate() {
        let mut folders = std::iter::successors(Some(parent(path)), |folder| Some(parent(folder)))
            .take_while(|f| !f.as_os_str().is_empty());
        pairs.extend(folders.find_map(|folder| Some((*owners.get(folder.as_os_str())?, index))));
    }
    pairs
}

/// `first` and `second` are relative to `root`.
pub fn collision_error(root: &Path, first: &Path, second: &Path, home: &Path) -> Diagnostic {
    let message = format!("`{}` and `{}` would both become `{}`", first.display(), second.display(), home.display());
    Diagnostic::error("rename-collision", message)
        .at(&root.join(first), 1)
        .hint("rename one of them, or leave one out with --exclude")
}

pub const COMPAT_FOLDER: &str = "kernelwright_compat";

pub fn part_path(part: &str) -> PathBuf {
    Path::new(COMPAT_FOLDER).join(format!("{part}.h"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_folders_stems_and_the_cu_suffix_only() {
        let renamed = |path| rename_file(Path::new(path)).into_os_string().into_string().unwrap();
        assert_eq!(renamed("common/cuda/ball_cuda_kernel.cuh"), "common/hip/ball_hip_kernel.cuh");
        assert_eq!(renamed("./CUDA/../Cuda/a.cu"), "./HIP/../Cuda/a.hip");
        assert_eq!(renamed("cuda.cuda"), "hip.cuda");
    }

    #[test]
    fn a_file_collides_with_a_folder_of_its_name() {
        assert_eq!(collisions(&["hip".into(), "hip/a.h".into(), "b.h".into(), "b.h".into()]), [(2, 3), (0, 1)]);
    }
}
