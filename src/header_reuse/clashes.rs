//! Whether two units mean the same when one follows the other.
//!
//! An item's context is the set of effects so far on the keys that it mentions. One unit can follow another if each of
//! its items keeps the context that it has alone. Since templates are instantiated at the end, the reverse must hold
//! too, except of using-directives, which reach only forward.
//!
//! The library headers that a unit opens with go to the top of its batch, and so do later ones of torch that use none of
//! its names. As with the standard library, one more of them is taken to change no valid code, except through the macros
//! that it defines.

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::{self, DIRECTIVES, Item, Reading};
use super::names::hash;
use super::outline::Knowledge;
use crate::sources::graph::FileId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Context {
    directives: u64,
    rest: u64,
}

#[derive(Clone, Debug, Default)]
struct Scope {
    done: FxHashSet<(u64, u64)>,
    sums: FxHashMap<u64, u64>,
}

impl Scope {
    fn apply(&mut self, effects: &[(u64, u64)]) {
        for &effect in effects.iter().filter(|&&effect| self.done.insert(effect)) {
            let sum = self.sums.entry(effect.0).or_default();
            *sum = sum.wrapping_add(hash(effect));
        }
    }

    fn add(&mut self, item: &Item) -> Context {
        self.apply(&item.effects);
        self.apply(&item.passing_effects);
        let sum = |key: &u64| self.sums.get(key).copied().unwrap_or(0);
        let directives = item.mentions.get(&DIRECTIVES).map_or(0, sum);
        Context { directives, rest: item.mentions.iter().map(sum).fold(0, u64::wrapping_add).wrapping_sub(directives) }
    }
}

#[derive(Debug)]
pub struct Footprint {
    pub reading: Reading,
    contexts: FxHashMap<u64, Context>,
    /// What it leaves for the next unit.
    legacy: Scope,
}

impl Footprint {
    /// `None` if the unit does something whose reach cannot be known.
    pub fn of(knowledge: &Knowledge<'_>, unit: FileId, private_macros: &FxHashSet<&[u8]>) -> Option<Self> {
        let reading = items::read(knowledge, unit, private_macros)?;
        let (mut scope, mut legacy) = <(Scope, Scope)>::default();
        let contexts = reading.items.iter().map(|item| (item.id, scope.add(item))).collect();
        reading.items.iter().for_each(|item| legacy.apply(&item.effects));
        Some(Self { reading, contexts, legacy })
    }

    /// Grows with the chance that it clashes.
    pub fn size(&self) -> usize {
        self.legacy.done.len()
    }

    /// Its number of using-directives. A batch is in the order of this.
    pub fn rank(&self) -> usize {
        self.legacy.done.iter().filter(|effect| effect.0 == DIRECTIVES).count()
    }

    pub fn can_precede(&self, next: &Self) -> bool {
        next.keeps_contexts_after(self, |a, b| a == b) && self.keeps_contexts_after(next, |a, b| a.rest == b.rest)
    }

    fn keeps_contexts_after(&self, first: &Self, agree: impl Fn(Context, Context) -> bool) -> bool {
        let mut scope = first.legacy.clone();
        self.reading.items.iter().all(|item| match first.contexts.get(&item.id) {
            Some(context) => *context == self.contexts[&item.id] && !item.has_state,
            None => agree(scope.add(item), self.contexts[&item.id]),
        })
    }
}

#[cfg(test)]
mod tests;
