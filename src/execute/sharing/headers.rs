//! The files that compiles read, each examined once.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

static UNSEEN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"__has_include\w*\s*\(\s*["<]([^">\n]+)|#\s*include\s*["<]([^">\n]*\.\./[^">\n]*)"#)
        .expect("the pattern is a valid constant")
});

#[derive(Debug)]
pub struct Header {
    /// As the compiler spells it: absolute, or from the build folder.
    pub name: String,
    pub path: PathBuf,
    pub hash: blake3::Hash,
    /// Names in it that must resolve though the preprocessor may not list them: those it only tests for, and
    /// second ways to a file that is included once.
    pub unseen_names: Vec<String>,
    stamp: [i64; 4],
}

impl Header {
    fn read(name: &str, path: PathBuf) -> Option<Self> {
        let (stamp, text) = (stamp(&path)?, fs::read(&path).ok()?);
        let names = UNSEEN_NAME.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2)));
        let unseen_names = names.map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned()).collect();
        Some(Self { name: name.to_owned(), path, hash: blake3::hash(&text), unseen_names, stamp })
    }

    pub fn is_unchanged(&self) -> bool {
        stamp(&self.path) == Some(self.stamp)
    }
}

fn stamp(path: &Path) -> Option<[i64; 4]> {
    let file = fs::metadata(path).ok()?;
    Some([file.ino().cast_signed(), file.size().cast_signed(), file.ctime(), file.ctime_nsec()])
}

#[derive(Debug)]
pub struct Headers<'a> {
    build_folder: &'a Path,
    known: Mutex<FxHashMap<String, Option<Arc<Header>>>>,
}

impl<'a> Headers<'a> {
    pub fn new(build_folder: &'a Path) -> Self {
        Self { build_folder, known: Mutex::default() }
    }

    /// `None` if there is no such file.
    pub fn get(&self, name: &str) -> Option<Arc<Header>> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(header) = known().get(name) {
            return header.clone();
        }
        let header = Header::read(name, self.build_folder.join(name)).map(Arc::new);
        known().entry(name.to_owned()).or_insert(header).clone()
    }
}
