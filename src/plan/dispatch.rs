//! The generated sources that dispatch a target's operators.

use super::target_plan::TargetPlanner;
use crate::diagnostic::Result;

/// Returns the objects to link. Runs before the units are planned, so it may add to their options.
pub(super) fn add(_target: &mut TargetPlanner<'_, '_>) -> Result<Vec<String>> {
    Ok(Vec::new())
}
