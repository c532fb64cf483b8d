//! Follows one pass over a unit, and records the obstacles that it meets.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::declared::declaration;
use super::macro_uses::within;
use super::mentions::Mentions;
use super::obstacles::{Cause, Obstacle};
use super::pass::{Compiler, Pass};
use super::platform::NVIDIA_ONLY;
use super::preprocess::{self, Observer};
use crate::diagnostic::Result;
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::{Definition, Macros};
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::vendor::{emulator, headers, torch};

/// A file, and the token of an obstacle in it.
pub type Place = (FileId, usize);

/// An `#include MACRO` as it was expanded.
#[derive(Clone, Debug)]
pub struct ComputedInclude {
    pub includer: FileId,
    pub segment: usize,
    pub name: HeaderName,
    /// `None` for a header outside the project.
    pub target: Option<FileId>,
}

/// What one pass over a unit met.
#[derive(Debug, Default)]
pub struct Seen {
    pub segments: Vec<(FileId, usize)>,
    pub uses_toolkit: bool,
    pub obstacles: BTreeSet<Place>,
    pub computed_includes: Vec<ComputedInclude>,
}

#[derive(Clone, Copy)]
pub struct Walker<'a> {
    pub graph: &'a IncludeGraph,
    pub mentions: &'a [Mentions],
    pub given: &'a SourceFile,
}

impl<'a> Walker<'a> {
    pub fn obstacle_at(self, (id, token): Place) -> &'a Obstacle {
        &within(&self.mentions[id].obstacles, &(token..token + 1), |found| found.token)[0]
    }

    /// What a pass and its host pass meet.
    pub fn obstacles(self, unit: FileId, pass: Pass) -> Result<BTreeSet<Place>> {
        let seen: Vec<_> = pass.with_host_pass().map(|pass| self.walk(unit, pass)).collect::<Result<_>>()?;
        Ok(seen.into_iter().flat_map(|seen| seen.obstacles).collect())
    }

    pub fn walk(self, unit: FileId, pass: Pass) -> Result<Seen> {
        self.walk_with(unit, pass, |_, _, _| {})
    }

    /// Also shows `visit` each compiled segment, with the macros in force there.
    pub fn walk_with(self, unit: FileId, pass: Pass, visit: impl FnMut(FileId, usize, &Macros<'a>)) -> Result<Seen> {
        let mut macros = pass.macros();
        macros.define_all(self.given);
        let mut recorder =
            Recorder { walker: self, pass, visit, seen: Seen::default(), declared: FxHashSet::default() };
        preprocess::walk(self.graph, unit, macros, &mut recorder)?;
        let Recorder { mut seen, declared, .. } = recorder;
        seen.obstacles.retain(|&(id, token)| !declared.contains(self.graph[id].word(token)));
        Ok(seen)
    }
}

struct Recorder<'a, V> {
    walker: Walker<'a>,
    pass: Pass,
    visit: V,
    seen: Seen,
    /// Names that HIP lacks and the project itself supplies.
    declared: FxHashSet<&'a [u8]>,
}

impl<'a, V> Recorder<'a, V> {
    /// Records the obstacles in some tokens, and in the macros that they use.
    fn meet(&mut self, id: FileId, tokens: std::ops::Range<usize>, macros: &Macros<'a>) {
        let Walker { graph, mentions, .. } = self.walker;
        let (mut pending, mut expanded) = (vec![(id, tokens)], FxHashSet::default());
        while let Some((id, tokens)) = pending.pop() {
            let file = &graph[id];
            for obstacle in within(&mentions[id].obstacles, &tokens, |obstacle| obstacle.token) {
                match obstacle.cause {
                    Cause::InlinePtx(_) if !self.pass.is_device_pass => {}
                    Cause::Name(_) if macros.get(file.word(obstacle.token)).is_some() => {}
                    Cause::Name(_) if declaration(file, obstacle.token).is_some() => {
                        self.declared.insert(file.word(obstacle.token));
                    }
                    _ => _ = self.seen.obstacles.insert((id, obstacle.token)),
                }
            }
            for name in
                within(&mentions[id].risky_macros, &tokens, |&token| token).iter().map(|&token| file.word(token))
            {
                if let Some(Definition::Directive(definer, define)) = macros.get(name).filter(|_| expanded.insert(name))
                {
                    pending.extend(
                        graph.id_of(&definer.path).map(|definer| (definer, define.tokens.start + 1..define.tokens.end)),
                    );
                }
            }
        }
    }
}

impl<'a, V: FnMut(FileId, usize, &Macros<'a>)> Observer<'a> for Recorder<'a, V> {
    fn compiled(&mut self, id: FileId, index: usize, macros: &Macros<'a>) {
        let (segment, mentions) = (&self.walker.graph[id].segments[index], &self.walker.mentions[id]);
        self.seen.segments.push((id, index));
        (self.visit)(id, index, macros);
        if matches!(segment.role, Role::Code | Role::Include | Role::Error)
            && mentions.obstacles.len() + mentions.risky_macros.len() > 0
        {
            self.meet(id, segment.tokens.clone(), macros);
        }
    }

    fn included(
        &mut self,
        includer: FileId,
        segment: usize,
        name: &HeaderName,
        target: Option<FileId>,
        macros: &mut Macros<'a>,
    ) {
        if self.walker.graph.edge_at(includer, segment).is_none() {
            self.seen.computed_includes.push(ComputedInclude { includer, segment, name: name.clone(), target });
        }
        let path = &name.path;
        if target.is_none()
            && (headers::lookup(path).is_some() || path.starts_with("hip") || torch::is_gpu_header(path))
        {
            self.seen.uses_toolkit = true;
            self.pass.include_toolkit_header(&path.to_string_lossy(), macros);
        }
    }

    fn has_system_header(&self, name: &HeaderName) -> bool {
        match headers::lookup(&name.path) {
            Some(found) => match self.pass.compiler {
                Compiler::Nvcc => true,
                Compiler::Hip(_) => found.header.cure.is_none(),
                Compiler::Emulator => emulator::has_header(&name.path),
            },
            None => is_system_header(&name.path),
        }
    }

    fn hidden(&self, id: FileId, segment: usize) -> &'static [&'static [u8]] {
        let is_hip = matches!(self.pass.compiler, Compiler::Hip(_));
        if is_hip && self.walker.mentions[id].is_before_hip_branch(segment) { NVIDIA_ONLY } else { &[] }
    }
}

/// The first candidate that meets the fewest obstacles, and one that the candidate before it meets.
pub fn best(
    candidates: &[u32],
    mut obstacles: impl FnMut(u32) -> Result<BTreeSet<Place>>,
) -> Result<(u32, Option<Place>)> {
    let mut previous = BTreeSet::new();
    let (mut choice, mut fewest) = ((candidates[0], None), usize::MAX);
    for &candidate in candidates {
        let met = obstacles(candidate)?;
        if met.len() < fewest {
            (choice, fewest) = ((candidate, previous.difference(&met).next().copied()), met.len());
        }
        if fewest == 0 {
            break;
        }
        previous = met;
    }
    Ok(choice)
}
