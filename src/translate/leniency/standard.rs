//! What the standard allows under nvcc and not under clang: `_Bool`, `register`, and `std::array::at` in device code.

use super::tree::{Mends, Tree, code_around, role_at};
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;
use crate::unit::declared::declaration;

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    let has_own_bool = tree.files().any(|(id, file, words)| {
        words.c_bools.iter().any(|&token| tree.is_compiled(id, token) && declaration(file, token).is_some())
    });
    for (id, file, words) in tree.files() {
        if !has_own_bool && words.c_bools.iter().any(|&token| code_around(file, token).is_some()) {
            mends[id].parts.insert("c_bool");
        }
        if words.registers.iter().any(|&token| code_around(file, token).is_some()) {
            mends[id].parts.insert("register_keyword");
        }
        if words.checked_accesses.iter().any(|&token| may_run_on_device(tree, file, &words.sides, token)) {
            mends[id].parts.insert("range_errors");
        }
    }
}

fn may_run_on_device(tree: &Tree<'_>, file: &SourceFile, sides: &[usize], token: usize) -> bool {
    let is_for_device = |word: &[u8]| matches!(word, b"__global__" | b"__device__" | b"constexpr");
    let holds_one = |word: &[u8]| {
        let mut replacements = tree.replacements(word).iter();
        replacements.any(|(id, tokens)| tokens.clone().any(|token| is_for_device(tree.graph[*id].word(token))))
    };
    if role_at(file, token) == Role::Define {
        return true;
    }
    // The function before, so that a constructor's list of members counts too.
    let Some(function) = file.function_before(token) else { return false };
    let last_side = sides[..sides.partition_point(|&side| side < token)].last();
    let follows_device_lambda = last_side.is_some_and(|&side| side > function.name);
    follows_device_lambda || function.has_specifier(file, |word| is_for_device(word) || holds_one(word))
}
