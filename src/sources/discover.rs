//! Finding files: walks, globs and exclusions.

use std::fs::FileType;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::diagnostic::{IoContext, Result};
use crate::host::files::normalize;
use crate::host::ledger::LEDGER_FILE;
use crate::host::observed::{self, Seen};

/// A search for headers stops after this many entries, in case it started in a home folder.
const SEARCH_LIMIT: usize = 500_000;
const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Whether a folder holds a build's output, ours or another tool's.
fn is_output_folder(folder: &Path) -> bool {
    let markers = [LEDGER_FILE, "CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg"].map(|marker| folder.join(marker));
    markers.iter().find(|marker| marker.exists()).inspect(|marker| observed::sight(marker, Seen::Something)).is_some()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The files below `root`, sorted, leaving out hidden entries and build output.
fn walk(root: &Path, depth: usize) -> impl Iterator<Item = std::io::Result<PathBuf>> {
    let mut walk = Walk { pending: Vec::new(), depth };
    let start = walk.enter(root);
    start.err().map(Err).into_iter().chain(walk)
}

/// `walkdir` lists a folder before its caller learns of it, which is too late to observe it.
struct Walk {
    pending: Vec<OpenFolder>,
    depth: usize,
}

/// Its device and inode, and its remaining entries in reverse.
type OpenFolder = ((u64, u64), Vec<(PathBuf, FileType)>);

impl Walk {
    fn enter(&mut self, folder: &Path) -> std::io::Result<()> {
        let named = |cause: std::io::Error| std::io::Error::other(format!("{}: {cause}", folder.display()));
        let found = match folder.metadata() {
            Ok(found) if found.is_dir() => found,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return Err(named(cause)),
            _ => {
                observed::path(folder);
                return Ok(());
            }
        };
        let identity = (found.dev(), found.ino());
        // A link that loops holds no source.
        if self.pending.iter().any(|(open, _)| *open == identity)
            || (!self.pending.is_empty() && is_output_folder(folder))
        {
            return Ok(());
        }
        observed::sight(folder, Seen::of(&found));
        let entries =
            folder.read_dir().map_err(named)?.map(|entry| entry.and_then(|it| Ok((it.path(), it.file_type()?))));
        let mut entries = entries.collect::<std::io::Result<Vec<_>>>().map_err(named)?;
        entries.sort_unstable_by(|(a, _), (b, _)| b.as_os_str().cmp(a.as_os_str()));
        self.pending.push((identity, entries));
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = std::io::Result<PathBuf>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some((path, kind)) = self.pending.last_mut()?.1.pop() else {
                self.pending.pop();
                continue;
            };
            if is_hidden(&path) {
                continue;
            }
            if kind.is_symlink() {
                observed::path(&path);
            }
            if kind.is_file() || (kind.is_symlink() && path.is_file()) {
                return Some(Ok(path));
            }
            if self.pending.len() < self.depth
                && let Err(cause) = self.enter(&path)
            {
                return Some(Err(cause));
            }
        }
    }
}

/// The readable files below `root`, as candidates for a header.
pub fn files_below(root: &Path) -> Vec<PathBuf> {
    walk(root, usize::MAX).take(SEARCH_LIMIT).flatten().collect()
}

/// The files below `root`. An unreadable folder is an error, since it may hold sources.
pub fn all_files_below(root: &Path) -> Result<Vec<PathBuf>> {
    walk(root, usize::MAX).map(|path| path.cannot("list", root)).collect()
}

/// The files that the tree's own `.gitignore` and `.ignore` files do not rule out.
pub fn unignored_files(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.parents(false).git_global(false).git_exclude(false).require_git(false).follow_links(true);
    let observe_rules = |folder: &Path| {
        let rules = [".gitignore", ".ignore"].map(|name| folder.join(name));
        rules.iter().filter(|file| file.symlink_metadata().is_ok()).for_each(|file| observed::path(file));
    };
    observe_rules(root);
    walk.filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_wanted = !(is_folder && is_output_folder(entry.path()));
        if is_folder && is_wanted {
            observe_rules(entry.path());
        }
        is_wanted
    });
    walk.build().flatten().map(ignore::DirEntry::into_path).collect()
}

fn matcher(pattern: &str) -> std::result::Result<GlobMatcher, String> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|cause| format!("`{pattern}` is not a glob: {}", cause.kind()))
}

/// Splits a glob into its leading plain path and the rest.
pub fn split_glob(pattern: &str) -> (&str, &str) {
    match pattern.find(GLOB_CHARACTERS) {
        None => (pattern, ""),
        Some(first) => pattern.split_at(pattern[..first].rfind('/').map_or(0, |slash| slash + 1)),
    }
}

/// The files that a glob matches from `base`. `*` stays within a folder, and `**` does not.
pub fn expand_glob(base: &Path, pattern: &str) -> std::result::Result<Vec<PathBuf>, String> {
    if base.join(pattern).is_file() {
        observed::path(&base.join(pattern));
        return Ok(vec![base.join(pattern)]);
    }
    let (start, rest) = split_glob(pattern);
    let (start, glob) = (base.join(start), matcher(rest)?);
    let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
    let files: Vec<_> =
        walk(&start, depth).collect::<std::result::Result<_, _>>().map_err(|cause| cause.to_string())?;
    let matches =
        |path: &PathBuf| !rest.is_empty() && path.strip_prefix(&start).is_ok_and(|below| glob.is_match(below));
    Ok(files.into_iter().filter(matches).collect())
}

/// One `exclude` glob. Without a slash it matches a name at any depth; a folder takes all below it.
#[derive(Clone, Debug)]
pub struct Exclusion {
    pub pattern: String,
    /// For each folder that the glob may be relative to: where it starts, and the rest.
    starts: Vec<PathBuf>,
    rest: Option<GlobMatcher>,
    is_anywhere: bool,
}

impl Exclusion {
    pub fn new(pattern: &str, bases: &[&Path]) -> std::result::Result<Self, String> {
        let trimmed = pattern.trim_end_matches('/');
        let anywhere = format!("**/{trimmed}");
        let (start, rest) = split_glob(if trimmed.contains('/') { trimmed } else { &anywhere });
        let is_anywhere = start.is_empty() && rest.starts_with("**/");
        let bases = if is_anywhere { &bases[..1] } else { bases };
        let starts = bases.iter().map(|base| normalize(&base.join(start))).collect();
        let rest = (!rest.is_empty()).then(|| matcher(rest)).transpose()?;
        Ok(Self { pattern: pattern.to_owned(), starts, rest, is_anywhere })
    }

    pub fn matches(&self, path: &Path) -> bool {
        let path = normalize(path);
        self.starts.iter().any(|start| match &self.rest {
            None => path.starts_with(start),
            Some(glob) => {
                let below = crate::host::files::relative(&path, start);
                // A source outside the tree is still at "any depth".
                let is_in_reach = !below.starts_with("..") || self.is_anywhere;
                is_in_reach && below.ancestors().any(|part| part.file_name().is_some() && glob.is_match(part))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exclusions_take_names_paths_and_folders() {
        let excludes =
            |pattern, path: &str| Exclusion::new(pattern, &[Path::new("/p")]).unwrap().matches(Path::new(path));
        assert!(excludes("moe_*.cu", "/p/src/moe/moe_a.cu"));
        assert!(excludes("**/parrots*", "/p/parrots/a.cpp"));
        assert!(excludes("src/old/", "/p/src/old/a.cu"));
        assert!(excludes("./src/*.cu", "/p/src/a.cu"));
        assert!(!excludes("src/*.cu", "/p/src/deep/a.cu"));
        assert!(!excludes("p", "/p/a.cu"));
        assert!(!excludes("old/**", "/p/a.cu") && !excludes("old/**/*.cu", "/p/a.cu"));
        assert!(excludes("a.cu", "/elsewhere/a.cu"));
    }
}
