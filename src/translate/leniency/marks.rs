//! Marks the functions that would be defined twice under HIP, at every declaration: to clang, one without the mark
//! would be another function.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::tree::{Mends, Tree};
use crate::sources::graph::FileId;
use crate::translate::redefinitions::{self, MARK};
use crate::unit::signature::{Shape, Signature};

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    let mut marked = BTreeSet::new();
    for (id, file) in tree.graph.files() {
        let is_own_class = |token| names_own_class(tree, id, token);
        let builtins = tree.facts[id].builtin_names.iter().copied();
        marked.extend(builtins.filter(|&token| redefinitions::needs_mark(file, token, is_own_class)).map(|t| (id, t)));
    }
    marked.extend(other_declarations(tree, &marked));
    for (id, file) in tree.graph.files() {
        marked
            .extend(redefinitions::merged_overloads(file, &tree.facts.mentions[id].names).into_iter().map(|t| (id, t)));
    }
    for (id, token) in marked {
        mends[id].edits.before(token, MARK);
        mends[id].parts.insert("prefer");
    }
}

/// Whether a type's name, such as `half`, means a class of the project's at `token`.
fn names_own_class(tree: &Tree<'_>, id: FileId, token: usize) -> bool {
    let file = &tree.graph[id];
    tree.classes(file.word(token)).iter().any(|&(home, class)| {
        let namespace = tree.scopes(home).path(&tree.graph[home], class.keyword, true);
        let is_visible = match file.word_before(token, 1) {
            b"::" => namespace.last() == Some(&file.word_before(token, 2)),
            _ => tree.scopes(id).path(file, token, false).starts_with(&namespace),
        };
        is_visible && (home == id || tree.graph.closure(id).contains(&home))
    })
}

/// The prototypes and friend declarations of the marked functions.
fn other_declarations(tree: &Tree<'_>, marked: &BTreeSet<(FileId, usize)>) -> Vec<(FileId, usize)> {
    let declared_at = |id: FileId, token| tree.graph[id].function_before(token).filter(|f| f.name == token);
    let signature = |id: FileId, token| Signature::of(&tree.graph[id], tree.scopes(id), declared_at(id, token)?);
    let mut prototypes = FxHashMap::<Shape<'_>, Vec<_>>::default();
    for (id, file) in tree.graph.files().filter(|_| !marked.is_empty()) {
        for &token in &tree.facts[id].builtin_names {
            let is_marked = marked.contains(&(id, token)) || file.word_before(token, 1) == MARK.trim_end().as_bytes();
            if !is_marked
                && declared_at(id, token).is_some_and(|function| function.body.is_none())
                && let Some(found) = signature(id, token).filter(|found| !found.is_in_its_class)
            {
                prototypes.entry(found.shape.clone()).or_default().push((id, token, found));
            }
        }
    }
    let mut others = Vec::new();
    for &(id, token) in marked {
        if prototypes.is_empty() {
            break;
        }
        let Some(own) = signature(id, token) else { continue };
        let Some(alike) = prototypes.get_mut(&own.shape) else { continue };
        let closure = tree.graph.closure(id);
        let same = alike.extract_if(.., |(home, _, found)| closure.contains(home) && found.is_same_function(&own));
        others.extend(same.map(|(home, token, _)| (home, token)));
    }
    others
}
