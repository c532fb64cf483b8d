//! Small facts about files and paths.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{IoContext, Result};

/// Wrapper scripts are smaller than this, and compilers are larger.
const SCRIPT_SIZE: u64 = 64 * 1024;

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Removes `.` and `..` without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            Component::ParentDir if normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// Resolves links in as much of an absolute path as exists.
pub fn canonicalize_existing_part(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        resolved.push(component);
        resolved = resolved.canonicalize().unwrap_or_else(|_| normalize(&resolved));
    }
    resolved
}

/// The way from the folder `base` to `path`.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    match pathdiff::diff_paths(path, base) {
        Some(way) if way.as_os_str().is_empty() => PathBuf::from("."),
        Some(way) => way,
        None => path.to_owned(),
    }
}

/// `Path::join` with one allocation, for the loops that try every folder for every header.
pub fn joined(folder: &Path, name: &Path) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + name.as_os_str().len() + 1);
    path.extend([folder, name]);
    path
}

/// `Path::parent`, without parsing the path where its last slash is enough.
pub fn parent(path: &Path) -> &Path {
    let bytes = path.as_os_str().as_bytes();
    match bytes.iter().rposition(|&byte| byte == b'/') {
        Some(slash)
            if slash > 0 && !matches!(bytes[slash - 1], b'/' | b'.') && !matches!(&bytes[slash + 1..], b"" | b".") =>
        {
            Path::new(OsStr::from_bytes(&bytes[..slash]))
        }
        _ => path.parent().unwrap_or(path),
    }
}

/// The rest of `path` below `folder`. Both must be normal, which lets bytes be compared.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let folder = folder.as_os_str().as_bytes();
    let rest = path.as_os_str().as_bytes().strip_prefix(folder.strip_suffix(b"/").unwrap_or(folder))?;
    rest.strip_prefix(b"/").map(|rest| Path::new(OsStr::from_bytes(rest)))
}

/// Text that changes when the file behind `path` is edited or replaced, even by an older one.
pub fn identity(path: &Path) -> String {
    super::observed::path(path);
    let Ok(file) = fs::metadata(path) else {
        return format!("{} is missing", path.display());
    };
    match (file.len() <= SCRIPT_SIZE).then(|| fs::read(path)) {
        Some(Ok(content)) => format!("{} {}", path.display(), blake3::hash(&content)),
        _ => format!("{:?} {} {}.{}", path.canonicalize().ok(), file.len(), file.mtime(), file.mtime_nsec()),
    }
}

/// A short, stable name for some bytes.
pub fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..8].to_owned()
}

/// Creates a file whole or not at all, and never over an existing one.
pub fn create_new(path: &Path, content: &[u8]) -> Result<()> {
    written_beside(path, content)?.persist_noclobber(path).map(drop).cannot("write", path)
}

/// Creates or replaces a file, whole or not at all.
pub fn write_whole(path: &Path, content: &[u8]) -> Result<()> {
    written_beside(path, content)?.persist(path).map(drop).cannot("write", path)
}

fn written_beside(path: &Path, content: &[u8]) -> Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(fs::Permissions::from_mode(0o666));
    let mut file = builder.tempfile_in(parent(path)).cannot("write", path)?;
    file.write_all(content).map(|()| file).cannot("write", path)
}

/// Removes a file; one that is already gone is no error.
pub fn remove_if_present(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(false),
        result => result.map(|()| true).cannot("remove", path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_forms_agree_with_the_standard_ones() {
        for path in ["/a/b", "/a", "a", "a/b/", "a//b", "a/./b", "a/../b", "a/.", "a/..", "/ab/c"].map(Path::new) {
            assert_eq!(Some(parent(path)), path.parent());
        }
        assert_eq!(below(Path::new("/a/b"), Path::new("/")), Some(Path::new("a/b")));
        assert_eq!(below(Path::new("/ab/c"), Path::new("/a")), None);
    }

    #[test]
    fn normalize_keeps_leading_parents_only() {
        assert_eq!(normalize(Path::new("../../a/./b/../c")), Path::new("../../a/c"));
        assert_eq!(normalize(Path::new("/../a")), Path::new("/a"));
    }
}
