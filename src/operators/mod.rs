//! Which operators exist on which backend, and the code that dispatches them.

use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::manifest::{Project, Target};
use crate::vocabulary::Backend;

/// Keeps what the `wanted` operators need; everything, if there are none.
pub fn select(
    _targets: &mut Vec<Target>,
    _project: &Project,
    _backend: Backend,
    _wanted: &[String],
    _reporter: &mut dyn Reporter,
) -> Result<()> {
    Ok(())
}
