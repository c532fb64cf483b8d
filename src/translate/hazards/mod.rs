//! Code that builds for an AMD GPU and cannot work there. Each hazard has a file; the others hold what they share.

mod capability;
mod constants;
mod control_flow;
mod dangling;
mod device_launch;
mod one_lane;
mod shared_memory;
mod spin_lock;
#[cfg(test)]
mod tests;
mod tree;

use self::tree::Tree;
use super::facts::Facts;
use super::input::TranslationInput;
use crate::diagnostic::Diagnostic;
use crate::unit::survey::Survey;

pub fn find(input: &TranslationInput<'_>, facts: &Facts, survey: &Survey) -> Vec<Diagnostic> {
    let tree = Tree::new(input.graph, facts, survey);
    let mut found = spin_lock::find(&tree);
    found.extend(shared_memory::find(&tree, input.archs));
    found.extend(device_launch::find(&tree));
    found.extend(capability::find(&tree));
    found.extend(dangling::find(&tree));
    found
}
