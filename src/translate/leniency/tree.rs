//! What the mends look up in a tree, each worked out when it is first needed, and where they put their edits.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::words::LenientWords;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::parts;
use crate::sources::segments::Role;
use crate::translate::facts::Facts;
use crate::unit::edits::Edits;
use crate::unit::hip_branches;
use crate::unit::macro_uses::ByName;
use crate::unit::scopes::{Head, Scopes};
use crate::unit::survey::Survey;

/// One file's edits, and the compatibility headers that they need.
pub struct Mends<'a> {
    pub edits: Edits<'a>,
    pub parts: BTreeSet<&'static str>,
}

pub struct Tree<'a> {
    pub graph: &'a IncludeGraph,
    pub facts: &'a Facts,
    pub survey: &'a Survey,
    scopes: Vec<OnceCell<Scopes>>,
    segments_for_hip: Vec<OnceCell<Vec<bool>>>,
    macros: ByName<'a, Range<usize>>,
    classes: ByName<'a, Head>,
}

impl<'a> Tree<'a> {
    pub fn new(graph: &'a IncludeGraph, facts: &'a Facts, survey: &'a Survey) -> Self {
        Self {
            graph,
            facts,
            survey,
            scopes: graph.files().map(|_| OnceCell::new()).collect(),
            segments_for_hip: graph.files().map(|_| OnceCell::new()).collect(),
            macros: OnceCell::new(),
            classes: OnceCell::new(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &'a SourceFile, &'a LenientWords)> + use<'a> {
        let facts = self.facts;
        self.graph.files().map(move |(id, file)| (id, file, &facts[id].lenient))
    }

    pub fn scopes(&self, id: FileId) -> &Scopes {
        self.scopes[id].get_or_init(|| Scopes::of(&self.graph[id]))
    }

    pub fn is_compiled(&self, id: FileId, token: usize) -> bool {
        self.survey.is_compiled(id, self.graph[id].segment_of(token))
    }

    /// Whether the project wrote a token for HIP, so that it follows clang's rules and not nvcc's.
    pub fn is_for_hip(&self, id: FileId, token: usize) -> bool {
        let file = &self.graph[id];
        self.segments_for_hip[id].get_or_init(|| hip_branches::segments_for_hip(file))[file.segment_of(token)]
    }

    /// The replacements of a macro, one for each of its definitions that is compiled.
    pub fn replacements(&self, name: &[u8]) -> &[(FileId, Range<usize>)] {
        let index = self.macros.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (id, file) in self.graph.files() {
                for (place, segment) in file.segments.iter().enumerate() {
                    if segment.role == Role::Define && self.survey.is_compiled(id, place) {
                        index.entry(file.macro_name(segment)).or_default().push((id, parts(file, segment).1));
                    }
                }
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether a name is a macro, and each of its replacements is as `accepts` wants.
    pub fn is_macro_for(&self, name: &[u8], accepts: impl Fn(&SourceFile, Range<usize>) -> bool) -> bool {
        let all = self.replacements(name);
        !all.is_empty() && all.iter().all(|(id, tokens)| accepts(&self.graph[*id], tokens.clone()))
    }

    /// The compiled definitions of the classes that have a name.
    pub fn classes(&self, name: &[u8]) -> &[(FileId, Head)] {
        let index = self.classes.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (id, file, words) in self.files() {
                for head in words.class_keywords.iter().filter_map(|&keyword| Head::at(file, keyword)) {
                    if let Some(name) = head.name.filter(|&name| self.is_compiled(id, name)) {
                        index.entry(file.word(name)).or_default().push((id, head));
                    }
                }
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The role of the segment that holds a token.
pub fn role_at(file: &SourceFile, token: usize) -> Role {
    file.segments[file.segment_of(token)].role
}

/// The run of code or the macro's replacement that holds a token, if either does.
pub fn code_around(file: &SourceFile, token: usize) -> Option<Range<usize>> {
    let segment = &file.segments[file.segment_of(token)];
    match segment.role {
        Role::Code => Some(segment.tokens.clone()),
        Role::Define => Some(parts(file, segment).1).filter(|replacement| replacement.contains(&token)),
        _ => None,
    }
}
