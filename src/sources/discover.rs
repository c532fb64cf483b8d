//! Finding files: walks, ignore files and globs.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use super::walk::{self, Listing};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::files::{below, parent, relative};
use crate::host::ledger::LOCK_FILE;
use crate::host::observed;

/// A search for headers stops after this many files, in case it started in a home folder.
const SEARCH_LIMIT: usize = 500_000;
/// Likewise, the look for sources in a folder of build output.
const GLANCE_LIMIT: usize = 2_000;
const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// The readable files below `root`, as candidates for a header.
pub fn files_below(root: &Path) -> Vec<PathBuf> {
    walk::list(root, usize::MAX, SEARCH_LIMIT).files
}

/// All that is below `root`. An unreadable folder is an error, since it may hold sources.
pub fn all_below(root: &Path) -> Result<Listing> {
    let mut listing = walk::list(root, usize::MAX, usize::MAX);
    listing.error.take().map_or(Ok(listing), Err).cannot("list", root)
}

impl Listing {
    /// A warning for each folder of build output that holds a file which would otherwise have been taken.
    pub fn passed_over(&self, root: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (folder, marker) in self.skipped.iter().filter(|(folder, _)| !folder.join(LOCK_FILE).exists()) {
            // Another tool's output changes all the time, and only this warning depends on it.
            let files = observed::suspended(|| walk::list(folder, usize::MAX, GLANCE_LIMIT).files);
            if let Some(file) = files.iter().find(|file| is_wanted(file)) {
                let (folder, file) = (relative(folder, root), relative(file, root));
                let message = format!(
                    "`{}` is left out with the rest of `{}`, which its {marker} marks as a build's output",
                    file.display(),
                    folder.display()
                );
                let hint = format!("remove {marker} if these are sources; if not, excluding the folder silences this");
                warnings.push(Diagnostic::warning("source-left-out", message).hint(hint));
            }
        }
        warnings
    }
}

/// The files that the tree's own `.gitignore` and `.ignore` files do not rule out.
pub fn unignored_files(root: &Path) -> Vec<PathBuf> {
    let (mut files, mut rules) = (files_below(root), IgnoreRules::of(root));
    files.retain(|file| !rules.ignore(file));
    files
}

/// The `.gitignore` and `.ignore` files of a tree, read as they are needed.
pub struct IgnoreRules<'a> {
    root: &'a Path,
    /// Each folder's own rules; `None` if the folder is itself ignored.
    folders: FxHashMap<PathBuf, Option<Gitignore>>,
}

impl<'a> IgnoreRules<'a> {
    pub fn of(root: &'a Path) -> Self {
        Self { root, folders: FxHashMap::default() }
    }

    pub fn ignore(&mut self, file: &Path) -> bool {
        self.rule_out(file, false)
    }

    fn rule_out(&mut self, path: &Path, is_folder: bool) -> bool {
        if below(path, self.root).is_none() {
            return false;
        }
        let folder = parent(path);
        if !self.folders.contains_key(folder) {
            let rules = if self.rule_out(folder, true) { None } else { Some(rules_in(folder)) };
            self.folders.insert(folder.to_owned(), rules);
        }
        // The nearest rule that speaks of it decides.
        for rules in folder.ancestors().map_while(|folder| self.folders.get(folder)) {
            let Some(verdict) = rules.as_ref().map(|rules| rules.matched(path, is_folder)) else { return true };
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

fn rules_in(folder: &Path) -> Gitignore {
    let mut rules = GitignoreBuilder::new(folder);
    for file in [".gitignore", ".ignore"].map(|name| folder.join(name)) {
        if file.symlink_metadata().is_ok() {
            observed::path(&file);
            rules.add(file);
        }
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

pub(super) fn glob(pattern: &str) -> std::result::Result<Glob, String> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map_err(|cause| format!("`{pattern}` is not a glob: {}", cause.kind()))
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
    Ok(expand_glob_and_warn(base, pattern, |_| false)?.0)
}

/// Likewise, with warnings of the matches in build output that are `wanted`.
pub fn expand_glob_and_warn(
    base: &Path,
    pattern: &str,
    is_wanted: impl Fn(&Path) -> bool,
) -> std::result::Result<(Vec<PathBuf>, Vec<Diagnostic>), String> {
    let (start, rest) = split_glob(pattern);
    if base.join(pattern).is_file() {
        observed::path(&base.join(pattern));
        return Ok((vec![base.join(pattern)], Vec::new()));
    }
    if rest.is_empty() {
        return Ok(Default::default());
    }
    let (start, glob) = (base.join(start), glob(rest)?.compile_matcher());
    let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
    let mut listing = walk::list(&start, depth, usize::MAX);
    if let Some(cause) = listing.error {
        return Err(cause.to_string());
    }
    let matches = |path: &Path| path.strip_prefix(&start).is_ok_and(|below| glob.is_match(below));
    let warnings = listing.passed_over(base, |path| matches(path) && is_wanted(path));
    listing.files.retain(|path| matches(path));
    Ok((listing.files, warnings))
}
