//! Follows a unit's directives as a compiler would, to learn which segments it compiles.
//!
//! Headers outside the project are not read, so their macros count as undefined.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Result};
use crate::sources::condition;
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::{Macros, joined};
use crate::sources::segments::{Role, Segment, Test};

/// The deepest nesting of includes. Compilers stop at 200.
pub const DEPTH_LIMIT: usize = 256;
/// The most includes that one unit may follow; unguarded headers can multiply them.
pub const INCLUDE_LIMIT: usize = 200_000;

/// Watches a walk, and stands in for the headers that are not read.
pub trait Observer<'a> {
    /// Called for each compiled segment that is not a conditional.
    fn compiled(&mut self, file: FileId, segment: usize, macros: &Macros<'a>);

    /// Called for each include that is followed or leaves the project.
    fn included(
        &mut self,
        _file: FileId,
        _segment: usize,
        _name: &HeaderName,
        _target: Option<FileId>,
        _macros: &mut Macros<'a>,
    ) {
    }

    /// Answers `__has_include` for a header outside the project.
    fn has_system_header(&self, name: &HeaderName) -> bool;

    /// Macros that count as undefined in one conditional.
    fn hidden(&self, _file: FileId, _segment: usize) -> &'static [&'static [u8]] {
        &[]
    }
}

pub fn walk<'a>(
    graph: &'a IncludeGraph,
    unit: FileId,
    macros: Macros<'a>,
    observer: &mut impl Observer<'a>,
) -> Result<()> {
    Walk { graph, macros, observer, once: FxHashSet::default(), includes: 0 }.file(unit, 0)
}

/// Whether a conditional directive's branch is taken.
pub fn holds<'a>(
    file: &'a SourceFile,
    segment: &Segment,
    macros: &Macros<'a>,
    hidden: &[&[u8]],
    has_include: &dyn Fn(&HeaderName) -> bool,
) -> bool {
    let is_defined = || macros.get(file.macro_name(segment)).is_some() && !hidden.contains(&file.macro_name(segment));
    let (Role::If(test) | Role::Else(test)) = segment.role else { return false };
    match test {
        Test::Always => true,
        Test::Defined => is_defined(),
        Test::NotDefined => !is_defined(),
        Test::Expression => {
            let pieces = macros.expand(file, segment.tokens.clone(), hidden);
            pieces.and_then(|pieces| condition::evaluate(&pieces, has_include)).unwrap_or(false)
        }
    }
}

/// The `#if`, `#elif` and `#else` segments of the chain that starts at `first`.
pub fn branches(file: &SourceFile, first: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), |&branch| {
        let next = file.segments[branch].next_branch;
        matches!(file.segments.get(next)?.role, Role::Else(_)).then_some(next)
    })
}

/// The `#endif` of the chain that holds `branch`, or the end of the file.
pub fn chain_end(file: &SourceFile, branch: usize) -> usize {
    file.segments[branches(file, branch).last().unwrap_or(branch)].next_branch
}

/// The one way through a file's conditionals.
#[derive(Default)]
pub struct Cursor {
    next: usize,
    /// For each open conditional, whether one of its branches so far is sure to be taken.
    settled: Vec<bool>,
}

impl Cursor {
    /// The next segment that may be compiled, an `#endif` included. `takes` is asked about each branch that may be
    /// reached, and answers `None` if it cannot tell; then the later branches are entered too.
    pub fn advance(&mut self, file: &SourceFile, mut takes: impl FnMut(usize) -> Option<bool>) -> Option<usize> {
        loop {
            let (index, segment) = (self.next, file.segments.get(self.next)?);
            self.next += 1;
            let is_settled = matches!(segment.role, Role::Else(_) | Role::EndIf) && self.settled.pop() == Some(true);
            if !matches!(segment.role, Role::If(_) | Role::Else(_)) {
                return Some(index);
            }
            let verdict = if is_settled { Some(false) } else { takes(index) };
            self.settled.push(is_settled || verdict == Some(true));
            if verdict == Some(false) {
                self.next = segment.next_branch;
            }
        }
    }
}

/// For each segment that is not a conditional, whether it may be compiled.
pub fn reached(file: &SourceFile, takes: impl Fn(usize) -> Option<bool>) -> Vec<bool> {
    let (mut cursor, mut reached) = (Cursor::default(), vec![false; file.segments.len()]);
    while let Some(index) = cursor.advance(file, &takes) {
        reached[index] = true;
    }
    reached
}

struct Walk<'a, 'o, O> {
    graph: &'a IncludeGraph,
    macros: Macros<'a>,
    observer: &'o mut O,
    once: FxHashSet<FileId>,
    includes: usize,
}

impl<'a, O: Observer<'a>> Walk<'a, '_, O> {
    fn file(&mut self, id: FileId, depth: usize) -> Result<()> {
        let file = &self.graph[id];
        let mut cursor = Cursor::default();
        while let Some(index) = cursor.advance(file, |branch| Some(self.takes(id, branch))) {
            let segment = &file.segments[index];
            if segment.role != Role::EndIf {
                self.observer.compiled(id, index, &self.macros);
            }
            self.macros.obey(file, segment);
            match segment.role {
                Role::Pragma if file.macro_name(segment) == b"once" => _ = self.once.insert(id),
                Role::Include | Role::IncludeNext => self.include(id, index, depth)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn takes(&self, id: FileId, branch: usize) -> bool {
        let file = &self.graph[id];
        let has_include =
            |name: &HeaderName| self.graph.find(id, name).is_some() || self.observer.has_system_header(name);
        holds(file, &file.segments[branch], &self.macros, self.observer.hidden(id, branch), &has_include)
    }

    fn include(&mut self, id: FileId, segment: usize, depth: usize) -> Result<()> {
        let file = &self.graph[id];
        let tokens = file.segments[segment].tokens.clone();
        let computed;
        let (name, target) = match self.graph.edge_at(id, segment) {
            Some((reference, target)) => (&reference.name, target),
            None => {
                let pieces = self.macros.expand(file, tokens.clone(), &[]).unwrap_or_default();
                let Some(name) = HeaderName::parse(&joined(&pieces)) else { return Ok(()) };
                computed = name;
                (&computed, self.graph.find(id, &computed))
            }
        };
        self.observer.included(id, segment, name, target, &mut self.macros);
        let Some(target) = target.filter(|target| !self.once.contains(target)) else { return Ok(()) };
        self.includes += 1;
        let problem = if depth >= DEPTH_LIMIT {
            format!("includes nest deeper than the limit of {DEPTH_LIMIT}")
        } else if self.includes > INCLUDE_LIMIT {
            format!("one source follows more than the limit of {INCLUDE_LIMIT} includes")
        } else {
            return self.file(target, depth + 1);
        };
        let diagnostic =
            Diagnostic::error("include-limit", problem).hint("give the headers `#pragma once` or include guards");
        Err(file.locate(diagnostic, tokens.start).failure())
    }
}
