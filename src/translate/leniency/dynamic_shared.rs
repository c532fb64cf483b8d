//! Device functions that use `extern __shared__` memory, which one release of clang compiles wrongly.

use rustc_hash::FxHashSet;

use super::tree::{Mends, Tree, code_around, role_at};
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;
use crate::unit::macro_uses::uses;

const MARK: &str = "KERNELWRIGHT_USES_DYNAMIC_SHARED";

/// The array's name, if `__shared__` at `keyword` is part of an `extern` declaration.
fn declared_name(file: &SourceFile, keyword: usize) -> Option<usize> {
    let code = code_around(file, keyword)?;
    let is_inside = |&token: &usize| !matches!(file.word(token), b";" | b"{" | b"}");
    let (mut before, after) =
        ((code.start..keyword).rev().take_while(is_inside), (keyword..code.end).take_while(is_inside));
    let is_extern = |token| file.word(token) == b"extern";
    let name = after.clone().find(|&token| file.word(token + 1) == b"[")?;
    (before.any(is_extern) || after.into_iter().any(is_extern)).then_some(name)
}

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    // Arrays that are declared outside functions, and macros that declare one.
    let (mut names, mut places) = (FxHashSet::default(), vec![Vec::new(); mends.len()]);
    for (id, file, words) in tree.files() {
        for name in words.shared.iter().filter_map(|&keyword| declared_name(file, keyword)) {
            if role_at(file, name) == Role::Define {
                names.insert(file.macro_name(&file.segments[file.segment_of(name)]));
            } else if file.function_around(name).is_some() {
                places[id].push(name);
            } else {
                names.insert(file.word(name));
            }
        }
    }
    for ((id, file), places) in tree.graph.files().zip(places) {
        let functions = places.into_iter().chain(uses(file, &names)).filter_map(|token| file.function_around(token));
        let helpers = functions.filter(|f| !f.has_specifier(file, |word| matches!(word, b"__global__" | b"constexpr")));
        let braces: FxHashSet<_> = helpers.filter_map(|function| Some(function.body.as_ref()?.start)).collect();
        for brace in braces.into_iter().filter(|&brace| file.word(brace + 1) != MARK.as_bytes()) {
            mends[id].edits.after(brace, format!(" {MARK} "));
            mends[id].parts.insert("dynamic_shared");
        }
    }
}
