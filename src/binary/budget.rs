//! Limits on time and memory, in proportion to the input, whatever sizes it claims.

use super::fault::{FaultKind, Result};

const MIB: usize = 1 << 20;
/// Bytes that may be unpacked or looked at: this many, and so many for each byte of input.
const WORK: (usize, usize) = (256 * MIB, 100);
/// Likewise for what stays in memory, which is mostly kernels' names.
const MEMORY: (usize, usize) = (64 * MIB, 1);
/// What one record in memory costs besides its text.
const RECORD_SIZE: usize = 128;

pub struct Budget {
    work: usize,
    memory: usize,
}

impl Budget {
    pub fn for_input(size: usize) -> Self {
        let mut budget = Self { work: WORK.0, memory: MEMORY.0 };
        budget.add_input(size);
        budget
    }

    pub fn unlimited() -> Self {
        Self { work: usize::MAX, memory: usize::MAX }
    }

    pub fn add_input(&mut self, size: usize) {
        self.work = self.work.saturating_add(size.saturating_mul(WORK.1));
        self.memory = self.memory.saturating_add(size.saturating_mul(MEMORY.1));
    }

    /// Pays for unpacking or looking at `size` bytes.
    pub fn spend(&mut self, size: usize) -> Result<()> {
        let refusal = || FaultKind::TooLarge.because(format!("it expands to more than {} times its size", WORK.1));
        self.work = self.work.checked_sub(size).ok_or_else(refusal)?;
        Ok(())
    }

    /// Pays for a record with `size` bytes of text.
    pub fn keep(&mut self, size: usize) -> Result<()> {
        let refusal = || FaultKind::TooLarge.because("it lists more names than a file of its size can hold");
        self.memory = self.memory.checked_sub(size.saturating_add(RECORD_SIZE)).ok_or_else(refusal)?;
        Ok(())
    }
}
