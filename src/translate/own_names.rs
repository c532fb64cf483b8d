//! Names in CUDA's table that a project declares for itself, and which must keep their spelling.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::unit::declared::{Declaration, declaration};
use crate::unit::platform::Topic;
use crate::unit::survey::Survey;
use crate::vendor::names::{self, Name};
use crate::vocabulary::Language;

#[derive(Debug, Default)]
pub struct OwnNames<'a> {
    everywhere: FxHashSet<&'a [u8]>,
    /// For each alias, the files that are read together with it.
    beside_alias: FxHashMap<&'a [u8], FxHashSet<FileId>>,
    tokens: FxHashSet<(FileId, usize)>,
}

impl<'a> OwnNames<'a> {
    pub fn find(graph: &'a IncludeGraph, facts: &Facts, survey: &'a Survey) -> Self {
        let mut own = Self::default();
        for (id, file) in graph.files() {
            let is_compiled = |token| survey.is_compiled(id, file.segment_of(token));
            for &(token, name) in facts.mentions[id].names.iter().filter(|(_, name)| name.hip.is_some()) {
                // A compatibility part is an overload set that a project may add to, so both are renamed alike.
                // Only an alias, by which a port gives the name HIP's own meaning, can take a part's place.
                let is_parts = name.hip.is_some_and(|hip| hip.starts_with("kw_"));
                match declaration(file, token) {
                    Some(declared) if !is_parts || matches!(declared, Declaration::Alias(_)) => {
                        own.add(graph, survey, id, token, name, declared);
                    }
                    _ => {}
                }
            }
            for &(token, entry) in
                facts.mentions[id].platform_macros.iter().filter(|(_, entry)| entry.topic != Topic::Setting)
            {
                let segment = &file.segments[file.segment_of(token)];
                if matches!(segment.role, Role::Define | Role::Undefine) && segment.tokens.start == token {
                    own.tokens.insert((id, token));
                    if segment.role == Role::Define
                        && is_compiled(token)
                        && !file.is_conditional(file.segment_of(token))
                    {
                        own.everywhere.insert(entry.cuda.as_bytes());
                    }
                }
            }
        }
        let given = survey.given.segments.iter().map(|define| survey.given.macro_name(define));
        own.everywhere.extend(
            given.filter(|name| crate::unit::platform::lookup(name).is_some_and(|entry| entry.topic == Topic::Release)),
        );
        own
    }

    fn add(
        &mut self,
        graph: &'a IncludeGraph,
        survey: &Survey,
        id: FileId,
        token: usize,
        name: Name,
        declared: Declaration,
    ) {
        let (file, is_alias) = (&graph[id], matches!(declared, Declaration::Alias(_)));
        let (spelling, is_compiled) = (file.word(token), survey.is_compiled(id, file.segment_of(token)));
        let is_hip = |word: &[u8]| word.starts_with(b"hip") || word.starts_with(b"__hip") || word.starts_with(b"HIP");
        let is_quoted_name = |word: &[u8]| matches!(word, [b'"', inside @ .., b'"'] if inside == spelling);
        let mentions =
            |tokens: &Range<usize>, accepts: &dyn Fn(&[u8]) -> bool| tokens.clone().any(|t| accepts(file.word(t)));
        let replaces_the_vendors = match declared {
            Declaration::Local(scope) => {
                let is_use = |&t: &usize| {
                    file.word(t) == spelling
                        && !matches!(file.word_before(t, 1), b"." | b"->" | b"::" | b"enum" | b"struct")
                };
                return self.tokens.extend(scope.filter(is_use).map(|t| (id, t)));
            }
            // A port's own alias: renaming it would make the name define itself.
            Declaration::Alias(meaning) if mentions(&meaning, &is_hip) => {
                let target = name.hip.unwrap_or_default().as_bytes();
                !mentions(&meaning, &|word| word == target)
                    && !mentions(&meaning, &|word| names::lookup(word).is_some_and(|n| n.hip.is_some()))
            }
            Declaration::Alias(_) => return,
            // An overload that calls the vendor's function must stay its overload.
            Declaration::Definition(body) if mentions(&body, &|word| word == spelling) => return,
            // A stub that loads NVIDIA's function by name. Other sources know only the toolkit's declaration.
            Declaration::Definition(body) if mentions(&body, &is_quoted_name) => false,
            Declaration::Definition(body) if !is_compiled && !mentions(&body, &is_hip) => return,
            Declaration::Definition(_) => true,
        };
        self.tokens.insert((id, token));
        if !replaces_the_vendors || !is_compiled {
            return;
        }
        // Unlike a function, an alias reaches no further than the sources that read it. If none does, a flag may bring it.
        let readers = survey.roots.iter().filter(|root| root.closure.contains(&id));
        if is_alias && readers.clone().any(|root| Language::of(&graph[root.file].path).is_some()) {
            self.beside_alias.entry(spelling).or_default().extend(readers.flat_map(|root| &root.closure));
        } else {
            self.everywhere.insert(spelling);
        }
    }

    pub fn contains_name(&self, name: &[u8]) -> bool {
        self.everywhere.contains(name) || self.beside_alias.contains_key(name)
    }

    pub fn contains(&self, id: FileId, token: usize, name: &[u8]) -> bool {
        self.everywhere.contains(name)
            || self.beside_alias.get(name).is_some_and(|files| files.contains(&id))
            || self.tokens.contains(&(id, token))
    }
}
