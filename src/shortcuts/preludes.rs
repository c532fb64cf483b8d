//! Chooses the headers to precompile.
//!
//! A unit may use a prelude only if it would have included those very headers, in that order, before any macro,
//! pragma or code of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::{self, Knowledge, Step, Visitor};
use super::{Prelude, Request, assert_undefined};
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::FileId;
use crate::sources::macros::Macros;
use crate::sources::segments::Segment;
use crate::translate::library_header;
use crate::vendor::headers;
use crate::vocabulary::Backend;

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

struct Candidate<'a> {
    unit: FileId,
    headers: Vec<&'a HeaderName>,
    /// Each header's name as the compiler will see it.
    spellings: Vec<String>,
    assumed: BTreeSet<String>,
}

pub fn choose(request: &Request<'_>, knowledge: &Knowledge<'_>, units: &[FileId]) -> Vec<Prelude> {
    let units = units.iter().filter(|&&unit| !(request.must_lead)(unit));
    let candidates: Vec<_> = units.map(|&unit| candidate(request, knowledge, unit)).collect();
    let mut weights: BTreeMap<&[String], u64> = BTreeMap::new();
    for Candidate { headers, spellings, .. } in &candidates {
        for length in 1..=headers.len() {
            let weigh = || knowledge.library.weight(headers[..length].iter().map(|name| name.path.as_path()));
            weights.entry(&spellings[..length]).or_insert_with(weigh);
        }
    }
    let openings: Vec<_> = candidates.iter().map(|candidate| candidate.spellings.as_slice()).collect();
    let mut groups: BTreeMap<&[String], Vec<&Candidate<'_>>> = BTreeMap::new();
    for (candidate, prefix) in candidates.iter().zip(share(&openings, &weights)) {
        groups.entry(prefix).or_default().push(candidate);
    }
    groups.retain(|prefix, users| !prefix.is_empty() && users.len() > 1);
    groups.into_iter().map(|(prefix, users)| prelude(knowledge, prefix, &users)).collect()
}

fn candidate<'a>(request: &Request<'_>, knowledge: &Knowledge<'a>, unit: FileId) -> Candidate<'a> {
    let mut opening = Opening::default();
    let (_, assumed) = outline::walk(knowledge, unit, &mut opening);
    let spell = |name: &&HeaderName| {
        let path = match library_header(name, Some(request.torch.torch.hipify))
            .filter(|_| knowledge.backend == Backend::Rocm)
        {
            Some((translated, part)) => part.is_none().then_some(translated.path)?,
            None if knowledge.backend == Backend::Rocm && headers::lookup(&name.path).is_some() => return None,
            None => name.path.clone(),
        };
        Some(format!("<{}>", path.to_str().filter(|text| !text.contains('>'))?))
    };
    let spellings: Vec<_> = opening.0.iter().map_while(spell).collect();
    opening.0.truncate(spellings.len());
    Candidate { unit, headers: opening.0, spellings, assumed }
}

/// For each opening, the start of it to precompile. Takes the start that saves most, for as long as one saves any.
fn share<'a>(openings: &[&'a [String]], weights: &BTreeMap<&'a [String], u64>) -> Vec<&'a [String]> {
    let mut chosen: Vec<&[String]> = vec![&[]; openings.len()];
    let weight = |prefix: &[String]| weights.get(prefix).copied().unwrap_or(0);
    loop {
        let gain = |prefix: &[String], unit: usize| {
            if openings[unit].starts_with(prefix) { weight(prefix).saturating_sub(weight(chosen[unit])) } else { 0 }
        };
        let saving = |prefix: &[String]| {
            (0..openings.len()).map(|unit| gain(prefix, unit)).sum::<u64>() as f64
                - COST_OF_MAKING * weight(prefix) as f64
        };
        let best = weights.keys().map(|&prefix| (saving(prefix), prefix)).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, prefix)) = best.filter(|(saving, _)| *saving > 0.0) else { return chosen };
        for unit in (0..openings.len()).filter(|&unit| gain(prefix, unit) > 0).collect::<Vec<_>>() {
            chosen[unit] = prefix;
        }
    }
}

fn prelude(knowledge: &Knowledge<'_>, spellings: &[String], users: &[&Candidate<'_>]) -> Prelude {
    let runtime = knowledge.is_device.then_some("<hip/hip_runtime.h>");
    let includes = runtime.into_iter().chain(spellings.iter().map(String::as_str));
    let mut text: String = includes.map(|name| format!("#include {name}\n")).collect();
    text += &assert_undefined(users.iter().flat_map(|user| &user.assumed).collect::<BTreeSet<_>>());
    let headers = users[0].headers[..spellings.len()].iter().map(|name| name.path.as_path());
    Prelude {
        text,
        is_for_device: knowledge.is_device,
        users: users.iter().map(|user| user.unit).collect(),
        fingerprint: knowledge.library.fingerprint(headers),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_prelude_is_made_only_if_it_pays() {
        let long = ["heavy", "light", "heavier"].map(String::from);
        let weights = BTreeMap::from([(&long[..1], 100), (&long[..2], 101), (&long[..3], 400)]);
        let lengths = |counts: [usize; 3]| {
            let openings: Vec<_> = (0..3).flat_map(|index| vec![&long[..=index]; counts[index]]).collect();
            share(&openings, &weights).iter().map(|prefix| prefix.len()).collect::<Vec<_>>()
        };
        assert_eq!(lengths([1, 0, 0]), [0]);
        assert_eq!(lengths([2, 2, 1]), [1, 1, 1, 1, 1]);
        assert_eq!(lengths([2, 0, 3]), [1, 1, 3, 3, 3]);
    }
}
