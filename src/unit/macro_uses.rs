//! Finds the macros that lead, through any chain of other macros, to something of interest.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::parts;
use crate::sources::segments::Segment;

/// What each name is defined as, and where. It is worked out when it is first needed.
pub type ByName<'a, T> = std::cell::OnceCell<FxHashMap<&'a [u8], Vec<(FileId, T)>>>;

/// For each word, the macros in whose replacement it stands.
#[derive(Default)]
pub struct MacroUsers<'a>(FxHashMap<&'a [u8], Vec<&'a [u8]>>);

impl<'a> MacroUsers<'a> {
    /// Notes the identifiers of one `#define` that `counts`.
    pub fn add(&mut self, file: &'a SourceFile, define: &Segment, counts: impl Fn(usize) -> bool) {
        for token in parts(file, define).1.filter(|&token| file.is_identifier(token) && counts(token)) {
            self.add_use(file.word(token), file.macro_name(define));
        }
    }

    pub fn add_use(&mut self, word: &'a [u8], user: &'a [u8]) {
        self.0.entry(word).or_default().push(user);
    }

    /// The macros that use one of `words`, directly or not.
    pub fn leading_to(&self, words: &[&'a [u8]]) -> FxHashSet<&'a [u8]> {
        let (mut found, mut pending) = (FxHashSet::default(), words.to_vec());
        while let Some(word) = pending.pop() {
            pending.extend(self.0.get(word).into_iter().flatten().filter(|&&user| found.insert(user)));
        }
        found
    }
}

/// Every `#define` of a tree.
pub fn defines(graph: &IncludeGraph) -> impl Iterator<Item = (FileId, &SourceFile, &Segment)> {
    graph.files().flat_map(|(id, file)| file.defines().map(move |define| (id, file, define)))
}

/// The names of macros of which some definition is `interesting`, or uses such a macro.
pub fn macros_leading_to(graph: &IncludeGraph, interesting: impl Fn(FileId, &Segment) -> bool) -> FxHashSet<&[u8]> {
    let direct = defines(graph).filter(|(id, _, define)| interesting(*id, define));
    let direct: Vec<_> = direct.map(|(_, file, define)| file.macro_name(define)).collect();
    let mut users = MacroUsers::default();
    if !direct.is_empty() {
        defines(graph).for_each(|(_, file, define)| users.add(file, define, |_| true));
    }
    users.leading_to(&direct).into_iter().chain(direct).collect()
}

/// These words, and the macros that lead to them.
pub fn words_leading_to<'a>(graph: &'a IncludeGraph, words: &[&'a [u8]]) -> FxHashSet<&'a [u8]> {
    let mentions = |id: FileId, define: &Segment| define.tokens.clone().any(|t| words.contains(&graph[id].word(t)));
    macros_leading_to(graph, mentions).into_iter().chain(words.iter().copied()).collect()
}

/// The tokens of `file` that are one of `names`.
pub fn uses(file: &SourceFile, names: &FxHashSet<&[u8]>) -> Vec<usize> {
    if names.is_empty() {
        return Vec::new();
    }
    let mut tokens = file.word_index().candidates(names.iter().copied());
    tokens.retain(|&token| names.contains(file.word(token)));
    tokens
}

/// The items of a list, sorted by token, that lie in `tokens`.
pub fn within<'a, T>(items: &'a [T], tokens: &std::ops::Range<usize>, token: impl Fn(&T) -> usize) -> &'a [T] {
    let rest = &items[items.partition_point(|item| token(item) < tokens.start)..];
    &rest[..rest.partition_point(|item| token(item) < tokens.end)]
}
