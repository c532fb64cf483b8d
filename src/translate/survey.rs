//! Learns which code HIP compiles, and chooses the CUDA release and architectures to pose as:
//! the highest that switch on nothing untranslatable.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::facts::Facts;
use super::includes::ComputedInclude;
use super::macro_uses::within;
use super::obstacles::{Cause, Obstacle};
use super::own_names::declaration;
use super::platform::{NVIDIA_ONLY, Pass, Topic};
use super::{Finding, Request};
use crate::diagnostic::{Diagnostic, Result};
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::{Definition, Macros};
use crate::sources::preprocess::{self, Observer};
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::vendor::{headers, torch};
use crate::vocabulary::Language;

/// Values of `__CUDA_ARCH__`, best first.
pub const LEVELS: [u32; 13] = [1200, 1000, 900, 890, 860, 800, 750, 700, 610, 600, 530, 500, 350];
/// Values of `CUDA_VERSION`, best first. HIP's calls have the signatures of CUDA 12, not 13.
pub const RELEASES: [u32; 13] =
    [12090, 12060, 12040, 12030, 12020, 12000, 11080, 11070, 11030, 11020, 11000, 10020, 9020];
/// Releases are compared at a level that switches on little else.
const MODEST_LEVEL: u32 = 600;

/// A file, and the token of an obstacle in it.
type Place = (FileId, usize);

/// A unit, or a header that no file includes.
#[derive(Debug)]
pub struct Root {
    pub file: FileId,
    pub closure: Vec<FileId>,
    /// The device pass, or a host unit's only one.
    pub pass: Pass,
    /// Whether it includes a header of the toolkit.
    pub uses_toolkit: bool,
    obstacles: BTreeSet<Place>,
    /// What the next higher level would have switched on.
    level_limit: Option<Place>,
}

#[derive(Debug)]
pub struct Survey {
    pub roots: Vec<Root>,
    /// One for the whole tree, since it can change the layout of types.
    pub release: u32,
    release_limit: Option<Place>,
    /// The missing header for which `USE_ROCM` stays off.
    switch_limit: Option<Place>,
    compiled: Vec<Vec<bool>>,
    pub computed_includes: Vec<ComputedInclude>,
    /// The user's `-D` options, as `#define` lines.
    pub given: SourceFile,
}

impl Survey {
    pub fn take(request: &Request<'_>, facts: &Facts) -> Result<Self> {
        let graph = request.graph;
        let given = SourceFile::of_defines(request.defines);
        let walker = Walker { graph, facts, given: &given };
        let mut roots = roots(request);
        let tests = |root: &Root, topic| root.closure.iter().any(|&id| facts[id].tests(topic));

        let switch_limit = walker.header_behind_rocm_switch(&roots)?;
        roots.iter_mut().for_each(|root| root.pass.has_rocm_switch = switch_limit.is_none());
        let (release, release_limit) = best(&RELEASES, |release| {
            let mut all = BTreeSet::new();
            for root in roots.iter().filter(|root| tests(root, Topic::Release)) {
                let level = request.cuda_arch.unwrap_or(MODEST_LEVEL);
                all.extend(walker.obstacles(root.file, Pass { release, level, ..root.pass })?);
            }
            Ok(all)
        })?;

        let mut compiled: Vec<_> = graph.files().map(|(_, file)| vec![false; file.segments.len()]).collect();
        let mut computed_includes = Vec::new();
        for root in &mut roots {
            root.pass.release = release;
            if request.cuda_arch.is_none() && root.pass.is_device_unit && tests(root, Topic::Architecture) {
                (root.pass.level, root.level_limit) =
                    best(&LEVELS, |level| Ok(walker.walk(root.file, Pass { level, ..root.pass })?.obstacles))?;
            }
            let passes_differ = tests(root, Topic::Architecture) || root.closure.iter().any(|&id| facts[id].tests_hip);
            for pass in passes(root.pass).take(if passes_differ { 2 } else { 1 }) {
                let seen = walker.walk(root.file, pass)?;
                seen.segments.iter().for_each(|&(id, segment)| compiled[id][segment] = true);
                root.obstacles.extend(seen.obstacles);
                root.uses_toolkit |= seen.uses_toolkit;
                computed_includes.extend(seen.computed_includes);
            }
        }
        Ok(Self { roots, release, release_limit, switch_limit, compiled, computed_includes, given })
    }

    pub fn has_rocm_switch(&self) -> bool {
        self.switch_limit.is_none()
    }

    /// Whether any pass of any unit compiles a segment.
    pub fn is_compiled(&self, file: FileId, segment: usize) -> bool {
        self.compiled[file].get(segment).is_some_and(|&is_compiled| is_compiled)
    }

    pub fn findings(&self, graph: &IncludeGraph, facts: &Facts) -> Vec<Finding> {
        let obstacle = |place| obstacle_at(facts, place);
        let mut blocked: BTreeMap<Place, Vec<FileId>> = BTreeMap::new();
        let mut lowered: BTreeMap<(Place, u32), usize> = BTreeMap::new();
        for root in &self.roots {
            root.obstacles.iter().for_each(|&place| blocked.entry(place).or_default().push(root.file));
            root.level_limit.iter().for_each(|&place| *lowered.entry((place, root.pass.level)).or_default() += 1);
        }
        let note = |code, choice: String, (id, token): Place, hint| {
            let message =
                format!("{choice}, since a higher value switches on {}", obstacle((id, token)).subject(&graph[id]));
            Finding {
                diagnostic: graph[id].locate(Diagnostic::note(code, message).hint(hint), token),
                blocks: Vec::new(),
            }
        };
        let obstacles = blocked.into_iter().filter_map(|(place, blocks)| {
            Some(Finding { diagnostic: obstacle(place).diagnostic(&graph[place.0])?, blocks })
        });
        let levels = lowered.into_iter().map(|((place, level), count)| {
            let choice = format!("__CUDA_ARCH__ is {level} in {}", crate::diagnostic::counted(count, "source"));
            note("cuda-arch", choice, place, "--cuda-arch VALUE overrides it")
        });
        let release = self.release_limit.map(|place| {
            note(
                "cuda-version",
                format!("CUDA_VERSION is {}", self.release),
                place,
                "compiling with -DKERNELWRIGHT_CUDA_RELEASE=VALUE overrides it",
            )
        });
        let switch = self.switch_limit.map(|(id, token)| {
            let message =
                format!("USE_ROCM is left undefined, since it needs the missing header {}", graph[id].name(token));
            let note = Diagnostic::note("rocm-switch", message).hint("supply the header, or pass -DUSE_ROCM");
            Finding { diagnostic: graph[id].locate(note, token), blocks: Vec::new() }
        });
        obstacles.chain(levels).chain(release).chain(switch).collect()
    }
}

fn obstacle_at(facts: &Facts, (id, token): Place) -> &Obstacle {
    &within(&facts[id].obstacles, &(token..token + 1), |found| found.token)[0]
}

fn roots(request: &Request<'_>) -> Vec<Root> {
    let graph = request.graph;
    let mut reached = graph.included_files();
    let root = |file, is_device_unit| {
        let pass = Pass {
            hip: Some(request.hip()),
            has_rocm_switch: true,
            is_device_unit,
            is_device_pass: is_device_unit,
            level: request.cuda_arch.unwrap_or(LEVELS[0]),
            release: RELEASES[0],
        };
        Root {
            file,
            closure: graph.closure(file),
            pass,
            uses_toolkit: false,
            obstacles: BTreeSet::new(),
            level_limit: None,
        }
    };
    let is_device = |unit| Language::of(&graph[unit].path).is_none_or(Language::is_device);
    let mut roots: Vec<_> = request.units.iter().map(|&unit| root(unit, is_device(unit))).collect();
    reached.extend(roots.iter().flat_map(|root| &root.closure));
    roots.extend(graph.files().filter(|(id, _)| !reached.contains(id)).map(|(id, _)| root(id, true)));
    roots
}

fn passes(first: Pass) -> impl Iterator<Item = Pass> {
    std::iter::once(first).chain(first.is_device_pass.then_some(Pass { is_device_pass: false, ..first }))
}

/// The first candidate that meets the fewest obstacles, and one that the candidate before it meets.
fn best(candidates: &[u32], mut obstacles: impl FnMut(u32) -> Result<BTreeSet<Place>>) -> Result<(u32, Option<Place>)> {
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

/// What one pass over a unit met.
#[derive(Debug, Default)]
pub struct Seen {
    pub segments: Vec<(FileId, usize)>,
    uses_toolkit: bool,
    obstacles: BTreeSet<Place>,
    computed_includes: Vec<ComputedInclude>,
}

#[derive(Clone, Copy)]
pub struct Walker<'a> {
    pub graph: &'a IncludeGraph,
    pub facts: &'a Facts,
    pub given: &'a SourceFile,
}

impl<'a> Walker<'a> {
    /// Code taken from another project often keeps its `USE_ROCM` branches without their headers.
    fn header_behind_rocm_switch(self, roots: &[Root]) -> Result<Option<Place>> {
        let is_missing = |place: &&Place| matches!(obstacle_at(self.facts, **place).cause, Cause::MissingHeader { .. });
        let may_miss = |&id: &FileId| {
            self.facts[id].obstacles.iter().any(|found| matches!(found.cause, Cause::MissingHeader { .. }))
        };
        for root in roots.iter().filter(|root| {
            root.closure.iter().any(|&id| self.facts[id].tests_rocm_switch) && root.closure.iter().any(may_miss)
        }) {
            let without = self.obstacles(root.file, Pass { has_rocm_switch: false, ..root.pass })?;
            // With a missing header either way, they are two vendors' headers from somewhere else.
            if let Some(place) = self.obstacles(root.file, root.pass)?.difference(&without).find(is_missing)
                && !without.iter().any(|place| is_missing(&place))
            {
                return Ok(Some(*place));
            }
        }
        Ok(None)
    }

    fn obstacles(self, unit: FileId, pass: Pass) -> Result<BTreeSet<Place>> {
        let seen: Vec<_> = passes(pass).map(|pass| self.walk(unit, pass)).collect::<Result<_>>()?;
        Ok(seen.into_iter().flat_map(|seen| seen.obstacles).collect())
    }

    fn walk(self, unit: FileId, pass: Pass) -> Result<Seen> {
        self.walk_with(unit, pass, |_, _, _| {})
    }

    /// Also shows `visit` each compiled segment, with the macros in force there.
    pub fn walk_with(self, unit: FileId, pass: Pass, visit: impl FnMut(FileId, usize, &Macros<'a>)) -> Result<Seen> {
        let mut macros = pass.macros();
        for define in &self.given.segments {
            macros.define(self.given.macro_name(define), Definition::Directive(self.given, define));
        }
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
        let Walker { graph, facts, .. } = self.walker;
        let (mut pending, mut expanded) = (vec![(id, tokens)], FxHashSet::default());
        while let Some((id, tokens)) = pending.pop() {
            let file = &graph[id];
            for obstacle in within(&facts[id].obstacles, &tokens, |obstacle| obstacle.token) {
                match obstacle.cause {
                    Cause::InlinePtx(_) if !self.pass.is_device_pass => {}
                    Cause::Name(_) if macros.get(file.word(obstacle.token)).is_some() => {}
                    Cause::Name(_) if declaration(file, obstacle.token).is_some() => {
                        self.declared.insert(file.word(obstacle.token));
                    }
                    _ => _ = self.seen.obstacles.insert((id, obstacle.token)),
                }
            }
            for name in within(&facts[id].risky_macros, &tokens, |&token| token).iter().map(|&token| file.word(token)) {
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
        let (segment, facts) = (&self.walker.graph[id].segments[index], &self.walker.facts[id]);
        self.seen.segments.push((id, index));
        (self.visit)(id, index, macros);
        if matches!(segment.role, Role::Code | Role::Include | Role::Error)
            && facts.obstacles.len() + facts.risky_macros.len() > 0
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
        match target {
            Some(target) if self.walker.graph.edge_at(includer, segment).is_none() => {
                self.seen.computed_includes.push(ComputedInclude { includer, name: name.clone(), target });
            }
            None if headers::lookup(&name.path).is_some()
                || name.path.starts_with("hip")
                || torch::is_gpu_header(&name.path) =>
            {
                self.seen.uses_toolkit = true;
                self.pass.include_toolkit_header(&name.path.to_string_lossy(), macros);
            }
            _ => {}
        }
    }

    fn has_system_header(&self, name: &HeaderName) -> bool {
        match headers::lookup(&name.path) {
            Some(found) => self.pass.hip.is_none() || found.header.cure.is_none(),
            None => is_system_header(&name.path),
        }
    }

    fn hidden(&self, id: FileId, segment: usize) -> &'static [&'static [u8]] {
        if self.pass.hip.is_some() && self.walker.facts[id].is_before_hip_branch(segment) { NVIDIA_ONLY } else { &[] }
    }
}
