//! The memory that a launch starts from: its dispatch packet, its queue, and the kernel's arguments.

use std::sync::OnceLock;

use super::Launch;
use crate::machine::allocations::{self, Kind};
use crate::machine::hostcall;
use crate::machine::memory::{PRIVATE_APERTURE, SHARED_APERTURE};

const QUEUE: usize = 64;
/// What cooperative groups know of the grid, with the words of their barrier.
const GRID_INFO: usize = 320;
const ARGUMENTS: usize = 384;
/// Compilers read arguments in runs that may pass their end.
const PADDING: usize = 64;
/// The state of the device's `malloc`, which starts as zeros.
const HEAP_SIZE: usize = 128 << 10;

/// The program's own arguments.
pub enum Arguments<'a> {
    /// The bytes of each, given its number and size.
    Each(&'a dyn Fn(usize, usize) -> &'a [u8]),
    /// All of them, already laid out.
    Packed(&'a [u8]),
}

pub struct Segment {
    base: u64,
    bytes: Vec<u8>,
}

impl Segment {
    pub fn new(launch: &Launch<'_>, arguments: Arguments<'_>) -> Option<Self> {
        let metadata = &launch.kernel.metadata;
        let size = ARGUMENTS + metadata.arguments_size + PADDING;
        let mut segment = Self { base: allocations::allocate(size, 256, Kind::Runtime, 0)?, bytes: vec![0; size] };
        for axis in 0..3 {
            segment.put(4 + 2 * axis, 2, launch.block[axis].into());
            segment.put(12 + 4 * axis, 4, launch.extent[axis].into());
        }
        segment.put(2, 2, 3);
        segment.put(24, 4, launch.stack_size() as u64);
        segment.put(28, 4, launch.shared_size() as u64);
        segment.put(40, 8, segment.arguments());
        segment.put(QUEUE + 64, 4, SHARED_APERTURE.into());
        segment.put(QUEUE + 68, 4, PRIVATE_APERTURE.into());
        segment.put(GRID_INFO + 12, 4, 1);
        segment.put(GRID_INFO + 24, 8, launch.extent.into_iter().map(u64::from).fold(1, u64::wrapping_mul));
        segment.put(GRID_INFO + 40, 4, launch.blocks());
        for (index, argument) in metadata.arguments.iter().enumerate() {
            let at = ARGUMENTS + argument.offset;
            let given = match (argument.hidden(), &arguments) {
                (Some(name), _) => {
                    segment.put(at, argument.size.min(8), segment.hidden(name, launch)?);
                    continue;
                }
                (None, Arguments::Each(bytes_of)) => bytes_of(index, argument.size),
                (None, Arguments::Packed(all)) => all.get(argument.offset..).unwrap_or_default(),
            };
            let size = argument.size.min(given.len());
            segment.bytes[at..][..size].copy_from_slice(&given[..size]);
        }
        allocations::write(segment.base, &segment.bytes)?;
        Some(segment)
    }

    fn put(&mut self, offset: usize, size: usize, value: u64) {
        self.bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    fn hidden(&self, name: &str, launch: &Launch<'_>) -> Option<u64> {
        static HEAP: OnceLock<Option<u64>> = OnceLock::new();
        let axis = ["_x", "_y", "_z"].iter().position(|suffix| name.ends_with(suffix));
        Some(match (axis.map_or(name, |_| &name[..name.len() - 2]), axis) {
            ("block_count", Some(axis)) => (launch.extent[axis] / launch.block[axis]).into(),
            ("group_size", Some(axis)) => launch.block[axis].into(),
            ("remainder", Some(axis)) => (launch.extent[axis] % launch.block[axis]).into(),
            ("grid_dims", _) => 3,
            ("dynamic_lds_size", _) => launch.dynamic_shared as u64,
            ("hostcall_buffer", _) => hostcall::buffer()?,
            ("heap_v1", _) => (*HEAP.get_or_init(|| allocations::allocate(HEAP_SIZE, 256, Kind::Runtime, 0)))?,
            ("multigrid_sync_arg", _) if launch.is_cooperative => self.base + GRID_INFO as u64,
            ("queue_ptr", _) => self.queue(),
            ("shared_base", _) => SHARED_APERTURE.into(),
            ("private_base", _) => PRIVATE_APERTURE.into(),
            // HIP has no global offset and no queue on the device, and leaves them null.
            _ => 0,
        })
    }

    pub fn packet(&self) -> u64 {
        self.base
    }

    pub fn queue(&self) -> u64 {
        self.base + QUEUE as u64
    }

    pub fn arguments(&self) -> u64 {
        self.base + ARGUMENTS as u64
    }

    pub fn argument_words(&self) -> impl Iterator<Item = u32> {
        self.bytes[ARGUMENTS..].as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        allocations::free(self.base, &[Kind::Runtime]);
    }
}
