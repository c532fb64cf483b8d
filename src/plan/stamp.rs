//! The record of a build, in what it links.

use super::target_plan::TargetPlanner;
use crate::diagnostic::Result;

/// Returns the objects to link. Runs before the link is planned.
pub(super) fn add(_target: &mut TargetPlanner<'_, '_>) -> Result<Vec<String>> {
    Ok(Vec::new())
}
