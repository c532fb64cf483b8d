//! Commands, and so results, that do not depend on where the sources and the build folder are.

use super::{Planner, Prepared, Request};
use crate::backend::plain_paths::PlainPaths;
use crate::diagnostic::Result;

pub(super) fn plain_paths(_request: Request<'_>) -> PlainPaths {
    PlainPaths::default()
}

/// Runs once every action is planned.
pub(super) fn apply(_planner: &mut Planner<'_>, _targets: &[Prepared]) -> Result<()> {
    Ok(())
}
