//! Tells cargo when to run the script again, from what the build looked at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::link_lines::text;
use crate::diagnostic::Diagnostic;
use crate::host::observed::{Observed, Seen};

/// Cargo sets these itself, or they differ between an editor and a terminal and change no result by themselves.
const UNWATCHED: [&str; 11] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "HOME",
    "MAX_JOBS",
    "NUM_JOBS",
    "OUT_DIR",
    "TARGET",
    "HOST",
    "PROFILE",
    "DEBUG",
    "OPT_LEVEL",
];

/// `root` is the project and `out` the folder that it is built in, with their links resolved.
pub fn of(observed: &Observed, root: &Path, out: &Path, warnings: &mut Vec<Diagnostic>) -> Vec<String> {
    // To cargo, a path that does not exist has always changed. The folder that would hold it is watched.
    let present = observed.paths.iter().filter(|(_, seen)| matches!(seen, Seen::Stamp(_)));
    let real: BTreeSet<_> = present.filter_map(|(path, _)| Path::new(path).canonicalize().ok()).collect();
    let mut watched = BTreeSet::new();
    for path in real.into_iter().filter(|path| !path.starts_with(out)) {
        // Cargo scans a folder to its full depth, so it must hold neither cargo's output nor half the machine.
        if out.starts_with(&path) && path.starts_with(root) {
            let message =
                format!("cargo will not notice a new file directly in {}, which holds OUT_DIR", path.display());
            warnings.push(Diagnostic::warning("unwatched-folder", message).hint("keep the kernels in a subfolder"));
        } else if !out.starts_with(&path) && (path.starts_with(root) || !is_vast(&path, root)) {
            watched.extend(path.ancestors().find(|path| text(path).is_ok()).map(PathBuf::from));
        }
    }
    let variables = observed.variables.iter();
    let variables = variables.filter(|name| !name.starts_with("CARGO_") && !UNWATCHED.contains(&name.as_str()));
    let files = watched.iter().map(|path| format!("cargo:rerun-if-changed={}", path.display()));
    files.chain(variables.map(|name| format!("cargo:rerun-if-env-changed={name}"))).collect()
}

/// A folder above the project, or one of shared libraries.
fn is_vast(path: &Path, root: &Path) -> bool {
    let is_library = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().contains(".so.");
    root.starts_with(path) || path.read_dir().is_ok_and(|entries| entries.flatten().any(is_library))
}
