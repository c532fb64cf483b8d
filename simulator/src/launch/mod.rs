//! Runs a kernel's grid to its end.

mod arguments;
mod block;
mod schedule;
mod start;

use std::sync::atomic::{AtomicUsize, Ordering};

pub use self::arguments::Arguments;
use crate::code::kernel::Kernel;
use crate::protocol::{Counts, Report};
use crate::session;

/// The most threads and shared memory of a block.
pub const MOST_THREADS: u32 = 1024;
pub const SHARED_SIZE: usize = 64 << 10;
pub const THREADS_PER_PROCESSOR: u32 = 2048;
/// What a thread's stack may grow by in a kernel whose need is not known, as with recursion.
pub static STACK_LIMIT: AtomicUsize = AtomicUsize::new(16 << 10);

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    /// In threads, since a grid may end in part of a block.
    pub extent: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    pub is_cooperative: bool,
}

impl Launch<'_> {
    fn grid(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.extent[axis].div_ceil(self.block[axis]))
    }

    pub fn blocks(&self) -> u64 {
        self.grid().into_iter().map(u64::from).fold(1, u64::saturating_mul)
    }

    fn shared_size(&self) -> usize {
        self.kernel.metadata.shared_size + self.dynamic_shared
    }

    fn stack_size(&self) -> usize {
        let metadata = &self.kernel.metadata;
        metadata.stack_size + if metadata.has_dynamic_stack { STACK_LIMIT.load(Ordering::Relaxed) } else { 0 }
    }

    /// How many of its blocks the device holds at once.
    pub fn capacity(&self) -> u64 {
        let each = occupancy(self.kernel, self.block.iter().product(), self.dynamic_shared);
        u64::from(each.max(1) * session::model().processors)
    }

    /// `None` if there is no memory for it. A fault ends the process.
    pub fn run(&self, arguments: Arguments<'_>) -> Option<()> {
        let segment = arguments::Segment::new(self, arguments)?;
        let (wavefronts, instructions) = schedule::run(self, &segment);
        if session::settings().counts_instructions {
            session::report(&Report::Counts(Counts { kernel: self.kernel.name.clone(), wavefronts, instructions }));
        }
        Some(())
    }
}

/// The blocks that one processor holds at once, as its threads, shared memory and registers allow.
pub fn occupancy(kernel: &Kernel, threads: u32, dynamic_shared: usize) -> u32 {
    const SIMDS: u32 = 4;
    const REGISTER_GRANULE: u32 = 8;
    let (metadata, lanes) = (&kernel.metadata, kernel.metadata.lanes as u32);
    let registers = metadata.vector_registers.max(1).next_multiple_of(REGISTER_GRANULE);
    let waves = (SIMDS * (session::model().vector_registers / registers)).min(THREADS_PER_PROCESSOR / lanes);
    let by_shared = SHARED_SIZE / metadata.shared_size.saturating_add(dynamic_shared).max(1);
    (waves / threads.div_ceil(lanes).max(1)).min(by_shared as u32)
}
