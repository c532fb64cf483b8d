//! Where commands run, and what is recorded of them.

/// Where a build's commands run, and what is recorded of them.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Execution {}
