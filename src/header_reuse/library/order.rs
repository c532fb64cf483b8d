//! Whether one of torch's headers means the same if it is read earlier than a unit asks.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Directive, Library, Reach};
use crate::header_reuse::names::{hash, is_implicit};
use crate::sources::file::SourceFile;

/// The headers that some includes read, whatever the macros.
pub struct SurelyRead(FxHashSet<usize>);

/// What a unit has done before it includes a header.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub headers: &'a [&'a Path],
    /// Its own macros and names.
    pub words: &'a FxHashSet<u64>,
    pub has_code: bool,
    pub is_device: bool,
}

impl Library {
    pub fn surely_read<'a>(&self, names: impl Iterator<Item = &'a Path>) -> SurelyRead {
        SurelyRead(self.closure(names, Reach::Unconditional).into_iter().collect())
    }

    pub fn is_among(&self, name: &Path, read: &SurelyRead) -> bool {
        self.entries.get(name).is_some_and(|header| read.0.contains(header))
    }

    /// Whether, in both orders, each conditional comes after the same definitions of the macros that it tests.
    pub fn reads_alike(&self, one: &[&Path], other: &[&Path]) -> bool {
        [Reach::AnyBranch, Reach::Unconditional]
            .into_iter()
            .all(|reach| self.tests(one, reach) == self.tests(other, reach))
    }

    /// For each test of a macro that has been set by then, a hash of the places that set it.
    fn tests(&self, names: &[&Path], reach: Reach) -> FxHashMap<(usize, usize), u64> {
        let (mut tests, mut settings) = (FxHashMap::default(), FxHashMap::<u64, u64>::default());
        let mut seen = vec![false; self.headers.len()];
        let mut pending: Vec<_> = names.iter().rev().filter_map(|&name| Some((*self.entries.get(name)?, 0))).collect();
        while let Some(place @ (header, position)) = pending.pop() {
            let is_repeat = position == 0 && std::mem::replace(&mut seen[header], true);
            let Some(&directive) = self.headers[header].directives.get(position).filter(|_| !is_repeat) else {
                continue;
            };
            pending.push((header, position + 1));
            match directive {
                Directive::Include { .. } => pending.extend(directive.included(reach).map(|header| (header, 0))),
                Directive::Set(name) => _ = settings.insert(name, hash((settings.get(&name), place))),
                Directive::Test(name) => tests.extend(settings.get(&name).map(|&setting| (place, setting))),
            }
        }
        tests
    }

    /// Whether `late` reads none of a unit's own words. It may bring in a new header of the toolkit only if those
    /// are all macros, which that header does not know.
    pub fn ignores(&self, late: &Path, Before { headers: before, words, has_code, is_device }: Before<'_>) -> bool {
        let Some(&entry) = self.entries.get(late) else { return false };
        let mut seen = self.surely_read(before.iter().copied()).0;
        let foreign = seen.iter().flat_map(|&header| &self.headers[header].foreign);
        let known: FxHashSet<_> = foreign
            .filter(|(_, is_sure)| *is_sure)
            .map(|(name, _)| name.as_path())
            .chain(before.iter().copied())
            .collect();
        let mut pending = vec![entry];
        while let Some(index) = pending.pop() {
            let header = &self.headers[index];
            if !seen.insert(index) {
                continue;
            }
            let is_read = |name: &Path| known.contains(name) || (is_device && is_implicit(name));
            let brings_more = header.foreign.iter().any(|(name, _)| !is_read(name));
            let is_noticed = brings_more && (has_code || !self.foreign_macros().is_disjoint(words));
            if is_noticed || !header.words.get_or_init(|| words_in(&header.path)).is_disjoint(words) {
                return false;
            }
            pending.extend(header.directives.iter().filter_map(|directive| directive.included(Reach::AnyBranch)));
        }
        true
    }
}

fn words_in(path: &Path) -> FxHashSet<u64> {
    let file = SourceFile::parse(path.to_owned(), std::fs::read(path).unwrap_or_default());
    (0..file.tokens.len()).filter(|&token| file.is_identifier(token)).map(|token| hash(file.word(token))).collect()
}
