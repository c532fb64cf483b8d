//! Groups units into batches, and keeps the groups still from one build to the next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::clashes::Footprint;
use super::groups::{Batch, Prelude, assert_undefined};
use super::input::Side;
use super::items::Reading;
use super::memory::Memory;
use super::names::in_batch_order;
use crate::host::files::short_hash;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::translate::may_rename;

/// Larger batches save little more, and leave processors idle. It is fixed, so that every machine makes the same ones.
pub const LARGEST: usize = 12;
/// How many of the latest batches a unit is tried with, which keeps the work linear.
const REACH: usize = 16;
/// With more of the project's text than this, a unit is likely to spend its time in hipcc on kernels and not on torch.
/// A batch of such units would save little, and idle processors.
const HEAVIEST_FOR_HIPCC: usize = 128 << 10;

struct Member {
    unit: FileId,
    path: String,
    /// Of all that it includes.
    content: String,
    footprint: Footprint,
    /// A batch is compiled over one prelude, or none.
    prelude: Option<usize>,
    /// What translation has put above it, which holds for the whole compile.
    prologue: String,
}

impl Member {
    fn place(&self) -> (usize, FileId) {
        (self.footprint.rank(), self.unit)
    }
}

fn fits(member: &Member, group: &[Member]) -> bool {
    group.len() < LARGEST
        && group.iter().all(|other| {
            let (first, second) = if other.place() < member.place() { (other, member) } else { (member, other) };
            (first.prelude, &first.prologue) == (second.prelude, &second.prologue)
                && first.footprint.can_precede(&second.footprint)
        })
}

/// The macros that only files of a single unit define, and that nothing undefines.
pub fn private_macros<'a>(graph: &'a IncludeGraph, units: &[FileId]) -> FxHashSet<&'a [u8]> {
    let mut users = vec![0; graph.files().len()];
    units.iter().flat_map(|&unit| graph.closure(unit)).for_each(|id| users[id] += 1);
    let (mut private, mut others) = (FxHashSet::default(), FxHashSet::default());
    for (id, file) in graph.files().filter(|(id, _)| users[*id] > 0) {
        for segment in file.segments.iter().filter(|segment| matches!(segment.role, Role::Define | Role::Undefine)) {
            let is_private = users[id] == 1 && segment.role == Role::Define;
            if is_private { &mut private } else { &mut others }.insert(file.macro_name(segment));
        }
    }
    &private - &others
}

/// `None` also if its translation differs from it in a way that matters here, since clashes are looked for in the sources.
fn footprint(side: &Side<'_>, unit: FileId, private_macros: &FxHashSet<&[u8]>) -> Option<Footprint> {
    let footprint = Footprint::of(&side.knowledge, unit, private_macros)?;
    let Reading { opening, passing_macros, .. } = &footprint.reading;
    let is_renamed = |name: &String| side.request.toolchain.backend.translates_to_hip() && may_rename(name.as_bytes());
    let is_alike =
        opening.iter().all(|name| side.include_line(name).is_some()) && !passing_macros.iter().any(is_renamed);
    side.first_lines(unit).filter(|_| is_alike).map(|_| footprint)
}

/// Keeps to the grouping of the last build, and adds its own to `memory`.
pub fn form(side: &Side<'_>, preludes: &[Prelude], memory: &mut Memory) -> Vec<Batch> {
    let (graph, units, before) = (side.knowledge.graph, &side.units, &side.request.before);
    let private_macros = private_macros(graph, units);
    let path = |unit: FileId| graph[unit].path.to_string_lossy().into_owned();
    let member = |&unit: &FileId| {
        let path = Some(path(unit)).filter(|path| !before.alone.contains(path))?;
        let files = Vec::from_iter(graph.closure(unit).into_iter().map(|id| &graph[id].text));
        if side.is_for_hipcc() && files.iter().map(|text| text.len()).sum::<usize>() > HEAVIEST_FOR_HIPCC {
            return None;
        }
        let texts: Vec<u8> = files.iter().flat_map(|text| *blake3::hash(text).as_bytes()).collect();
        Some((
            path.clone(),
            Member {
                unit,
                path,
                content: short_hash(&texts),
                footprint: footprint(side, unit, &private_macros)?,
                prologue: side.prologue(unit),
                prelude: preludes.iter().position(|prelude| prelude.users.contains(&unit)),
            },
        ))
    };
    let mut free: BTreeMap<_, _> = units.iter().filter_map(member).collect();

    let mut groups: Vec<_> = before.batches.iter().map(|batch| carry_over(batch, &mut free)).collect();
    let carried = groups.len();
    // The units that are hardest to place go first, and the easy ones then even the batches out.
    let mut free: Vec<_> = free.into_values().collect();
    free.sort_by_key(|member| Reverse(member.footprint.size()));
    for member in free {
        let latest = groups[carried..].iter_mut().filter(|group| group.len() < LARGEST).rev().take(REACH);
        match latest.filter(|group| fits(&member, group)).min_by_key(|group| group.len()) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(Member::place));
    groups.retain(|group| group.len() > 1);

    let record =
        |group: &Vec<Member>| group.iter().map(|member| (member.path.clone(), member.content.clone())).collect();
    memory.batches.extend(groups.iter().map(record));
    let is_batched = |path: &String| memory.batches.iter().any(|batch| batch.contains_key(path));
    memory.alone.extend(units.iter().map(|&unit| path(unit)).filter(|path| !is_batched(path)));
    let batch = |group: Vec<Member>| Batch {
        opening: opening(side, &group),
        assertions: assert_undefined(
            group.iter().flat_map(|member| &member.footprint.reading.assumed).collect::<BTreeSet<_>>(),
        ),
        passing_macros: group
            .iter()
            .map(|member| member.footprint.reading.passing_macros.iter().cloned().collect())
            .collect(),
        members: group.iter().map(|member| member.unit).collect(),
    };
    groups.into_iter().map(batch).collect()
}

fn opening(side: &Side<'_>, group: &[Member]) -> String {
    let headers =
        in_batch_order(group.iter().flat_map(|member| &member.footprint.reading.opening).map(PathBuf::as_path));
    group[0].prologue.clone() + &side.include_lines(headers)
}

/// An edited unit is likely to be edited again, so it leaves its batch. An edit that reaches most of them parts none.
fn carry_over(before: &BTreeMap<String, String>, free: &mut BTreeMap<String, Member>) -> Vec<Member> {
    let members: Vec<_> = before.keys().filter_map(|path| free.remove(path)).collect();
    let is_edited = |member: &Member| before[&member.path] != member.content;
    let parts_edited = members.iter().filter(|member| is_edited(member)).count() * 2 <= members.len();
    members.into_iter().fold(Vec::new(), |mut group, member| {
        if !(parts_edited && is_edited(&member)) && fits(&member, &group) {
            group.push(member);
        }
        group
    })
}
