//! Uses of a member template such as `pack.get<0>()`, where C++ wants `pack.template get<0>()`.
//!
//! The keyword is allowed before any member template, so it does no harm where the object's type is not dependent.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::tree::{Mends, Tree, code_around, role_at};
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::unit::{brackets, scopes, templates};

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    let own_templates = LazyCell::new(|| member_templates(tree));
    for (id, file, words) in tree.files() {
        for &member in &words.member_templates {
            if lacks_keyword(tree, id, member, || own_templates.contains(file.word(member))) {
                mends[id].edits.before(member, "template ");
            }
        }
    }
}

/// The names of the project's function templates that are members of a class.
fn member_templates<'a>(tree: &Tree<'a>) -> FxHashSet<&'a [u8]> {
    let mut names = FxHashSet::default();
    for (_, file, _) in tree.files().filter(|(.., words)| !words.class_keywords.is_empty()) {
        let is_one = |f: &&Function| f.is_member && file.word_before(f.name, 1) != b"::" && is_template(file, f);
        names.extend(file.functions().iter().filter(is_one).map(|function| file.word(function.name)));
    }
    names
}

fn is_template(file: &SourceFile, function: &Function) -> bool {
    function.has_specifier(file, |word| word == b"template")
}

fn lacks_keyword(tree: &Tree<'_>, id: FileId, member: usize, is_own_template: impl Fn() -> bool) -> bool {
    let file = &tree.graph[id];
    let Some(close) = brackets::closing_angle(file, member + 1) else { return false };
    let is_qualified = file.word(member - 1) == b"::";
    let is_used = file.word(close + 1) == b"(" || (is_qualified && file.word(close + 1) == b"::");
    if !is_used || file.word(member) == b"operator" || may_be_comparisons(file, member, close) {
        return false;
    }
    if role_at(file, member) != Role::Code {
        return !is_qualified && code_around(file, member).is_some() && is_own_template();
    }
    let Some(function) = file.function_around(member) else { return false };
    let may_be_generic = function.is_member || is_template(file, function);
    if !is_qualified {
        // The host compiler reads host code after nvcc, and asks for the keyword as clang does.
        let is_on_device = function.has_specifier(file, |word| matches!(word, b"__device__" | b"__global__"));
        return (may_be_generic && is_on_device)
            || (is_own_template() && (may_be_generic || is_in_generic_lambda(file, member)));
    }
    if !may_be_generic {
        return false;
    }
    if file.word_before(member, 2) == b">" {
        return true;
    }
    // A single word before `::` is mostly a namespace.
    let is_parameter = || {
        let qualifiers = scopes::qualifiers_before(file, member);
        let parameters = templates::parameters_in_force(file, tree.scopes(id), function);
        qualifiers.first().is_some_and(|&first| parameters.iter().any(|p| file.word(p.name) == file.word(first)))
    };
    !matches!(file.word_before(member, 2), b"std" | b"at" | b"cub") && (is_own_template() || is_parameter())
}

/// Whether `a.b < c, d > (e)` may be two comparisons. Nobody spaces those as a template's brackets are spaced.
fn may_be_comparisons(file: &SourceFile, member: usize, close: usize) -> bool {
    let has = |accepts: fn(&[u8]) -> bool| brackets::level(file, member + 2..close).any(|t| accepts(file.word(t)));
    let is_spaced_as_template = file.touches_next(member) && file.touches_next(close);
    let is_shift = file.word(member + 2) == b"<";
    is_shift
        || has(|word| matches!(word, b"&&" | b"||" | b"?" | b":" | b"&" | b"|" | b"^" | b"==" | b"!=" | b"and" | b"or"))
        || (!is_spaced_as_template && has(|word| word == b","))
        || (file.word(close - 1) != b">" && file.word(close + 1) == b">")
}

/// Whether the object was declared a little earlier as `auto`, as a generic lambda's parameter is.
fn is_in_generic_lambda(file: &SourceFile, member: usize) -> bool {
    const LOOK_BACK: usize = 256;
    let object = file.word_before(member, 2);
    let declares = |token: usize| {
        file.word(token) == object && [1, 2].iter().any(|&distance| file.word_before(token, distance) == b"auto")
    };
    (member.saturating_sub(LOOK_BACK)..member).any(declares)
}
