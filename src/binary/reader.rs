//! What the readers of all formats share while they read one file.

use super::budget::Budget;
use super::contents::Member;

/// How far to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// What the vendors' own sections list. This is for our own builds, so it has no limits.
    Architectures,
    /// Kernels' names as well, and device code that is embedded as plain data.
    Everything,
}

pub struct Reader {
    pub budget: Budget,
    pub depth: Depth,
    pub members: Vec<Member>,
}

impl Reader {
    pub fn wants_kernels(&self) -> bool {
        self.depth == Depth::Everything
    }
}
