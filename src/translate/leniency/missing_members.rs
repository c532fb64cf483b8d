//! `this->member` in a class template that has no such member. nvcc minds only if the function is instantiated, and
//! clang at once, unless it cannot tell the object's class.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Mends, Tree, role_at};
use crate::sources::segments::Role;
use crate::unit::brackets;

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    for (id, file, words) in tree.files() {
        let mut declared = FxHashMap::<usize, FxHashSet<&[u8]>>::default();
        for &this in words.own_members.iter().filter(|&&this| role_at(file, this) == Role::Code) {
            let Some(class) = tree.scopes(id).around(this).next() else { continue };
            let has_bases = || brackets::level(file, class.head.keyword..class.head.open).any(|t| file.word(t) == b":");
            if file.word_before(class.head.keyword, 1) != b">" || has_bases() {
                continue;
            }
            let own_words =
                || class.body.clone().filter(|&token| file.word(token - 1) != b"->").map(|t| file.word(t)).collect();
            if !declared.entry(class.head.open).or_insert_with(own_words).contains(file.word(this + 2)) {
                mends[id].edits.replace(this, "(this + 0)");
            }
        }
    }
}
