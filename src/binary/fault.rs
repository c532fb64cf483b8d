//! Why a binary cannot be read.

use std::fmt;

/// Why a binary cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub why: String,
}

impl Fault {
    pub(super) fn within(self, place: &str) -> Self {
        self.kind.because(format!("in {place}, {}", self.why))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Damaged,
    TooLarge,
    /// Nothing shows it to be damaged, but it is not in a form that we read.
    Unreadable,
}

impl FaultKind {
    pub(super) fn because(self, why: impl fmt::Display) -> Fault {
        Fault { kind: self, why: why.to_string() }
    }
}

pub type Result<T> = std::result::Result<T, Fault>;

pub fn damaged(why: impl fmt::Display) -> Fault {
    FaultKind::Damaged.because(why)
}
