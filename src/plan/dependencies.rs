//! The other targets that a target links.

use super::Prepared;
use crate::vocabulary::Kind;

/// Those that it names, and those behind the archives among them. Each comes after all that use it.
pub fn of<'a>(prepared: &Prepared, targets: &'a [Prepared]) -> Vec<&'a Prepared> {
    let mut wanted: Vec<_> = prepared.target.settings.linked_targets.iter().collect();
    let mut found = Vec::new();
    if wanted.is_empty() {
        return found;
    }
    // Targets follow those that they link.
    for other in targets.iter().rev() {
        if wanted.contains(&&other.target.name) {
            found.push(other);
            if other.target.kind() == Kind::Static {
                wanted.extend(&other.target.settings.linked_targets);
            }
        }
    }
    found
}
