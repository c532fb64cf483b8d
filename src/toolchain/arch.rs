//! One architecture that device code is built for.

use std::fmt;

use crate::vocabulary::arch_names;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arch {
    /// `sm_90a`, `gfx90a:xnack-` or `Ascend910B2`.
    pub name: String,
    pub machine_code: bool,
    pub ptx: bool,
}

impl Arch {
    /// Machine code alone.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), machine_code: true, ptx: false }
    }

    /// `90` and `"a"` for `sm_90a`.
    pub fn cuda_parts(&self) -> (u32, &str) {
        let rest = self.name.trim_start_matches("sm_");
        let digits = rest.trim_end_matches(['a', 'f']);
        (digits.parse().unwrap_or(0), &rest[digits.len()..])
    }

    /// `compute_90a` for `sm_90a`.
    pub fn virtual_name(&self) -> String {
        self.name.replace("sm_", "compute_")
    }

    /// Whether a list of names has it, whatever its features.
    pub fn is_among(&self, list: &str) -> bool {
        arch_names(list).any(|name| self.name.split(':').next() == Some(name))
    }

    pub fn has_64_lanes(&self) -> bool {
        !self.name.starts_with("gfx1")
    }

    /// The names under which its code shows in a binary.
    pub fn images(&self) -> impl Iterator<Item = String> {
        self.machine_code.then(|| self.name.clone()).into_iter().chain(self.ptx.then(|| self.virtual_name()))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.machine_code { f.write_str(&self.name) } else { f.write_str(&self.virtual_name()) }
    }
}
