//! Learns which code HIP compiles, and chooses the CUDA release and architectures to pose as:
//! the highest that switch on nothing untranslatable.

use std::collections::{BTreeMap, BTreeSet};

use super::mentions::Mentions;
use super::obstacles::Cause;
use super::pass::{Compiler, LEVELS, Pass, RELEASES, Standard};
use super::platform::Topic;
use super::walker::{ComputedInclude, Place, Walker, best};
use crate::diagnostic::{Diagnostic, Result};
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::vocabulary::{Define, Language, Version};

/// Releases are compared at a level that switches on little else.
const MODEST_LEVEL: u32 = 600;
/// What kernels for matrix cores commonly need.
pub const TENSOR_LEVEL: u32 = 800;

/// The units to survey, and what the user has chosen for them.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub graph: &'a IncludeGraph,
    pub units: &'a [FileId],
    pub defines: &'a [Define],
    pub standard: Standard,
    pub cuda_arch: Option<u32>,
    pub hip: Version,
}

impl Scope<'_> {
    /// A choice that the user has made with `-D`, which the compatibility headers obey.
    fn chosen(&self, name: &str) -> Option<u32> {
        self.defines.iter().rfind(|define| define.name() == name)?.value().parse().ok()
    }
}

/// Something that translation could not make right.
#[derive(Clone, Debug)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The units that cannot compile if the code it points at is used.
    pub blocks: Vec<FileId>,
}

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
    pub level_limit: Option<Place>,
}

#[derive(Debug)]
pub struct Survey {
    pub roots: Vec<Root>,
    /// That of every root, but for those which it would keep from compiling.
    pub release: u32,
    /// Each release that is not the best, with what the next higher would have switched on.
    release_limits: Vec<(u32, Place)>,
    /// The missing header for which `USE_ROCM` stays off.
    switch_limit: Option<Place>,
    compiled: Vec<Vec<bool>>,
    /// Likewise, but only by the host passes of device units.
    compiled_for_host: Vec<Vec<bool>>,
    /// In the order of files and lines.
    pub computed_includes: Vec<ComputedInclude>,
    /// The user's `-D` options, as `#define` lines.
    pub given: SourceFile,
}

impl Survey {
    pub fn take(scope: &Scope<'_>, mentions: &[Mentions]) -> Result<Self> {
        let scope = &Scope { cuda_arch: scope.chosen("KERNELWRIGHT_CUDA_LEVEL").or(scope.cuda_arch), ..*scope };
        let graph = scope.graph;
        let given = SourceFile::of_defines(scope.defines);
        let walker = Walker { graph, mentions, given: &given };
        let mut roots = roots(scope);
        let tests = |root: &Root, topic| root.closure.iter().any(|&id| mentions[id].tests(topic));

        let switch_limit = header_behind_rocm_switch(walker, &roots)?;
        roots.iter_mut().for_each(|root| root.pass.has_rocm_switch = switch_limit.is_none());
        let (release, release_limits) = choose_releases(walker, &mut roots, scope)?;

        let mut compiled: Vec<_> = graph.files().map(|(_, file)| vec![false; file.segments.len()]).collect();
        let mut compiled_for_host = compiled.clone();
        let mut computed_includes = Vec::new();
        for root in &mut roots {
            if scope.cuda_arch.is_none() && root.pass.is_device_unit && tests(root, Topic::Architecture) {
                (root.pass.level, root.level_limit) = choose_level(walker, root)?;
            }
            let passes_differ =
                tests(root, Topic::Architecture) || root.closure.iter().any(|&id| mentions[id].tests_hip);
            for pass in root.pass.with_host_pass().take(if passes_differ { 2 } else { 1 }) {
                let seen = walker.walk(root.file, pass)?;
                seen.segments.iter().for_each(|&(id, segment)| compiled[id][segment] = true);
                if pass.is_device_unit && !(passes_differ && pass.is_device_pass) {
                    seen.segments.iter().for_each(|&(id, segment)| compiled_for_host[id][segment] = true);
                }
                root.obstacles.extend(seen.obstacles);
                root.uses_toolkit |= seen.uses_toolkit;
                computed_includes.extend(seen.computed_includes);
            }
        }
        computed_includes.sort_by_key(|include: &ComputedInclude| (include.includer, include.segment));
        Ok(Self { roots, release, release_limits, switch_limit, compiled, compiled_for_host, computed_includes, given })
    }

    pub fn walker<'a>(&'a self, graph: &'a IncludeGraph, mentions: &'a [Mentions]) -> Walker<'a> {
        Walker { graph, mentions, given: &self.given }
    }

    pub fn has_rocm_switch(&self) -> bool {
        self.switch_limit.is_none()
    }

    /// Whether any pass of any unit compiles a segment.
    pub fn is_compiled(&self, file: FileId, segment: usize) -> bool {
        self.compiled[file].get(segment).is_some_and(|&is_compiled| is_compiled)
    }

    /// Whether a segment is compiled, but never by the host pass of a device unit.
    pub fn is_for_device_pass_only(&self, file: FileId, segment: usize) -> bool {
        self.is_compiled(file, segment) && !self.compiled_for_host[file][segment]
    }

    pub fn findings(&self, graph: &IncludeGraph, mentions: &[Mentions]) -> Vec<Finding> {
        let obstacle = |place| self.walker(graph, mentions).obstacle_at(place);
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
        let release = self.release_limits.iter().map(|&(release, place)| {
            note(
                "cuda-version",
                format!("CUDA_VERSION is {release}"),
                place,
                "-DKERNELWRIGHT_CUDA_RELEASE=VALUE overrides it",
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

/// A library of templates has a class for each instruction, and a program uses few of them. Their PTX is no reason to
/// go below the level of the kernels that it does use.
fn choose_level(walker: Walker<'_>, root: &Root) -> Result<(u32, Option<Place>)> {
    let obstacles = |level| Ok(walker.walk(root.file, Pass { level, ..root.pass })?.obstacles);
    let has_any = root.closure.iter().any(|&id| !walker.mentions[id].ptx.refusals_in_classes.is_empty());
    let mut idle = if has_any { obstacles(TENSOR_LEVEL)? } else { BTreeSet::new() };
    idle.retain(|(id, token)| walker.mentions[*id].ptx.refusals_in_classes.contains(token));
    best(&LEVELS, |level| Ok(&obstacles(level)? - &idle))
}

/// Gives the roots one release, since it can change the layout of the types that they share. A root that is then left
/// with obstacles gets the release that it would have alone, if no other root reads any of its tests of the release.
fn choose_releases(walker: Walker<'_>, roots: &mut [Root], scope: &Scope<'_>) -> Result<(u32, Vec<(u32, Place)>)> {
    let candidates = scope.chosen("KERNELWRIGHT_CUDA_RELEASE").map_or(RELEASES.to_vec(), |release| vec![release]);
    let testers = |root: &Root| -> Vec<FileId> {
        root.closure.iter().copied().filter(|&id| walker.mentions[id].tests(Topic::Release)).collect()
    };
    let obstacles = |root: &Root, release| {
        walker.obstacles(root.file, Pass { release, level: scope.cuda_arch.unwrap_or(MODEST_LEVEL), ..root.pass })
    };
    let mut readers = vec![0_usize; walker.mentions.len()];
    roots.iter().flat_map(testers).for_each(|id| readers[id] += 1);
    let (release, limit) = best(&candidates, |release| {
        let mut all = BTreeSet::new();
        for root in roots.iter().filter(|root| !testers(root).is_empty()) {
            all.extend(obstacles(root, release)?);
        }
        Ok(all)
    })?;
    let mut limits = Vec::from_iter(limit.map(|place| (release, place)));
    for root in roots {
        root.pass.release = release;
        let testers = testers(root);
        if testers.is_empty() || testers.iter().any(|&id| readers[id] > 1) {
            continue;
        }
        let (own, limit) = best(&candidates, |release| obstacles(root, release))?;
        if own != release && obstacles(root, own)?.len() < obstacles(root, release)?.len() {
            root.pass.release = own;
            limits.extend(limit.map(|place| (own, place)));
        }
    }
    Ok((release, limits))
}

fn roots(scope: &Scope<'_>) -> Vec<Root> {
    let graph = scope.graph;
    let mut reached = graph.included_files();
    let root = |file, is_device_unit| {
        let first = Pass::first(Compiler::Hip(scope.hip), scope.standard, is_device_unit);
        let pass = Pass { level: scope.cuda_arch.unwrap_or(first.level), ..first };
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
    let mut roots: Vec<_> = scope.units.iter().map(|&unit| root(unit, is_device(unit))).collect();
    reached.extend(roots.iter().flat_map(|root| &root.closure));
    roots.extend(graph.files().filter(|(id, _)| !reached.contains(id)).map(|(id, _)| root(id, true)));
    roots
}

/// Code taken from another project often keeps its `USE_ROCM` branches without their headers.
fn header_behind_rocm_switch(walker: Walker<'_>, roots: &[Root]) -> Result<Option<Place>> {
    let is_missing = |place: &&Place| matches!(walker.obstacle_at(**place).cause, Cause::MissingHeader { .. });
    let may_miss = |&id: &FileId| {
        walker.mentions[id].obstacles.iter().any(|found| matches!(found.cause, Cause::MissingHeader { .. }))
    };
    for root in roots.iter().filter(|root| {
        root.closure.iter().any(|&id| walker.mentions[id].tests_rocm_switch) && root.closure.iter().any(may_miss)
    }) {
        let without = walker.obstacles(root.file, Pass { has_rocm_switch: false, ..root.pass })?;
        // With a missing header either way, they are two vendors' headers from somewhere else.
        if let Some(place) = walker.obstacles(root.file, root.pass)?.difference(&without).find(is_missing)
            && !without.iter().any(|place| is_missing(&place))
        {
            return Ok(Some(*place));
        }
    }
    Ok(None)
}
