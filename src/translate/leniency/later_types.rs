//! Templates that look inside a class which is defined only after them.
//!
//! nvcc reads a template's body when it is instantiated. clang checks at once all that does not depend on the
//! template's parameters, so the uses of the class are made to depend on one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::tree::{Mends, Tree, role_at};
use crate::diagnostic::Result;
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::unit::macro_uses::{self, within};
use crate::unit::signature::is_type_qualifier;
use crate::unit::templates::{self, ParameterKind};
use crate::unit::{brackets, scopes};

/// A template's uses of one class that need it to be complete.
struct Uses<'a> {
    file: FileId,
    function: &'a Function,
    class: &'a [u8],
    /// An expression that depends on a parameter of the template.
    dependent: String,
    /// Where the body names the class.
    types: Vec<usize>,
    /// Expressions of the class's type, or of a pointer to it.
    values: Vec<Range<usize>>,
}

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) -> Result<()> {
    let classes = declared_early(tree);
    let mut suspects = Vec::new();
    for (id, file) in tree.graph.files() {
        let mut mentions = BTreeMap::<_, Vec<_>>::new();
        for token in macro_uses::uses(file, &classes) {
            mentions.entry(file.word(token)).or_default().push(token);
        }
        for (class, tokens) in mentions {
            suspects.extend(uses_in_templates(tree, id, class, &tokens));
        }
    }
    for index in those_before_their_class(tree, &suspects)? {
        let Uses { file: id, dependent, types, values, .. } = &suspects[index];
        let (file, Mends { edits, parts }) = (&tree.graph[*id], &mut mends[*id]);
        for &name in types {
            let start = scopes::start_of_name(file, name);
            let is_of_a_type = file.word(name + 1) == b"::" && file.is_identifier(name + 3);
            let keyword = if is_of_a_type && file.word_before(start, 1) != b"typename" { "typename " } else { "" };
            edits.before(start, format!("{keyword}KERNELWRIGHT_LATER_TYPE({dependent}, "));
            edits.after(name, ")");
        }
        for value in values {
            edits.before(value.start, format!("KERNELWRIGHT_LATER({dependent}, "));
            edits.after(value.end - 1, ")");
        }
        parts.insert("later_types");
    }
    Ok(())
}

/// The classes that are declared somewhere without a body, unless that follows with no template in between.
fn declared_early<'a>(tree: &Tree<'a>) -> FxHashSet<&'a [u8]> {
    let mut names = FxHashSet::default();
    for (id, file, words) in tree.files() {
        let ends_or_is_parameter = |&&keyword: &&usize| {
            file.word(keyword + 2) == b";"
                || (matches!(file.word(keyword + 2), b"*" | b"&") && is_in_template(file, keyword))
                || file.word_before(keyword, 1) == b"typedef"
        };
        for &keyword in words.class_keywords.iter().filter(ends_or_is_parameter) {
            let name = file.word(keyword + 1);
            let definitions = tree.classes(name);
            let is_template = file.word_before(keyword, 1) == b">";
            if definitions.is_empty() || is_template || file.word_before(keyword, 1) == b"friend" {
                continue;
            }
            let is_harmless = |&(home, class): &(FileId, scopes::Head)| {
                home == id
                    && !(keyword..class.keyword).any(|token| matches!(file.word(token), b"template" | b"include"))
            };
            if !names.contains(name) && !definitions.iter().any(is_harmless) {
                names.insert(name);
            }
        }
    }
    names
}

/// Whether `template` comes shortly before a token, in the same declaration.
fn is_in_template(file: &SourceFile, token: usize) -> bool {
    let earlier = (0..token).rev().take(64).map(|token| file.word(token));
    earlier.take_while(|word| !matches!(*word, b";" | b"{" | b"}")).any(|word| word == b"template")
}

/// The name that is declared with the type at `token`, as `node` is in `Node const* node`.
fn declared_name(file: &SourceFile, token: usize) -> Option<usize> {
    let is_part_of_type = |word: &[u8]| matches!(word, b"*" | b"&" | b"&&") || is_type_qualifier(word);
    (token + 1..).find(|&next| !is_part_of_type(file.word(next))).filter(|&name| file.is_identifier(name))
}

fn uses_in_templates<'a>(tree: &Tree<'a>, id: FileId, class: &'a [u8], mentions: &[usize]) -> Vec<Uses<'a>> {
    let file = &tree.graph[id];
    let end_of = |function: &Function| function.body.as_ref().map_or(function.name, |body| body.end);
    let is_outside_functions = |&token: &usize| file.function_before(token).is_none_or(|f| end_of(f) <= token);
    let name_at = |&token: &usize| declared_name(file, token).map(|name| file.word(name));
    let fields: FxHashSet<_> =
        mentions.iter().filter(|token| is_outside_functions(token)).filter_map(name_at).collect();
    let mut members = FxHashSet::default();
    for &(home, head) in tree.classes(class) {
        members.extend(tree.scopes(home).body(head).map(|token| tree.graph[home].word(token)));
    }

    let mut found = Vec::new();
    for function in file.functions() {
        let Some(body) = function.body.clone() else { continue };
        let parameters = templates::parameters_in_force(file, tree.scopes(id), function);
        let Some(parameter) = parameters.first() else { continue };
        let name = file.name(parameter.name);
        let dependent = match parameter.kind {
            ParameterKind::Type => format!("sizeof(::kernelwright_compat::tag<{name}>)"),
            ParameterKind::Value => name,
            ParameterKind::Pack => format!("sizeof...({name})"),
        };
        let own: Vec<_> = within(mentions, &(function.name..body.start), |&t| t).iter().filter_map(name_at).collect();
        let is_plain_name = |&token: &usize| {
            role_at(file, token) == Role::Code
                && !matches!(file.word(token - 1), b"." | b"->" | b"struct" | b"class" | b"union")
        };
        let types: Vec<_> = within(mentions, &body, |&t| t).iter().copied().filter(is_plain_name).collect();
        let locals: Vec<_> = types.iter().filter_map(name_at).collect();

        let (mut values, mut looks_inside) = (Vec::new(), types.iter().any(|&t| needs_definition(file, t, &members)));
        for token in body.clone().filter(|&token| file.is_identifier(token)) {
            let (word, is_member) = (file.word(token), matches!(file.word(token - 1), b"." | b"->"));
            let is_variable = !is_member && (own.contains(&word) || locals.contains(&word));
            if (is_variable || fields.contains(word)) && role_at(file, token) == Role::Code {
                let end = if file.word(token + 1) == b"(" { brackets::after(file, token + 1) } else { token + 1 };
                looks_inside |= reaches_member(file, end, &members) || (is_variable && file.word(end) == b"[");
                if (is_member || !locals.contains(&word)) && is_operand(file, token, end) {
                    values.extend(start_of_postfix(file, token).map(|start| start..end));
                }
            }
        }
        if looks_inside {
            found.push(Uses { file: id, function, class, dependent, types, values });
        }
    }
    found
}

/// Whether a member of the class is named after an expression that ends before `end`.
fn reaches_member(file: &SourceFile, mut end: usize, members: &FxHashSet<&[u8]>) -> bool {
    if matches!(file.word(end), b"[" | b")") {
        end = brackets::after(file, end);
    }
    matches!(file.word(end), b"." | b"->") && members.contains(file.word(end + 1))
}

/// Whether the class's name at `token` is used by value, or in a cast whose result is looked into.
fn needs_definition(file: &SourceFile, token: usize, members: &FxHashSet<&[u8]>) -> bool {
    match (file.word(token + 1), file.word(token + 2)) {
        (b"*" | b"&", b">" | b")") => reaches_member(file, brackets::after(file, token + 3), members),
        (b"::" | b"{" | b"(", _) => true,
        (b")", _) => matches!(file.word_before(token, 2), b"sizeof" | b"alignof"),
        (word, _) => file.is_identifier(token + 1) && !is_type_qualifier(word),
    }
}

/// Whether the name at `token` is dereferenced or counted with. A copy of a pointer needs no definition.
fn is_operand(file: &SourceFile, token: usize, end: usize) -> bool {
    let is_dereferenced = file.word(token - 1) == b"*"
        && (file.word_before(token, 2) == b"return" || !file.is_identifier(token.wrapping_sub(2)));
    is_dereferenced
        || matches!(file.word(token - 1), b"++" | b"--")
        || file.word(end).first().is_some_and(|first| b".[+-".contains(first))
}

/// The first token of `lists[i].first->head`, given its last.
fn start_of_postfix(file: &SourceFile, last: usize) -> Option<usize> {
    const LONGEST_CHAIN: usize = 32;
    let mut start = scopes::start_of_name(file, last);
    for _ in 0..LONGEST_CHAIN {
        if !matches!(file.word_before(start, 1), b"." | b"->") {
            return Some(start);
        }
        let mut name = start.checked_sub(2)?;
        while matches!(file.word(name), b"]" | b")") {
            name = brackets::opening(file, name)?.checked_sub(1)?;
        }
        if !file.is_identifier(name) || file.word(name) == b"return" {
            return None;
        }
        start = scopes::start_of_name(file, name);
    }
    None
}

/// The suspects that some unit reads before the first definition of their class.
fn those_before_their_class(tree: &Tree<'_>, suspects: &[Uses<'_>]) -> Result<BTreeSet<usize>> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Place<'a> {
        Template(usize),
        Class(&'a [u8]),
    }
    let mut places = vec![BTreeSet::new(); tree.graph.files().len()];
    for (index, uses) in suspects.iter().enumerate() {
        places[uses.file].insert((uses.function.name, Place::Template(index)));
        for &(home, head) in tree.classes(uses.class) {
            places[home].insert((head.open, Place::Class(uses.class)));
        }
    }
    let places: Vec<Vec<_>> = places.into_iter().map(Vec::from_iter).collect();
    let has_template = |&id: &FileId| places[id].iter().any(|(_, place)| matches!(place, Place::Template(_)));
    let mut early = BTreeSet::new();
    for root in
        tree.survey.roots.iter().filter(|root| root.pass.is_device_unit && root.closure.iter().any(has_template))
    {
        let (mut defined, mut waiting) = (BTreeSet::new(), Vec::new());
        tree.survey.walker(tree.graph, &tree.facts.mentions).walk_with(root.file, root.pass, |id, segment, _| {
            for &(_, place) in within(&places[id], &tree.graph[id].segments[segment].tokens, |place| place.0) {
                match place {
                    Place::Template(index) if !defined.contains(suspects[index].class) => waiting.push(index),
                    Place::Template(_) => {}
                    Place::Class(name) => _ = defined.insert(name),
                }
            }
        })?;
        early.extend(waiting.into_iter().filter(|&index| defined.contains(suspects[index].class)));
    }
    Ok(early)
}
