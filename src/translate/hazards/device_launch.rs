//! A kernel that launches another. CUDA calls that dynamic parallelism, and HIP has none.

use std::ops::Range;

use super::tree::{Place, Tree};
use crate::diagnostic::Diagnostic;
use crate::sources::segments::Role;
use crate::unit::qualifiers::Qualifiers;

pub fn find(tree: &Tree<'_>) -> Vec<Diagnostic> {
    let launches: Vec<_> = tree.launches().collect();
    let in_macros: Vec<_> =
        launches.iter().copied().filter(|&place| tree.segment(place).role == Role::Define).collect();
    let mut places = tree.reaching(&launches);
    // A macro may define a whole kernel.
    places.extend(&in_macros);
    let mut found = Vec::new();
    for neighbours in places.chunk_by(|&a, &b| a.0 == b.0 && scope(tree, a) == scope(tree, b)) {
        let (id, last) = neighbours[neighbours.len() - 1];
        // Nearly every launch is in plain host code, which this rules out without reading the file again.
        if !(scope(tree, (id, last)).start..last).any(|token| tree.may_mean_device(tree.word((id, token)))) {
            continue;
        }
        for &place in neighbours {
            // A function that is for the host too may never be called on the device. If it is, the compiler says so.
            let body = tree.spot(place).and_then(|spot| spot.body);
            if body.is_some_and(|body| !body.qualifiers.has(Qualifiers::HOST)) {
                found.push(report(tree, place, &in_macros));
            }
        }
    }
    found
}

/// The tokens of the function or macro around a place.
fn scope(tree: &Tree<'_>, (id, token): Place) -> Range<usize> {
    let segment = tree.segment((id, token));
    match tree.graph[id].function_around(token) {
        _ if segment.role == Role::Define => segment.tokens.clone(),
        Some(function) => function.specifiers.start..function.body.as_ref().map_or(token, |body| body.end),
        None => token..token,
    }
}

fn report(tree: &Tree<'_>, place: Place, in_macros: &[Place]) -> Diagnostic {
    let (file, word) = (&tree.graph[place.0], tree.word(place));
    let mut how = String::new();
    if file.is_identifier(place.1) {
        how = format!(" through `{}`", file.name(place.1));
        let is_its_own = |launch: &&Place| tree.graph[launch.0].macro_name(tree.segment(**launch)) == word;
        how.extend(in_macros.iter().find(is_its_own).map(|&launch| format!(" ({})", tree.cite(launch))));
    }
    let warning =
        Diagnostic::warning("device-launch", format!("device code launches a kernel{how}, which HIP cannot do"))
            .hint("launch it from the host, or make it a __device__ function and call that in a loop");
    tree.locate(warning, place)
}
