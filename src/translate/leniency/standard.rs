//! What the standard allows under nvcc and not under clang: `_Bool`, `register`, `#define inline`, and
//! `std::array::at` in device code. Also a port's own `cuda::std`.

use super::tree::{Mends, Tree, code_around, role_at};
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;
use crate::unit::declared::declaration;
use crate::unit::edits::Edits;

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
        if file.defines().any(|define| file.macro_name(define) == b"inline") {
            mends[id].parts.insert("forced_inline");
        }
        for &token in &tree.facts[id].namespaces {
            open_aliased_library(file, token, &mut mends[id].edits);
        }
        if words.checked_accesses.iter().any(|&token| may_run_on_device(tree, file, &words.sides, token)) {
            mends[id].parts.insert("range_errors");
        }
    }
}

/// A port's `namespace cuda { namespace std = ::std; }` would clash with the `cuda::std` of our headers.
fn open_aliased_library(file: &SourceFile, cuda: usize, edits: &mut Edits<'_>) {
    const ALIAS: [&[u8]; 8] = [b"cuda", b"{", b"namespace", b"std", b"=", b"::", b"std", b";"];
    if ALIAS.iter().zip(cuda..).all(|(word, token)| file.word(token) == *word) {
        edits.replace(cuda + 4, "{ using namespace");
        edits.after(cuda + 7, " }");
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
