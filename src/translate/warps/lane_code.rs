//! Where a tree's lanes work together, and which of its code was written for HIP.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::words::{LaneWord, spans_the_warp};
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::translate::facts::Facts;
use crate::translate::macro_uses::{macros_leading_to, uses, within};
use crate::vocabulary::Language;

/// Each answer is worked out when it is first asked for, since most trees need none.
pub struct LaneCode<'a> {
    pub graph: &'a IncludeGraph,
    pub facts: &'a Facts,
    /// The macros that lead to an operation of the whole warp.
    macros: OnceCell<FxHashSet<&'a [u8]>>,
    operations: Vec<OnceCell<Vec<usize>>>,
    hip_segments: Vec<OnceCell<Vec<bool>>>,
}

impl<'a> LaneCode<'a> {
    pub fn new(graph: &'a IncludeGraph, facts: &'a Facts) -> Self {
        let count = graph.files().len();
        let (operations, hip_segments) = (vec![OnceCell::new(); count], vec![OnceCell::new(); count]);
        Self { graph, facts, macros: OnceCell::new(), operations, hip_segments }
    }

    fn direct_operations(&self, id: FileId, tokens: &Range<usize>) -> impl Iterator<Item = usize> {
        let words = within(&self.facts[id].lane_words, tokens, |&(token, _)| token).iter();
        words.filter(move |&&(token, word)| spans_the_warp(&self.graph[id], token, word)).map(|&(token, _)| token)
    }

    /// The operations of the whole warp among some tokens, written out or through macros.
    pub fn operations(&self, id: FileId, tokens: &Range<usize>) -> &[usize] {
        let all = self.operations[id].get_or_init(|| {
            let macros = self.macros.get_or_init(|| {
                macros_leading_to(self.graph, |id, define| self.direct_operations(id, &define.tokens).next().is_some())
            });
            let mut all = uses(&self.graph[id], macros);
            all.extend(self.direct_operations(id, &(0..self.graph[id].tokens.len())));
            all.sort_unstable();
            all.dedup();
            all
        });
        within(all, tokens, |&token| token)
    }

    /// Whether the function around `token` has such an operation.
    pub fn is_among_operations(&self, id: FileId, token: usize) -> bool {
        let body = self.graph[id].function_around(token).and_then(|function| function.body.as_ref());
        body.is_some_and(|body| !self.operations(id, body).is_empty())
    }

    pub fn words(&self, id: FileId, kind: LaneWord) -> impl Iterator<Item = usize> {
        self.facts[id].lane_words.iter().filter(move |(_, word)| *word == kind).map(|&(token, _)| token)
    }

    /// Whether a token is in a file written for HIP, or in a branch that a test of AMD's platform chooses.
    pub fn is_for_hip(&self, id: FileId, token: usize) -> bool {
        let file = &self.graph[id];
        let segments = self.hip_segments[id].get_or_init(|| hip_segments(file));
        segments.get(file.segment_of(token)).is_some_and(|&is_for_hip| is_for_hip)
    }
}

fn hip_segments(file: &SourceFile) -> Vec<bool> {
    let includes_hip = file
        .references
        .iter()
        .any(|reference| reference.name.path.starts_with("hip") && !file.is_conditional(reference.segment));
    let mut enclosing = vec![includes_hip || Language::of(&file.path) == Some(Language::Hip)];
    let mut marks = Vec::with_capacity(file.segments.len());
    for segment in &file.segments {
        let is_inside = enclosing.last() == Some(&true);
        match segment.role {
            Role::If(_) => enclosing.push(is_inside || tests_for_amd(file, &segment.tokens)),
            Role::Else(_) if enclosing.len() > 1 => {
                enclosing.pop();
                enclosing.push(is_inside || tests_for_amd(file, &segment.tokens));
            }
            Role::EndIf if enclosing.len() > 1 => _ = enclosing.pop(),
            _ => {}
        }
        marks.push(enclosing.last() == Some(&true));
    }
    marks
}

/// Projects have switches of their own, such as `WITH_HIP`, so this goes by the words in a macro's name.
/// A test for either vendor's compiler does not count.
fn tests_for_amd(file: &SourceFile, condition: &Range<usize>) -> bool {
    let mentions = |starts: &[&[u8]]| {
        let mut parts = condition.clone().flat_map(|token| file.word(token).split(|&byte| byte == b'_'));
        parts.any(|part| starts.iter().any(|start| part.starts_with(start)))
    };
    let is_for_either = mentions(&[b"CUDA", b"NVCC"]) && mentions(&[b"|"]);
    mentions(&[b"HIP", b"ROCM", b"AMD", b"GFX", b"gfx", b"CDNA", b"GCN"]) && !is_for_either
}
