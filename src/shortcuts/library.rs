//! What torch's headers weigh, and which macros they know, from their directives alone.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::host::files::{normalize, parent};
use crate::sources::file::SourceFile;
use crate::sources::graph::IncludeGraph;
use crate::sources::macros::parts;
use crate::sources::segments::Role;

#[derive(Debug)]
struct Header {
    size: u64,
    includes: Vec<usize>,
    /// Those of its macros whose names the project uses.
    macros: Vec<Vec<u8>>,
}

/// The headers of torch that a project may include, in any branch.
#[derive(Debug, Default)]
pub struct Library {
    folders: Vec<PathBuf>,
    headers: Vec<Header>,
    by_name: FxHashMap<PathBuf, Option<usize>>,
    by_path: FxHashMap<PathBuf, usize>,
    defined: FxHashSet<Vec<u8>>,
    /// Identifiers that its macros expand to.
    expanded: FxHashSet<Vec<u8>>,
    /// Each header's path, size and time.
    stamps: Vec<blake3::Hash>,
}

impl Library {
    pub fn read(folders: &[PathBuf], graph: &IncludeGraph) -> Self {
        let mut library = Self { folders: folders.to_vec(), ..Self::default() };
        let outside = graph.files().flat_map(|(id, _)| graph.edges(id)).filter(|(_, target)| target.is_none());
        let words: FxHashSet<_> =
            graph.files().flat_map(|(_, file)| (0..file.tokens.len()).map(|token| file.word(token))).collect();
        let mut unread = Vec::new();
        outside.for_each(|(reference, _)| _ = library.resolve(&reference.name.path, &mut unread));
        while let Some((index, path)) = unread.pop() {
            let file = SourceFile::parse(path.clone(), directives(&std::fs::read(&path).unwrap_or_default()));
            library.note_macros(&file);
            let defines = file
                .segments
                .iter()
                .filter(|segment| segment.role == Role::Define)
                .map(|define| file.macro_name(define));
            library.headers[index].macros = defines.filter(|name| words.contains(name)).map(<[u8]>::to_vec).collect();
            for name in file.references.iter().map(|reference| &reference.name) {
                let beside =
                    (!name.angled).then(|| library.add(&parent(&path).join(&name.path), &mut unread)).flatten();
                let target = beside.or_else(|| library.resolve(&name.path, &mut unread));
                library.headers[index].includes.extend(target);
            }
        }
        library
    }

    fn resolve(&mut self, name: &Path, unread: &mut Vec<(usize, PathBuf)>) -> Option<usize> {
        if let Some(&known) = self.by_name.get(name) {
            return known;
        }
        let found = (0..self.folders.len()).find_map(|folder| self.add(&self.folders[folder].join(name), unread));
        self.by_name.insert(name.to_owned(), found);
        found
    }

    fn add(&mut self, path: &Path, unread: &mut Vec<(usize, PathBuf)>) -> Option<usize> {
        let path = normalize(path);
        if let Some(&known) = self.by_path.get(&path) {
            return Some(known);
        }
        let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let stamp = format!("{} {} {}.{}", path.display(), file.len(), file.mtime(), file.mtime_nsec());
        let index = self.headers.len();
        self.stamps.push(blake3::hash(stamp.as_bytes()));
        self.headers.push(Header { size: file.len(), includes: Vec::new(), macros: Vec::new() });
        self.by_path.insert(path.clone(), index);
        unread.push((index, path));
        Some(index)
    }

    fn note_macros(&mut self, file: &SourceFile) {
        for define in file.segments.iter().filter(|segment| segment.role == Role::Define) {
            self.defined.insert(file.macro_name(define).to_vec());
            let (parameters, body) = parts(file, define);
            let is_parameter = |word: &[u8]| parameters.iter().cloned().flatten().any(|token| file.word(token) == word);
            let words = body.filter(|&token| file.is_identifier(token)).map(|token| file.word(token));
            self.expanded.extend(words.filter(|word| !is_parameter(word)).map(<[u8]>::to_vec));
        }
    }

    pub fn has(&self, name: &Path) -> bool {
        self.by_name.get(name).is_some_and(Option::is_some)
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.defined.contains(name)
    }

    /// Whether a macro of this name could change what one of torch's expands to.
    pub fn depends_on(&self, name: &[u8]) -> bool {
        self.defines(name) || self.expanded.contains(name)
    }

    /// The headers that these lead to, in the order in which they are met.
    fn closure<'a>(&self, names: impl Iterator<Item = &'a Path>) -> Vec<usize> {
        let mut seen = vec![false; self.headers.len()];
        let mut pending: Vec<_> = names.filter_map(|name| *self.by_name.get(name)?).collect();
        let mut closure = Vec::new();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                closure.push(index);
                pending.extend(&self.headers[index].includes);
            }
        }
        closure
    }

    /// The macros that a header may define under names that the project uses, each with a number for its definer.
    pub fn macros_of(&self, name: &Path) -> impl Iterator<Item = (&[u8], usize)> {
        let of = |index: usize| self.headers[index].macros.iter().map(move |name| (name.as_slice(), index));
        self.closure([name].into_iter()).into_iter().flat_map(of)
    }

    /// The bytes that including these headers reads.
    pub fn weight<'a>(&self, names: impl Iterator<Item = &'a Path>) -> u64 {
        self.closure(names).into_iter().map(|index| self.headers[index].size).sum()
    }

    pub fn fingerprint<'a>(&self, names: impl Iterator<Item = &'a Path>) -> String {
        let stamps: Vec<u8> =
            self.closure(names).into_iter().flat_map(|index| *self.stamps[index].as_bytes()).collect();
        blake3::hash(&stamps).to_hex().to_string()
    }
}

/// The lines that start with `#`, with their continuations. Lexing the rest would take most of a no-op build.
fn directives(text: &[u8]) -> Vec<u8> {
    let (mut kept, mut done) = (Vec::new(), 0);
    for hash in memchr::memchr_iter(b'#', text) {
        let start = memchr::memrchr(b'\n', &text[..hash]).map_or(0, |at| at + 1);
        if hash < done || !text[start..hash].trim_ascii().is_empty() {
            continue;
        }
        let mut ends = memchr::memchr_iter(b'\n', &text[hash..]).map(|at| hash + at);
        done = ends.find(|&end| !text[..end].trim_ascii_end().ends_with(b"\\")).unwrap_or(text.len());
        // A comment that goes on past the line must not swallow the next directive.
        kept.extend([&text[hash..done], b" /**/\n"].concat());
    }
    kept
}
