//! Where a tree's lanes work together, and which of its code was written for HIP.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::words::{LaneWord, spans_the_warp};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::translate::facts::Facts;
use crate::unit::hip_branches::segments_for_hip;
use crate::unit::macro_uses::{macros_leading_to, uses, within};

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

    pub fn is_for_hip(&self, id: FileId, token: usize) -> bool {
        let file = &self.graph[id];
        let segments = self.hip_segments[id].get_or_init(|| segments_for_hip(file));
        segments.get(file.segment_of(token)).is_some_and(|&is_for_hip| is_for_hip)
    }
}
