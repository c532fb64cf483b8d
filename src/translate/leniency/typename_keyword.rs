//! A dependent type as a template's argument, as in `f<Traits::Tile>()`, where C++ wants `f<typename Traits::Tile>()`.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::tree::{Mends, Tree, role_at};
use crate::sources::segments::Role;
use crate::unit::templates::{ParameterKind, parameters_in_force};

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    let types = LazyCell::new(|| names_of_types_only(tree));
    for (id, file, words) in tree.files() {
        for &owner in words.qualified_arguments.iter().filter(|&&owner| role_at(file, owner) == Role::Code) {
            let Some(function) = file.function_around(owner) else { continue };
            let is_dependent = || {
                let mut parameters = parameters_in_force(file, tree.scopes(id), function).into_iter();
                parameters.any(|one| one.kind == ParameterKind::Type && file.word(one.name) == file.word(owner))
            };
            if is_dependent() && types.contains(file.word(owner + 2)) {
                mends[id].edits.before(owner, "typename ");
            }
        }
    }
}

/// The names that `using` declares, and that are nowhere given a value.
fn names_of_types_only<'a>(tree: &Tree<'a>) -> FxHashSet<&'a [u8]> {
    // The standard's traits have this one.
    let (mut types, mut values) = (FxHashSet::default(), FxHashSet::from_iter([&b"value"[..]]));
    for (_, file, _) in tree.files() {
        for name in (1..file.tokens.len()).filter(|&token| file.word(token + 1) == b"=") {
            match file.word(name - 1) {
                b"using" => types.insert(file.word(name)),
                b"typename" | b"class" => false,
                _ => values.insert(file.word(name)),
            };
        }
    }
    &types - &values
}
