//! The patterns in which profiles name paths.

use std::path::{Path, PathBuf};

/// A path below a toolkit's root, in which `ARCH` is the machine's processor.
pub fn in_toolkit(root: &Path, path: &str) -> PathBuf {
    root.join(path.replace("ARCH", std::env::consts::ARCH))
}

/// The existing paths that a pattern matches below `base`, highest version first.
pub fn matching(base: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').filter(|part| !part.is_empty()).fold(vec![base.to_owned()], |folders, part| {
        let Some((start, end)) = part.split_once('*') else {
            return folders.into_iter().map(|folder| folder.join(part)).filter(|path| path.exists()).collect();
        };
        let entries = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let named = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
        let mut found: Vec<_> = named.filter(|(name, _)| name.starts_with(start) && name.ends_with(end)).collect();
        let numbers =
            |name: &str| name.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect::<Vec<u32>>();
        found.sort_by_key(|(name, _)| std::cmp::Reverse((numbers(name), name.clone())));
        found.into_iter().map(|(_, path)| path).collect()
    })
}
