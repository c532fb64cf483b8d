//! The files that actions have read and written, each known by its content.
//!
//! A file is read again only when its stamp has changed, so checking one costs a `stat`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use super::named_files;
use crate::host::observed::Seen;
use crate::host::packed::{Packer, Unpacker};

/// A larger file, such as one of torch's libraries, is known by its stamp alone.
const READ_LIMIT: u64 = 64 << 20;

/// An index into [`Files`].
pub type FileIndex = usize;

#[derive(Debug)]
pub struct File {
    /// As the tool spelt it: absolute, or from the build folder.
    pub path: PathBuf,
    pub seen: Seen,
    digest: blake3::Hash,
    /// Whether any later change is sure to alter the stamp.
    is_settled: bool,
    /// From when on it is known to have had this content.
    pub steady_since: SystemTime,
    /// The other files that it tells a tool to read, which no depfile lists.
    pub names: Vec<PathBuf>,
}

impl File {
    fn read(folder: &Path, path: PathBuf) -> Self {
        let (now, full) = (SystemTime::now(), folder.join(&path));
        let found = full.metadata().ok().filter(std::fs::Metadata::is_file);
        let seen = found.as_ref().map_or(Seen::Nothing, Seen::of);
        let content = found.filter(|found| found.len() <= READ_LIMIT).and_then(|_| std::fs::read(&full).ok());
        let (digest, names) = match content {
            Some(content) => (blake3::hash(&content), named_files::named_in(&content, &path)),
            None => (blake3::hash(format!("{seen:?}").as_bytes()), Vec::new()),
        };
        // A file server's clock may be ahead of ours, and then only our own look counts.
        let steady_since = seen.settles_at().min(now);
        Self { path, seen, digest, is_settled: seen.settles_at() <= now, steady_since, names }
    }
}

#[derive(Debug)]
pub struct Files {
    folder: PathBuf,
    files: Vec<File>,
    by_path: FxHashMap<OsString, FileIndex>,
    /// Whether it differs from what was loaded.
    pub has_news: bool,
}

impl std::ops::Index<FileIndex> for Files {
    type Output = File;

    fn index(&self, index: FileIndex) -> &File {
        &self.files[index]
    }
}

impl Files {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), files: Vec::new(), by_path: FxHashMap::default(), has_news: false }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    /// A file that does not exist is known too, as one whose arrival would matter.
    pub fn look_at(&mut self, path: &Path) -> FileIndex {
        if let Some(&index) = self.by_path.get(path.as_os_str()) {
            return index;
        }
        self.has_news = true;
        self.add(File::read(&self.folder, path.to_owned()))
    }

    fn add(&mut self, file: File) -> FileIndex {
        self.by_path.insert(file.path.clone().into(), self.files.len());
        self.files.push(file);
        self.files.len() - 1
    }

    /// Looks at every file again, and returns for each whether its content has changed.
    pub fn refresh(&mut self) -> Vec<bool> {
        let mut changed = vec![false; self.files.len()];
        for (file, has_changed) in self.files.iter_mut().zip(&mut changed) {
            if file.is_settled && Seen::at(&self.folder.join(&file.path)) == file.seen {
                continue;
            }
            let mut now = File::read(&self.folder, file.path.clone());
            *has_changed = now.digest != file.digest;
            if now.seen == file.seen && !*has_changed {
                now.steady_since = file.steady_since;
            } else {
                self.has_news = true;
            }
            *file = now;
        }
        changed
    }

    pub fn pack(&self, kept: &[FileIndex], packer: &mut Packer) {
        packer.count(kept.len());
        for file in kept.iter().map(|&index| &self.files[index]) {
            packer.path(&file.path);
            packer.seen(file.seen);
            packer.bytes(file.digest.as_bytes());
            packer.number(file.is_settled.into());
            packer.number(nanoseconds(file.steady_since));
            packer.count(file.names.len());
            file.names.iter().for_each(|name| packer.path(name));
        }
    }

    pub fn unpack(folder: &Path, unpacker: &mut Unpacker<'_>) -> Option<Self> {
        let mut files = Self::new(folder);
        for _ in 0..unpacker.count()? {
            files.add(File {
                path: unpacker.path()?.to_owned(),
                seen: unpacker.seen()?,
                digest: blake3::Hash::from_slice(unpacker.bytes()?).ok()?,
                is_settled: unpacker.number()? != 0,
                steady_since: UNIX_EPOCH + Duration::from_nanos(unpacker.number()?),
                names: (0..unpacker.count()?).map(|_| unpacker.path().map(Path::to_owned)).collect::<Option<_>>()?,
            });
        }
        Some(files)
    }
}

pub fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
