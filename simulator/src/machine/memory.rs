//! A kernel's view of memory. Every access is checked here, and made here.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::{Fault, Outcome, POISON, allocations};
use crate::protocol::ProblemKind;

/// The high halves of flat addresses in shared and in private memory. No host address has them.
pub const SHARED_APERTURE: u32 = 0x1000_0000;
pub const PRIVATE_APERTURE: u32 = 0x2000_0000;
/// The base in the buffer descriptor for scratch. No host address has it either.
pub const SCRATCH_BUFFER_BASE: u64 = 0xf000_0000_0000;
const POISON_PAIR: u64 = u64::from_ne_bytes([POISON; 8]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Private,
    /// Any of the others, as the address says.
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
    Atomic,
}

/// A block's local data share.
#[derive(Default)]
pub struct Shared {
    words: Vec<u64>,
    size: usize,
}

impl Shared {
    pub fn new(size: usize) -> Self {
        Self { words: vec![POISON_PAIR; size.div_ceil(8)], size }
    }
}

/// The stacks of a wavefront's lanes, end to end. They grow on demand, since most of a large one is never used.
pub struct Scratch {
    words: Vec<u64>,
    /// The bytes that each lane has now, and the most that it may have.
    stride: usize,
    size: usize,
    lanes: usize,
}

impl Scratch {
    pub fn new(size: usize, lanes: usize) -> Self {
        Self { words: Vec::new(), stride: 0, size, lanes }
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let (old, new) = (self.stride / 8, needed.next_power_of_two().max(64) / 8);
        let mut words = vec![POISON_PAIR; new * self.lanes];
        for lane in 0..self.lanes {
            words[lane * new..][..old].copy_from_slice(&self.words[lane * old..][..old]);
        }
        (self.words, self.stride) = (words, new * 8);
    }
}

#[derive(Default)]
pub struct Memory {
    /// That of the block that is running.
    pub shared: Shared,
    /// The allocations that were used last, latest first.
    recent: [Range<u64>; 8],
}

/// `N` bytes that have been checked.
pub struct Cell<'a, const N: usize>(*mut u8, PhantomData<&'a mut u8>);

impl Memory {
    #[inline(always)]
    pub fn cell<'a, const N: usize>(
        &'a mut self,
        scratch: &'a mut Scratch,
        (space, address): (Space, u64),
        lane: usize,
        purpose: Purpose,
    ) -> Outcome<Cell<'a, N>> {
        let space = match (space, (address >> 32) as u32) {
            (Space::Flat, SHARED_APERTURE) => Space::Shared,
            (Space::Flat, PRIVATE_APERTURE) => Space::Private,
            _ => space,
        };
        let offset = address as u32 as usize;
        let start = match space {
            Space::Global | Space::Flat => {
                let latest = &self.recent[0];
                let is_known = address >= latest.start && address < latest.end && latest.end - address >= N as u64;
                if !is_known {
                    self.find(address, N as u64, purpose).map_err(|fault| fault.in_lane(lane))?;
                }
                address as *mut u8
            }
            Space::Shared => {
                if offset + N > readable(self.shared.size as u64, purpose) as usize {
                    return Err(outside("the block's", "shared memory", self.shared.size, offset, N, purpose, lane));
                }
                self.shared.words.as_mut_ptr().cast::<u8>().wrapping_add(offset)
            }
            Space::Private => {
                if offset + N > scratch.size {
                    return Err(outside("the thread's", "stack", scratch.size, offset, N, purpose, lane));
                }
                if offset + N > scratch.stride {
                    scratch.grow(offset + N);
                }
                scratch.words.as_mut_ptr().cast::<u8>().wrapping_add(lane * scratch.stride + offset)
            }
        };
        if purpose == Purpose::Atomic && !start.addr().is_multiple_of(N) {
            let message = format!("an atomic update of {N} bytes at {address:#x} is not aligned");
            return Err(Fault::new(ProblemKind::Misaligned, message).in_lane(lane));
        }
        Ok(Cell(start, PhantomData))
    }

    /// Loads for the scalar unit. Compilers widen these, so only the first word has to be in bounds.
    pub fn read_uniform(&mut self, address: u64, words: &mut [u32]) -> Outcome<()> {
        self.find(address, 1, Purpose::Read)?;
        for (word, at) in words.iter_mut().zip((address..).step_by(4)) {
            let is_inside = at < self.recent[0].end;
            *word = u32::from_le_bytes(if is_inside { Cell(at as *mut u8, PhantomData).read() } else { [POISON; 4] });
        }
        Ok(())
    }

    /// Makes the allocation that holds an access the latest.
    #[inline(never)]
    fn find(&mut self, address: u64, size: u64, purpose: Purpose) -> Outcome<()> {
        let known = self.recent.iter().position(|range| range.contains(&address));
        let range = match known {
            Some(index) => Some(self.recent[index].clone()),
            None => allocations::containing(address).map(|allocation| allocation.range()),
        };
        let Some(range) = range.filter(|range| address + size <= readable(range.end, purpose)) else {
            let place = allocations::whereabouts(address);
            let message = format!("{} at {address:#x}, which is {place}", describe(purpose, size as usize));
            return Err(Fault::new(ProblemKind::OutOfBounds, message));
        };
        let index = known.unwrap_or(self.recent.len() - 1);
        self.recent[index] = range;
        self.recent[..=index].rotate_right(1);
        Ok(())
    }
}

/// Compilers read a whole aligned word to get a part of it.
fn readable(end: u64, purpose: Purpose) -> u64 {
    if purpose == Purpose::Read { end.next_multiple_of(4) } else { end }
}

fn describe(purpose: Purpose, size: usize) -> String {
    let access = match purpose {
        Purpose::Read => "a read",
        Purpose::Write => "a write",
        Purpose::Atomic => "an atomic update",
    };
    format!("{access} of {size} byte{}", if size == 1 { "" } else { "s" })
}

#[cold]
fn outside(owner: &str, area: &str, limit: usize, at: usize, size: usize, purpose: Purpose, lane: usize) -> Box<Fault> {
    let message = format!("{} at offset {} of {owner} {limit} bytes of {area}", describe(purpose, size), at as i32);
    Fault::new(ProblemKind::OutOfBounds, message).in_lane(lane)
}

#[cfg(target_arch = "x86_64")]
type Quad = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
type Quad = u128;

// Other workers may use the same global memory, as other blocks do on a GPU. So accesses are volatile, and an
// aligned one is made in one piece: kernels publish a flag and a value together that way.
impl<const N: usize> Cell<'_, N> {
    #[inline(always)]
    pub fn read(&self) -> [u8; N] {
        // SAFETY: the cell's bytes are allocated, and each typed read is aligned and of `N` bytes.
        unsafe {
            match (N, self.0.addr().is_multiple_of(N)) {
                (2, true) => std::mem::transmute_copy(&self.0.cast::<u16>().read_volatile()),
                (4, true) => std::mem::transmute_copy(&self.0.cast::<u32>().read_volatile()),
                (8, true) => std::mem::transmute_copy(&self.0.cast::<u64>().read_volatile()),
                (16, true) => std::mem::transmute_copy(&self.0.cast::<Quad>().read_volatile()),
                _ => self.0.cast::<[u8; N]>().read(),
            }
        }
    }

    #[inline(always)]
    pub fn write(&self, bytes: [u8; N]) {
        // SAFETY: as for `read`.
        unsafe {
            match (N, self.0.addr().is_multiple_of(N)) {
                (2, true) => self.0.cast::<u16>().write_volatile(std::mem::transmute_copy(&bytes)),
                (4, true) => self.0.cast::<u32>().write_volatile(std::mem::transmute_copy(&bytes)),
                (8, true) => self.0.cast::<u64>().write_volatile(std::mem::transmute_copy(&bytes)),
                (16, true) => self.0.cast::<Quad>().write_volatile(std::mem::transmute_copy(&bytes)),
                _ => self.0.cast::<[u8; N]>().write(bytes),
            }
        }
    }

    /// Replaces the value atomically, and returns the old one.
    pub fn update(&self, change: impl Fn(u64) -> u64) -> u64 {
        assert!((N == 4 || N == 8) && self.0.addr().is_multiple_of(N));
        if N == 4 {
            // SAFETY: the cell's bytes are allocated and aligned.
            let word = unsafe { AtomicU32::from_ptr(self.0.cast()) };
            word.fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as u32)).unwrap_or_else(|old| old).into()
        } else {
            // SAFETY: likewise.
            let pair = unsafe { AtomicU64::from_ptr(self.0.cast()) };
            pair.fetch_update(SeqCst, SeqCst, |old| Some(change(old))).unwrap_or_else(|old| old)
        }
    }
}
