//! Lists the files below a folder, in time that is linear in its size however its links are tangled.

use std::collections::VecDeque;
use std::io::{Error, ErrorKind, Result};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::host::ledger::LEDGER_FILE;
use crate::host::observed::{self, Seen};
use crate::host::process::is_interrupted;

/// A folder is listed by this many of the ways that lead to it, the shortest first, since a glob may need any of them.
const WAYS_TO_A_FOLDER: usize = 4;
const CMAKE_MARKER: &str = "CMakeCache.txt";
const OUTPUT_MARKERS: [&str; 4] = [LEDGER_FILE, "CACHEDIR.TAG", CMAKE_MARKER, "pyvenv.cfg"];

/// What a walk has found, sorted. Hidden entries are left out.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    /// The folders of build output that it did not enter, each with the name of the file that marks it.
    pub skipped: Vec<(PathBuf, &'static str)>,
    /// The first folder that could not be listed.
    pub error: Option<Error>,
}

/// It looks `depth` folders deep, counting `root`, and stops once it has `limit` files.
pub fn list(root: &Path, depth: usize, limit: usize) -> Listing {
    let mut walk = Walk { root, ways: FxHashMap::default(), pending: VecDeque::new(), listing: Listing::default() };
    walk.pending.push_back((root.to_owned(), depth));
    while let Some((folder, depth)) = walk.pending.pop_front() {
        if is_interrupted() {
            walk.listing.error = Some(ErrorKind::Interrupted.into());
            break;
        }
        if walk.listing.files.len() >= limit {
            break;
        }
        if let Err(cause) = walk.enter(&folder, depth) {
            walk.listing.error.get_or_insert(Error::other(format!("{}: {cause}", folder.display())));
        }
    }
    walk.listing.files.sort_unstable();
    walk.listing
}

struct Walk<'a> {
    root: &'a Path,
    /// For each device and inode, the paths by which it has been listed.
    ways: FxHashMap<(u64, u64), Vec<PathBuf>>,
    /// Real folders go to the front and links to the back, so that every folder is first reached by its own path.
    pending: VecDeque<(PathBuf, usize)>,
    listing: Listing,
}

impl Walk<'_> {
    fn enter(&mut self, folder: &Path, depth: usize) -> Result<()> {
        let found = match folder.metadata() {
            Ok(found) if found.is_dir() => found,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return Err(cause),
            _ => {
                observed::path(folder);
                return Ok(());
            }
        };
        let ways = self.ways.entry((found.dev(), found.ino())).or_default();
        // A link that loops holds no source.
        if ways.len() == WAYS_TO_A_FOLDER || ways.iter().any(|way| folder.starts_with(way)) {
            return Ok(());
        }
        ways.push(folder.to_owned());
        if folder != self.root
            && let Some(marker) = output_marker(folder)
        {
            self.listing.skipped.push((folder.to_owned(), marker));
            return Ok(());
        }
        observed::sight(folder, Seen::of(&found));
        let entries =
            folder.read_dir()?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))));
        let mut entries = entries.collect::<Result<Vec<_>>>()?;
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        for (name, kind) in entries {
            if name.as_encoded_bytes().starts_with(b".") || name == "CMakeFiles" {
                continue;
            }
            let path = folder.join(name);
            if kind.is_symlink() {
                observed::path(&path);
            }
            if kind.is_file() || (kind.is_symlink() && path.is_file()) {
                self.listing.files.push(path);
            } else if depth > 1 && kind.is_dir() {
                self.pending.push_front((path, depth - 1));
            } else if depth > 1 && kind.is_symlink() {
                self.pending.push_back((path, depth - 1));
            }
        }
        Ok(())
    }
}

/// The file that marks a folder as a build's output, ours or another tool's.
fn output_marker(folder: &Path) -> Option<&'static str> {
    let marker = OUTPUT_MARKERS.into_iter().find(|marker| folder.join(marker).exists())?;
    observed::sight(&folder.join(marker), Seen::Something);
    if marker == CMAKE_MARKER {
        // `cmake .` leaves its cache among the sources.
        let script = folder.join("CMakeLists.txt");
        observed::path(&script);
        if script.exists() {
            return None;
        }
    }
    Some(marker)
}
