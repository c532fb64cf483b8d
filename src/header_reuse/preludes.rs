//! Chooses the headers to precompile.
//!
//! A unit may use a prelude only if it would have read all of those headers before any macro, pragma or code of its
//! own. Only torch's may then come earlier than they would have, and only if no conditional in them can tell.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::groups::{Prelude, assert_undefined};
use super::input::ReuseInput;
use super::library::Library;
use super::library::order::SurelyRead;
use super::outline::{self, Knowledge, Step, Visitor};
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::FileId;
use crate::sources::macros::Macros;
use crate::sources::segments::Segment;

/// Precompiling headers costs about this many times what parsing them does.
const COST_OF_MAKING: f64 = 1.5;

/// The headers that a unit includes before it does anything else.
#[derive(Default)]
struct Opening<'a>(Vec<&'a HeaderName>);

impl<'a> Visitor<'a> for Opening<'a> {
    fn visit(&mut self, step: Step<'a>, _: &'a SourceFile, _: &'a Segment, _: &Macros<'a>) -> Option<()> {
        if let Step::Header(name) = step
            && self.0.iter().all(|known| known.path != name.path)
        {
            self.0.push(name);
        }
        step.keeps_opening().then_some(())
    }
}

/// Headers in order, by the names that the project gives them.
type Headers<'a> = [&'a Path];

/// The units that open with the same headers.
#[derive(Default)]
struct Group {
    units: Vec<FileId>,
    assumed: BTreeSet<String>,
}

pub fn choose(request: &ReuseInput<'_>, knowledge: &Knowledge<'_>, units: &[FileId]) -> Vec<Prelude> {
    let mut alike = BTreeMap::<String, Vec<FileId>>::new();
    for &unit in units {
        if let Some(first_lines) = (request.opening)(unit) {
            alike.entry(first_lines).or_default().push(unit);
        }
    }
    alike.iter().flat_map(|(first_lines, units)| choose_after(first_lines, request, knowledge, units)).collect()
}

/// The same, for units whose translations all begin with `first_lines`.
fn choose_after(
    first_lines: &str,
    request: &ReuseInput<'_>,
    knowledge: &Knowledge<'_>,
    units: &[FileId],
) -> Vec<Prelude> {
    let (mut groups, mut spellings) = (BTreeMap::<Vec<&Path>, Group>::new(), BTreeMap::new());
    for &unit in units {
        let mut opening = Opening::default();
        let (_, assumed) = outline::walk(knowledge, unit, &mut opening);
        let headers = opening.0.into_iter().map_while(|name| {
            let spelling = request.seen_as(name)?.to_str().filter(|text| !text.contains('>'))?.to_owned();
            spellings.insert(name.path.as_path(), spelling);
            Some(name.path.as_path())
        });
        let group = groups.entry(headers.collect()).or_default();
        group.units.push(unit);
        group.assumed.extend(assumed);
    }
    let openings: Vec<_> = groups.iter().map(|(headers, group)| (headers.as_slice(), group.units.len())).collect();
    let mut users: BTreeMap<&Headers<'_>, Group> = BTreeMap::new();
    for (group, headers) in groups.values().zip(assign(knowledge.library, &openings)) {
        let users = users.entry(headers).or_default();
        users.units.extend(&group.units);
        users.assumed.extend(group.assumed.iter().cloned());
    }
    users.retain(|headers, users| !headers.is_empty() && users.units.len() > 1);
    let prelude = |(headers, users): (&Headers<'_>, Group)| {
        let runtime = (knowledge.pass.is_device_unit && request.toolchain.backend.translates_to_hip())
            .then_some("hip/hip_runtime.h");
        let includes = runtime.into_iter().chain(headers.iter().map(|name| spellings[name].as_str()));
        let includes: String = includes.map(|name| format!("#include <{name}>\n")).collect();
        Prelude {
            text: [first_lines, &includes, &assert_undefined(&users.assumed)].concat(),
            is_for_device: knowledge.pass.is_device_unit,
            users: users.units,
            fingerprint: knowledge.library.fingerprint(headers.iter().copied()),
        }
    };
    users.into_iter().map(prelude).collect()
}

/// For each opening, with its number of units, the headers to precompile. They are the start of some opening.
fn assign<'a>(library: &Library, openings: &[(&'a Headers<'a>, usize)]) -> Vec<&'a Headers<'a>> {
    let starts = openings.iter().flat_map(|(headers, _)| (1..=headers.len()).map(|length| &headers[..length]));
    let starts: Vec<_> = starts.collect::<BTreeSet<_>>().into_iter().collect();
    let offer = |start: &&Headers<'_>| Offer { weight: library.weight(start.iter().copied()), takers: Vec::new() };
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
        let (chosen, mut is_sound) = (share(&offers, &counts), true);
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
fn share(offers: &[Offer], counts: &[usize]) -> Vec<Option<usize>> {
    let mut chosen: Vec<Option<usize>> = vec![None; counts.len()];
    loop {
        let gain = |offer: &Offer, taker: usize| {
            offer.weight.saturating_sub(chosen[taker].map_or(0, |held| offers[held].weight)) * counts[taker] as u64
        };
        let saving = |offer: &Offer| {
            offer.takers.iter().map(|&taker| gain(offer, taker)).sum::<u64>() as f64
                - COST_OF_MAKING * offer.weight as f64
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
        assert_eq!(share(&offers, &[1, 0, 0]), [None; 3]);
        assert_eq!(share(&offers, &[2, 2, 1]), [Some(0); 3]);
        assert_eq!(share(&offers, &[2, 0, 3]), [Some(0), None, Some(2)]);
    }
}
