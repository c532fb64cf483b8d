//! What torch's headers weigh, and which macros they know, from their directives alone.

pub mod order;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{hash, is_foreign};
use crate::host::files::{normalize, parent};
use crate::sources::file::{Reference, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::parts;
use crate::sources::segments::{Role, Test};
use crate::unit::preprocess::reached;

/// What a header does that can depend on the headers before it. Macros are known by the hash of their names.
#[derive(Clone, Copy, Debug)]
enum Directive {
    Include {
        header: usize,
        is_sure: bool,
    },
    /// `#define` or `#undef`.
    Set(u64),
    Test(u64),
}

/// Which of a header's includes are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    AnyBranch,
    Unconditional,
}

impl Directive {
    fn included(self, reach: Reach) -> Option<usize> {
        let Self::Include { header, is_sure } = self else { return None };
        (is_sure || reach == Reach::AnyBranch).then_some(header)
    }
}

#[derive(Debug, Default)]
struct Header {
    path: PathBuf,
    size: u64,
    directives: Vec<Directive>,
    /// The headers of the toolkit and of Python that it includes, and whether it always does.
    foreign: Vec<(PathBuf, bool)>,
    /// The hashes of its identifiers. Few headers need them.
    words: OnceCell<FxHashSet<u64>>,
    /// Those of its macros whose names the project uses.
    macros: Vec<Vec<u8>>,
}

/// The headers of torch that some units may include, in any branch.
#[derive(Debug, Default)]
pub struct Library {
    folders: Vec<PathBuf>,
    system_folders: Vec<PathBuf>,
    foreign_macros: OnceCell<FxHashSet<u64>>,
    headers: Vec<Header>,
    /// What the project's includes lead to, by the names that it gives them.
    entries: FxHashMap<PathBuf, usize>,
    by_name: FxHashMap<PathBuf, Option<usize>>,
    by_path: FxHashMap<PathBuf, usize>,
    defined: FxHashSet<Vec<u8>>,
    /// Identifiers that its macros expand to.
    expanded: FxHashSet<Vec<u8>>,
    /// Each header's path, size and time.
    stamps: Vec<blake3::Hash>,
}

impl Library {
    /// The folders are torch's, and then all of the system's. `translated` gives the name that the compiler will see.
    pub fn read<'a>(
        [folders, system_folders]: [&[PathBuf]; 2],
        targets: impl Iterator<Item = (&'a IncludeGraph, &'a Vec<FileId>)>,
        translated: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Self {
        let mut library =
            Self { folders: folders.to_vec(), system_folders: system_folders.to_vec(), ..Self::default() };
        let (mut words, mut unread) = (FxHashSet::default(), Vec::new());
        for (graph, units) in targets {
            for id in units.iter().flat_map(|&unit| graph.closure(unit)).collect::<BTreeSet<_>>() {
                words.extend((0..graph[id].tokens.len()).map(|token| graph[id].word(token)));
                for (Reference { name, .. }, _) in graph.edges(id).filter(|(_, target)| target.is_none()) {
                    let entry = library.resolve(translated(&name.path).as_ref().unwrap_or(&name.path), &mut unread);
                    library.entries.extend(entry.map(|entry| (name.path.clone(), entry)));
                }
            }
        }
        library.read_all(unread, &words);
        library
    }

    fn read_all(&mut self, mut unread: Vec<(usize, PathBuf)>, project_words: &FxHashSet<&[u8]>) {
        while let Some((index, path)) = unread.pop() {
            let file = SourceFile::parse(path.clone(), directives(&std::fs::read(&path).unwrap_or_default()));
            self.note_macros(&file);
            let defines = file.defines().map(|define| file.macro_name(define));
            self.headers[index].macros =
                defines.filter(|name| project_words.contains(name)).map(<[u8]>::to_vec).collect();
            self.follow(index, &file, &mut unread);
        }
    }

    /// The macros that are set or tested in those headers of the toolkit and of Python that torch's include.
    fn foreign_macros(&self) -> &FxHashSet<u64> {
        self.foreign_macros.get_or_init(|| {
            let (mut foreign, mut unread) =
                (Self { folders: self.system_folders.clone(), ..Self::default() }, Vec::new());
            for (name, _) in self.headers.iter().flat_map(|header| &header.foreign) {
                foreign.resolve(name, &mut unread);
            }
            foreign.read_all(unread, &FxHashSet::default());
            let macro_of = |directive: &Directive| match *directive {
                Directive::Set(name) | Directive::Test(name) => Some(name),
                Directive::Include { .. } => None,
            };
            foreign.headers.iter().flat_map(|header| &header.directives).filter_map(macro_of).collect()
        })
    }

    fn follow(&mut self, includer: usize, file: &SourceFile, unread: &mut Vec<(usize, PathBuf)>) {
        let mut directives = Vec::new();
        let is_always_read = reached(file, |branch| Some(is_always_taken(file, branch)));
        for (index, segment) in file.segments.iter().enumerate() {
            match segment.role {
                Role::Define | Role::Undefine => directives.push(Directive::Set(hash(file.macro_name(segment)))),
                Role::If(_) | Role::Else(_) => {
                    let names = segment.tokens.clone().filter(|&token| file.is_identifier(token));
                    directives.extend(names.map(|token| Directive::Test(hash(file.word(token)))));
                }
                _ => {}
            }
            for Reference { name, .. } in file.references.iter().filter(|reference| reference.segment == index) {
                let beside = (!name.angled).then(|| self.add(&parent(&file.path).join(&name.path), unread)).flatten();
                let is_sure = segment.role == Role::Include && is_always_read[index];
                let header = beside.or_else(|| self.resolve(&name.path, unread));
                directives.extend(header.map(|header| Directive::Include { header, is_sure }));
                if header.is_none() && is_foreign(&name.path) {
                    self.headers[includer].foreign.push((name.path.clone(), is_sure));
                }
            }
        }
        self.headers[includer].directives = directives;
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
        self.headers.push(Header { path: path.clone(), size: file.len(), ..Header::default() });
        self.by_path.insert(path.clone(), index);
        unread.push((index, path));
        Some(index)
    }

    fn note_macros(&mut self, file: &SourceFile) {
        for define in file.defines() {
            self.defined.insert(file.macro_name(define).to_vec());
            let (parameters, body) = parts(file, define);
            let is_parameter = |word: &[u8]| parameters.iter().cloned().flatten().any(|token| file.word(token) == word);
            let words = body.filter(|&token| file.is_identifier(token)).map(|token| file.word(token));
            self.expanded.extend(words.filter(|word| !is_parameter(word)).map(<[u8]>::to_vec));
        }
    }

    pub fn has(&self, name: &Path) -> bool {
        self.entries.contains_key(name)
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.defined.contains(name)
    }

    /// Whether a macro of this name could change what one of torch's expands to.
    pub fn depends_on(&self, name: &[u8]) -> bool {
        self.defines(name) || self.expanded.contains(name)
    }

    /// The headers that these lead to, in the order in which they are met.
    fn closure<'a>(&self, names: impl Iterator<Item = &'a Path>, reach: Reach) -> Vec<usize> {
        let mut seen = vec![false; self.headers.len()];
        let mut pending: Vec<_> = names.filter_map(|name| self.entries.get(name).copied()).collect();
        let mut closure = Vec::new();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                closure.push(index);
                pending.extend(self.headers[index].directives.iter().filter_map(|directive| directive.included(reach)));
            }
        }
        closure
    }

    /// The macros that a header may define under names that the project uses, each with a number for its definer.
    pub fn macros_of(&self, name: &Path) -> impl Iterator<Item = (&[u8], usize)> {
        let of = |index: usize| self.headers[index].macros.iter().map(move |name| (name.as_slice(), index));
        self.closure([name].into_iter(), Reach::AnyBranch).into_iter().flat_map(of)
    }

    /// The bytes that including these headers reads.
    pub fn weight<'a>(&self, names: impl Iterator<Item = &'a Path>) -> u64 {
        self.closure(names, Reach::AnyBranch).into_iter().map(|index| self.headers[index].size).sum()
    }

    pub fn fingerprint<'a>(&self, names: impl Iterator<Item = &'a Path>) -> String {
        let stamps: Vec<u8> = self
            .closure(names, Reach::AnyBranch)
            .into_iter()
            .flat_map(|index| *self.stamps[index].as_bytes())
            .collect();
        blake3::hash(&stamps).to_hex().to_string()
    }
}

/// An include guard, or a conditional with only `#error` after its `#else`, such as encloses torch's newer headers.
fn is_always_taken(file: &SourceFile, condition: usize) -> bool {
    let is_guard = condition == 0 && file.defines_its_guard();
    let mut rest = file.segments.iter().skip(file.segments[condition].next_branch).map(|segment| segment.role);
    let is_first = matches!(file.segments[condition].role, Role::If(_));
    is_guard || (is_first && rest.next() == Some(Role::Else(Test::Always)) && rest.next() == Some(Role::Error))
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
