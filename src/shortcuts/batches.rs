//! Groups nvcc's units into batches, and keeps the groups still from one build to the next.

use std::collections::{BTreeMap, BTreeSet};

use super::clashes::Footprint;
use super::memory::Memory;
use super::outline::Knowledge;
use super::{Batch, assert_undefined};
use crate::host::files::short_hash;
use crate::sources::graph::FileId;

/// Larger batches save little more, and leave processors idle. It is fixed, so that every machine makes the same ones.
const LARGEST: usize = 12;
/// How many of the latest batches a unit is tried with, which keeps the work linear.
const REACH: usize = 16;

struct Member {
    unit: FileId,
    path: String,
    /// Of all that it includes.
    content: String,
    footprint: Footprint,
}

fn fits(member: &Member, group: &[Member]) -> bool {
    group.len() < LARGEST && group.iter().all(|other| other.footprint.goes_with(&member.footprint))
}

pub fn form(knowledge: &Knowledge<'_>, units: &[FileId], memory: &mut Memory) -> Vec<Batch> {
    let graph = knowledge.graph;
    let path = |unit: FileId| graph[unit].path.to_string_lossy().into_owned();
    let member = |&unit: &FileId| {
        let path = Some(path(unit)).filter(|path| !memory.alone.contains(path))?;
        let texts: Vec<u8> =
            graph.closure(unit).into_iter().flat_map(|id| *blake3::hash(&graph[id].text).as_bytes()).collect();
        Some((
            path.clone(),
            Member { unit, path, content: short_hash(&texts), footprint: Footprint::of(knowledge, unit)? },
        ))
    };
    let mut free: BTreeMap<_, _> = units.iter().filter_map(member).collect();

    let mut groups: Vec<_> = memory.batches.iter().map(|before| carry_over(before, &mut free)).collect();
    let carried = groups.len();
    for member in free.into_values() {
        match groups[carried..].iter_mut().rev().take(REACH).rfind(|group| fits(&member, group)) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
    }
    groups.retain(|group| group.len() > 1);

    let record =
        |group: &Vec<Member>| group.iter().map(|member| (member.path.clone(), member.content.clone())).collect();
    memory.batches = groups.iter().map(record).collect();
    let is_batched = |path: &String| memory.batches.iter().any(|batch| batch.contains_key(path));
    memory.alone = units.iter().map(|&unit| path(unit)).filter(|path| !is_batched(path)).collect();
    let batch = |group: Vec<Member>| Batch {
        assertions: assert_undefined(
            group.iter().flat_map(|member| &member.footprint.assumed).collect::<BTreeSet<_>>(),
        ),
        members: group.iter().map(|member| member.unit).collect(),
    };
    groups.into_iter().map(batch).collect()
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
