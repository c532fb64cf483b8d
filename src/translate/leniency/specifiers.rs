//! `__host__` and `__device__` that differ between a function's declarations, or between the two passes.
//!
//! nvcc gives a function all that any declaration has. To clang they tell overloads apart, and it checks the calls in
//! kernels in the host pass too. So each declaration gets what the others have.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::redeclarations::{Declared, Redeclarations};
use super::tree::{Mends, Tree};
use crate::diagnostic::Result;
use crate::sources::graph::FileId;
use crate::sources::macros::{Definition, Macros, parts};
use crate::sources::segments::{Role, Segment};
use crate::unit::macro_uses::{self, within};
use crate::unit::qualifiers::Qualifiers;
use crate::unit::survey::Root;

const PART: &str = "specifiers";
const BOTH: Qualifiers = Qualifiers::HOST.with(Qualifiers::DEVICE);

/// A declaration's specifiers in the device pass and in the host pass, where each compiles it.
type ByPass = [Option<Qualifiers>; 2];

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) -> Result<()> {
    let has_side =
        |id: FileId, define: &Segment| !within(&tree.facts[id].lenient.sides, &define.tokens, |&t| t).is_empty();
    let holders = macro_uses::macros_leading_to(tree.graph, has_side);
    let of_one_pass = macros_of_one_pass(tree, &holders);
    mend_generated_functions(tree, &of_one_pass, mends);

    let suspects = Redeclarations::find(tree, &holders, &of_one_pass);
    let mut by_file = vec![Vec::new(); mends.len()];
    for (index, declared) in suspects.all.iter().enumerate() {
        by_file[declared.file].extend(declared.words.iter().chain([&declared.function.name]).map(|&t| (t, index)));
    }
    by_file.iter_mut().for_each(|tokens| tokens.sort_unstable());

    let mut wanted = BTreeMap::<usize, Qualifiers>::new();
    for root in tree.survey.roots.iter().filter(|root| root.pass.is_device_unit) {
        if root.closure.iter().any(|&id| !by_file[id].is_empty()) {
            let seen = read_specifiers(tree, root, &suspects.all, &by_file)?;
            for (index, sides) in reconcile(&suspects, &seen) {
                wanted.insert(index, sides.with(wanted.get(&index).copied().unwrap_or_default()));
            }
        }
    }
    for (index, sides) in wanted {
        let Declared { file, signature, .. } = &suspects.all[index];
        let name = if sides == BOTH { "KERNELWRIGHT_ON_BOTH " } else { "KERNELWRIGHT_ON_DEVICE " };
        mends[*file].edits.before(signature.start, name);
        mends[*file].parts.insert(PART);
    }
    Ok(())
}

/// Those of the macros that hold specifiers whose definition, or that of a macro in it, only the device pass reads.
fn macros_of_one_pass<'a>(tree: &Tree<'a>, holders: &FxHashSet<&[u8]>) -> FxHashSet<&'a [u8]> {
    if holders.is_empty() {
        return FxHashSet::default();
    }
    macro_uses::macros_leading_to(tree.graph, |id, define| {
        let file = &tree.graph[id];
        holders.contains(file.macro_name(define))
            && tree.survey.is_for_device_pass_only(id, file.segment_of(define.tokens.start))
    })
}

/// A function that a macro writes has no declaration to look at, but a macro with `__host__` can only be a function's.
fn mend_generated_functions(tree: &Tree<'_>, of_one_pass: &FxHashSet<&[u8]>, mends: &mut [Mends<'_>]) {
    let holds_both = |name: &&[u8]| {
        tree.replacements(name).iter().any(|(id, tokens)| {
            let words: Vec<_> = tokens.clone().map(|token| tree.graph[*id].word(token)).collect();
            [&b"__host__"[..], b"__device__"].iter().all(|side| words.contains(side)) && !words.contains(&&b"("[..])
        })
    };
    let names: FxHashSet<_> = of_one_pass.iter().copied().filter(holds_both).collect();
    for (id, file) in tree.graph.files() {
        for token in macro_uses::uses(file, &names) {
            let place = file.segment_of(token);
            let define = &file.segments[place];
            if define.role == Role::Define
                && token > define.tokens.start
                && (token..define.tokens.end).any(|later| matches!(file.word(later), b"{" | b";"))
                && !tree.survey.is_for_device_pass_only(id, place)
            {
                mends[id].edits.after(token, " KERNELWRIGHT_ON_BOTH");
                mends[id].parts.insert(PART);
            }
        }
    }
}

/// The specifiers of the suspects that a unit compiles, under the macros in force at each.
fn read_specifiers(
    tree: &Tree<'_>,
    root: &Root,
    suspects: &[Declared<'_>],
    by_file: &[Vec<(usize, usize)>],
) -> Result<BTreeMap<usize, ByPass>> {
    let mut seen = BTreeMap::<usize, ByPass>::new();
    for (number, pass) in root.pass.with_host_pass().enumerate() {
        let mut gathered = BTreeMap::<usize, Qualifiers>::new();
        tree.survey.walker(tree.graph, &tree.facts.mentions).walk_with(root.file, pass, |id, place, macros| {
            let (file, segment) = (&tree.graph[id], &tree.graph[id].segments[place]);
            for &(token, index) in within(&by_file[id], &segment.tokens, |watched| watched.0) {
                if token == suspects[index].function.name {
                    seen.entry(index).or_default()[number] = Some(gathered.remove(&index).unwrap_or_default());
                } else if segment.role == Role::Code {
                    let sides = gathered.entry(index).or_default();
                    *sides = sides.with(held_by(file.word(token), macros, &mut Vec::new()));
                }
            }
        })?;
    }
    Ok(seen)
}

/// The specifiers that a word expands to. A macro that writes whole declarations gives the next one none.
fn held_by<'a>(word: &'a [u8], macros: &Macros<'a>, expanded: &mut Vec<&'a [u8]>) -> Qualifiers {
    const EXPANSION_LIMIT: usize = 64;
    match (word, macros.get(word)) {
        (b"__host__", _) => Qualifiers::HOST,
        (b"__device__", _) => Qualifiers::DEVICE,
        (_, Some(Definition::Directive(file, define)))
            if !expanded.contains(&word) && expanded.len() < EXPANSION_LIMIT =>
        {
            expanded.push(word);
            let words = parts(file, define).1.map(|token| file.word(token));
            if words.clone().any(|word| matches!(word, b"{" | b";")) {
                return Qualifiers::default();
            }
            words.fold(Qualifiers::default(), |sides, word| sides.with(held_by(word, macros, expanded)))
        }
        _ => Qualifiers::default(),
    }
}

/// The declarations that lack something in one unit, each with all that it should have.
fn reconcile(suspects: &Redeclarations<'_>, seen: &BTreeMap<usize, ByPass>) -> Vec<(usize, Qualifiers)> {
    let meant = |index: usize| match seen[&index] {
        [Some(device), Some(host)] if device.has(Qualifiers::DEVICE) && !host.has(Qualifiers::DEVICE) => BOTH,
        [device, host] => device.or(host).unwrap_or_default(),
    };
    let mut wanted: BTreeMap<_, _> = seen.keys().map(|&index| (index, meant(index))).collect();
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    for &index in seen.keys() {
        if let Some(group) = suspects.all[index].group {
            groups.entry(group).or_default().push(index);
        }
    }
    for members in groups.values() {
        let count = |accepts: fn(&Declared<'_>) -> bool| members.iter().filter(|&&i| accepts(&suspects.all[i])).count();
        // More would be overloads after all, told apart by something that signatures leave out.
        let is_one_function = count(|d| d.function.body.is_some()) <= 1 && count(|d| d.signature.is_in_its_class) <= 1;
        let passes = |index: usize| seen[&index].map(|sides| sides.is_some());
        if is_one_function && members.iter().all(|&index| passes(index) == passes(members[0])) {
            let all = members.iter().fold(Qualifiers::default(), |sides, &index| sides.with(meant(index)));
            wanted.extend(members.iter().map(|&index| (index, all)));
        }
    }
    for &index in seen.keys().filter(|&&index| meant(index) == Qualifiers::default()) {
        let primaries = suspects.all[index].primaries.iter().filter_map(|primary| wanted.get(primary).copied());
        let primaries: Vec<_> = primaries.collect();
        if primaries.iter().all(|&sides| sides == primaries[0]) {
            wanted.extend(primaries.first().map(|&sides| (index, sides)));
        }
    }
    let lacks_some = |&(index, sides): &(usize, Qualifiers)| {
        sides.has(Qualifiers::DEVICE) && seen[&index].iter().flatten().any(|&written| written != sides)
    };
    wanted.into_iter().filter(lacks_some).collect()
}
