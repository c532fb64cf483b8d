//! `exclude` globs, matched all at once.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashMap;

use super::discover::{glob, split_glob};
use crate::host::files::{normalize, relative};

/// Without a slash a glob matches a name at any depth; a folder takes all below it.
#[derive(Debug, Default)]
pub struct Exclusions {
    pub patterns: Vec<String>,
    /// The indices of the patterns that are plain paths.
    paths: FxHashMap<PathBuf, Vec<usize>>,
    /// The others, by the folder in which they start.
    by_start: FxHashMap<PathBuf, Group>,
    /// Those for any depth, which reach a source outside the tree too, and the tree's root.
    anywhere: Option<(PathBuf, Group)>,
}

#[derive(Debug)]
struct Group {
    globs: GlobSet,
    indices: Vec<usize>,
}

impl Group {
    fn new(members: Vec<(usize, Glob)>) -> Result<Self, (usize, String)> {
        let (mut builder, mut indices) = (GlobSetBuilder::new(), Vec::new());
        for (index, glob) in members {
            builder.add(glob);
            indices.push(index);
        }
        Ok(Self { globs: builder.build().map_err(|cause| (indices[0], cause.to_string()))?, indices })
    }

    fn add_matches(&self, below_start: &Path, found: &mut Vec<usize>) {
        for part in below_start.ancestors().filter(|part| part.file_name().is_some()) {
            found.extend(self.globs.matches(part).into_iter().map(|member| self.indices[member]));
        }
    }
}

impl Exclusions {
    /// A pattern may be relative to any of `bases`, of which the first is the tree's root.
    /// The error is the index of one that is no glob, and why.
    pub fn new(patterns: Vec<String>, bases: &[&Path]) -> Result<Self, (usize, String)> {
        let (mut exclusions, mut anywhere) = (Self::default(), Vec::new());
        let mut by_start: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, pattern) in patterns.iter().enumerate() {
            let trimmed = pattern.trim_end_matches('/');
            let whole = if trimmed.contains('/') { trimmed.to_owned() } else { format!("**/{trimmed}") };
            let (start, rest) = split_glob(&whole);
            let starts = bases.iter().map(|base| normalize(&base.join(start)));
            if rest.is_empty() {
                starts.for_each(|path| exclusions.paths.entry(path).or_default().push(index));
                continue;
            }
            let member = (index, glob(rest).map_err(|why| (index, why))?);
            if start.is_empty() && rest.starts_with("**/") {
                anywhere.push(member);
            } else {
                starts.for_each(|start| by_start.entry(start).or_default().push(member.clone()));
            }
        }
        for (start, members) in by_start {
            exclusions.by_start.insert(start, Group::new(members)?);
        }
        if !anywhere.is_empty() {
            exclusions.anywhere = Some((bases[0].to_owned(), Group::new(anywhere)?));
        }
        Ok(Self { patterns, ..exclusions })
    }

    pub fn exclude(&self, path: &Path) -> bool {
        !self.patterns.is_empty() && !self.matching(path).is_empty()
    }

    /// The indices of the patterns that match none of `files`.
    pub fn idle(&self, files: &[PathBuf]) -> Vec<usize> {
        let mut is_idle = vec![true; self.patterns.len()];
        if !is_idle.is_empty() {
            files.iter().flat_map(|file| self.matching(file)).for_each(|index| is_idle[index] = false);
        }
        (0..is_idle.len()).filter(|&index| is_idle[index]).collect()
    }

    fn matching(&self, path: &Path) -> Vec<usize> {
        let (path, mut found) = (normalize(path), Vec::new());
        for start in path.ancestors() {
            found.extend(self.paths.get(start).into_iter().flatten());
            if let Some(group) = self.by_start.get(start) {
                group.add_matches(&relative(&path, start), &mut found);
            }
        }
        if let Some((root, group)) = &self.anywhere {
            group.add_matches(&relative(&path, root), &mut found);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exclusions_take_names_paths_and_folders() {
        let excludes = |pattern: &str, path: &str| {
            Exclusions::new(vec![pattern.to_owned()], &[Path::new("/p")]).unwrap().exclude(Path::new(path))
        };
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
