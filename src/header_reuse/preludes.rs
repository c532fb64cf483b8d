//! Chooses the headers to precompile.
//!
//! A unit may use a prelude only if it would have read all of those headers before any macro, pragma or code of its
//! own that they could notice. Only torch's may then come earlier than they would have, and only if no conditional in
//! them can tell.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::groups::{Batch, Prelude, assert_undefined};
use super::input::{RUNTIME_LINE, Side};
use super::items;
use super::library::Library;
use super::library::order::SurelyRead;
use super::names::in_batch_order;
use super::outline::{self, Step, Visitor};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::macros::Macros;
use crate::sources::segments::Segment;

/// Precompiling headers costs about this many times what parsing them does.
const COST_OF_MAKING: f64 = 1.5;
/// Making one over another also costs about this share of what parsing the other's headers does.
const COST_OF_LOADING: f64 = 0.03;

/// The headers that a unit includes before it does anything else, or as good as before.
struct Opening<'a> {
    headers: Vec<&'a Path>,
    /// How many are known to be blind to what comes before them.
    at_least: usize,
}

impl<'a> Visitor<'a> for Opening<'a> {
    fn visit(&mut self, step: Step<'a>, _: &'a SourceFile, _: &'a Segment, _: &Macros<'a>) -> Option<()> {
        if let Step::Header(name) = step
            && !self.headers.contains(&name.path.as_path())
        {
            self.headers.push(&name.path);
        }
        let is_done = self.at_least > 0 && self.headers.len() == self.at_least;
        (!is_done && (self.at_least > 0 || step.keeps_opening())).then_some(())
    }
}

/// Headers in order, by the names that the project gives them.
type Headers<'a> = [&'a Path];

/// The compiles that open with the same headers.
#[derive(Default)]
struct Group {
    compiles: usize,
    /// Each with the index of its side.
    units: Vec<(usize, FileId)>,
    assumed: BTreeSet<String>,
}

/// The preludes of each side, given the batches that it has already.
pub fn choose(sides: &[Side<'_>], batches: &[Vec<Batch>]) -> Vec<Vec<Prelude>> {
    let mut alike = BTreeMap::<String, BTreeMap<Vec<&Path>, Group>>::new();
    for (index, (side, batches)) in sides.iter().zip(batches).enumerate() {
        for units in compiles(side, batches) {
            let Some(first_lines) = side.first_lines(units[0]) else { continue };
            let (headers, assumed) = opening(side, units);
            let group = alike.entry(first_lines).or_default().entry(headers).or_default();
            group.compiles += 1;
            group.units.extend(units.iter().map(|&unit| (index, unit)));
            group.assumed.extend(assumed);
        }
    }
    let (library, mut preludes) = (sides[0].knowledge.library, vec![Vec::new(); sides.len()]);
    for (first_lines, groups) in &alike {
        for (headers, group) in regroup(library, groups, 0) {
            let text =
                [first_lines.clone(), sides[0].include_lines(headers), assert_undefined(&group.assumed)].concat();
            let prelude = Prelude {
                text,
                headers: headers.iter().map(|&name| name.to_owned()).collect(),
                base: None,
                is_for_device: sides[0].knowledge.pass.is_device_unit,
                users: Vec::new(),
                all_users: group.units.len(),
                fingerprint: library.fingerprint(headers.iter().copied()),
            };
            for (index, preludes) in preludes.iter_mut().enumerate() {
                let users: Vec<_> = group.units.iter().filter(|unit| unit.0 == index).map(|unit| unit.1).collect();
                preludes.extend((!users.is_empty()).then(|| Prelude { users, ..prelude.clone() }));
            }
        }
    }
    preludes
}

/// Gives the compiles over each of hipcc's preludes a longer one that is made over it, where that pays. Only clang can.
pub fn lengthen(side: &Side<'_>, batches: &[Batch], preludes: &mut Vec<Prelude>) {
    let library = side.knowledge.library;
    // Every prelude starts with the runtime, so torch's headers have passed it already.
    let is_runtime = |name: &&Path| side.include_line(name).as_deref() == Some(RUNTIME_LINE);
    let with_opening =
        |units| (units, Vec::from_iter(opening(side, units).0.into_iter().filter(|name| !is_runtime(name))));
    let has_prelude = |units: &&[FileId]| preludes.iter().any(|prelude| prelude.users.contains(&units[0]));
    let compiles: Vec<(&[FileId], _)> = compiles(side, batches).filter(has_prelude).map(with_opening).collect();
    let mut index = 0;
    while let Some(base) = preludes.get(index).cloned() {
        let read: Vec<_> = base.headers.iter().map(PathBuf::as_path).collect();
        let mut groups = BTreeMap::<_, Group>::new();
        for (units, opening) in compiles.iter().filter(|(units, _)| base.users.contains(&units[0])) {
            let group = groups.entry([&read[..], opening].concat()).or_default();
            group.compiles += 1;
            group.units.extend(units.iter().map(|&unit| (0, unit)));
        }
        for (headers, group) in regroup(library, &groups, library.weight(read.iter().copied())) {
            let longer = Prelude {
                text: base.text.clone() + &side.include_lines(&headers[read.len()..]),
                headers: headers.iter().map(|&name| name.to_owned()).collect(),
                base: Some(index),
                is_for_device: true,
                users: group.units.iter().map(|unit| unit.1).collect(),
                all_users: group.units.len(),
                fingerprint: library.fingerprint(headers.iter().copied()),
            };
            if !side.request.before.refuses(&longer) {
                preludes[index].users.retain(|unit| !longer.users.contains(unit));
                preludes.push(longer);
            }
        }
        index += 1;
    }
}

/// The units of each compile.
fn compiles<'a>(side: &'a Side<'_>, batches: &'a [Batch]) -> impl Iterator<Item = &'a [FileId]> {
    let alone = side.units.chunks(1).filter(|unit| !batches.iter().any(|batch| batch.members.contains(&unit[0])));
    batches.iter().map(|batch| batch.members.as_slice()).chain(alone)
}

/// The headers that one compile of these units begins with, and the macros that were taken to be undefined for that.
fn opening<'a>(side: &Side<'a>, units: &[FileId]) -> (Vec<&'a Path>, BTreeSet<String>) {
    let (mut headers, mut assumed) = (Vec::new(), BTreeSet::new());
    for &unit in units {
        let reading = items::read(&side.knowledge, unit, &FxHashSet::default());
        let mut opening = Opening { headers: Vec::new(), at_least: reading.map_or(0, |reading| reading.opening.len()) };
        assumed.extend(outline::walk(&side.knowledge, unit, &mut opening).1);
        headers.extend(opening.headers.into_iter().take_while(|name| side.include_line(name).is_some()));
    }
    (if units.len() > 1 { in_batch_order(headers.into_iter()) } else { headers }, assumed)
}

/// From groups by their whole opening, to groups by the headers to precompile. `held` is the weight of those that all
/// of them start with, and have precompiled already.
fn regroup<'a>(
    library: &Library,
    groups: &'a BTreeMap<Vec<&'a Path>, Group>,
    held: u64,
) -> BTreeMap<&'a Headers<'a>, Group> {
    let openings: Vec<_> = groups.iter().map(|(headers, group)| (headers.as_slice(), group.compiles)).collect();
    let mut users: BTreeMap<&Headers<'_>, Group> = BTreeMap::new();
    for (group, headers) in groups.values().zip(assign(library, &openings, held)) {
        let users = users.entry(headers).or_default();
        users.compiles += group.compiles;
        users.units.extend(&group.units);
        users.assumed.extend(group.assumed.iter().cloned());
    }
    users.retain(|headers, users| !headers.is_empty() && users.compiles > 1);
    users
}

/// For each opening, with its number of compiles, the headers to precompile. They are the start of some opening.
fn assign<'a>(library: &Library, openings: &[(&'a Headers<'a>, usize)], held: u64) -> Vec<&'a Headers<'a>> {
    let starts = openings.iter().flat_map(|(headers, _)| (1..=headers.len()).map(|length| &headers[..length]));
    let starts: Vec<_> = starts.collect::<BTreeSet<_>>().into_iter().collect();
    let offer = |start: &&Headers<'_>| Offer {
        weight: library.weight(start.iter().copied()).saturating_sub(held),
        takers: Vec::new(),
    };
    let mut offers: Vec<_> = starts.iter().map(offer).collect();
    for (index, (opening, _)) in openings.iter().enumerate() {
        let mut runs = BTreeMap::new();
        for (start, offer) in starts.iter().zip(&mut offers) {
            let common = start.iter().zip(*opening).take_while(|(one, other)| one == other).count();
            let read = runs.entry(common).or_insert_with(|| read_up_to_a_foreign_header(library, opening, common));
            offer.takers.extend(start[common..].iter().all(|name| library.is_among(name, read)).then_some(index));
        }
    }
    let counts: Vec<_> = openings.iter().map(|(_, count)| *count).collect();
    // Comparing two orders is slow, so only those that are chosen are compared.
    loop {
        let (chosen, mut is_sound) = (share(&offers, &counts, COST_OF_LOADING * held as f64), true);
        for (index, offer) in chosen.iter().enumerate().filter_map(|(index, offer)| Some((index, (*offer)?))) {
            let (opening, start) = (openings[index].0, starts[offer]);
            if !opening.starts_with(start) && !library.reads_alike(opening, &[start, opening].concat()) {
                offers[offer].takers.retain(|&taker| taker != index);
                is_sound = false;
            }
        }
        if is_sound {
            return chosen.into_iter().map(|offer| offer.map_or(&[][..], |offer| starts[offer])).collect();
        }
    }
}

/// What the headers of the toolkit and of Python define is not known, so none of torch's may pass one.
fn read_up_to_a_foreign_header(library: &Library, opening: &Headers<'_>, from: usize) -> SurelyRead {
    let end = from + opening[from..].iter().take_while(|name| library.has(name)).count();
    library.surely_read(opening[..end].iter().copied())
}

/// A prelude that could be made, and the openings that could use it.
struct Offer {
    weight: u64,
    takers: Vec<usize>,
}

/// Each opening's offer. Takes the offer that saves most, for as long as one saves any.
fn share(offers: &[Offer], counts: &[usize], fixed_cost: f64) -> Vec<Option<usize>> {
    let mut chosen: Vec<Option<usize>> = vec![None; counts.len()];
    loop {
        let gain = |offer: &Offer, taker: usize| {
            offer.weight.saturating_sub(chosen[taker].map_or(0, |held| offers[held].weight)) * counts[taker] as u64
        };
        let saving = |offer: &Offer| {
            offer.takers.iter().map(|&taker| gain(offer, taker)).sum::<u64>() as f64
                - COST_OF_MAKING * offer.weight as f64
                - fixed_cost
        };
        let best = offers.iter().map(saving).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((best, _)) = best.filter(|(_, saving)| *saving > 0.0) else { return chosen };
        let gainers: Vec<_> = offers[best].takers.iter().filter(|&&taker| gain(&offers[best], taker) > 0).collect();
        gainers.into_iter().for_each(|&taker| chosen[taker] = Some(best));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_prelude_is_made_only_if_it_pays() {
        let offers =
            [(100, 0), (101, 1), (400, 2)].map(|(weight, first)| Offer { weight, takers: (first..3).collect() });
        assert_eq!(share(&offers, &[1, 0, 0], 0.0), [None; 3]);
        assert_eq!(share(&offers, &[2, 2, 1], 0.0), [Some(0); 3]);
        assert_eq!(share(&offers, &[2, 0, 3], 0.0), [Some(0), None, Some(2)]);
    }
}
