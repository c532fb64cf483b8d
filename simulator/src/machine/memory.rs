//! A kernel's view of memory. Every access is checked here, and made here.

use std::marker::PhantomData;
use std::mem::transmute_copy;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::wave::lanes_of;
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

impl Space {
    /// The one that an address in this space leads to.
    pub fn of(self, address: u64) -> Self {
        match (self, (address >> 32) as u32) {
            (Self::Flat, SHARED_APERTURE) => Self::Shared,
            (Self::Flat, PRIVATE_APERTURE) => Self::Private,
            (Self::Flat, _) => Self::Global,
            _ => self,
        }
    }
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
    /// Allocations that were used lately. The first is the latest.
    recent: [Range<u64>; 8],
}

/// `N` bytes that have been checked.
pub struct Cell<'a, const N: usize>(*mut u8, PhantomData<&'a mut u8>);

/// A stretch of memory that has been found to exist. The lanes of one access mostly share it.
struct Window<'a> {
    start: *mut u8,
    /// The bits of an address that count, the first address, and the bytes from there.
    mask: u64,
    first: u64,
    size: u64,
    /// The distance between two lanes' stacks.
    lane_stride: usize,
    memory: PhantomData<&'a mut u8>,
}

impl<'a> Window<'a> {
    #[inline(always)]
    fn cell<const N: usize>(&self, address: u64, lane: usize) -> Option<Cell<'a, N>> {
        let offset = (address & self.mask).wrapping_sub(self.first);
        let is_inside = offset < self.size.saturating_sub(N as u64 - 1);
        is_inside.then(|| Cell(self.start.wrapping_add(offset as usize + lane * self.lane_stride), PhantomData))
    }
}

impl Memory {
    /// The window that holds an access of `size` bytes.
    fn window<'a>(
        &'a mut self,
        scratch: &'a mut Scratch,
        (space, address): (Space, u64),
        size: usize,
        purpose: Purpose,
    ) -> Outcome<Window<'a>> {
        let (mask, first) = if space == Space::Flat { (u64::MAX, address >> 32 << 32) } else { (u32::MAX.into(), 0) };
        let local = |words: &mut Vec<u64>, size: u64, lane_stride: usize| Window {
            start: words.as_mut_ptr().cast(),
            mask,
            first,
            size,
            lane_stride,
            memory: PhantomData,
        };
        let offset = address as u32 as usize;
        match space.of(address) {
            Space::Shared => {
                let limit = readable(self.shared.size as u64, purpose);
                if (offset + size) as u64 > limit {
                    return Err(outside("the block's", "shared memory", self.shared.size, offset, size, purpose));
                }
                Ok(local(&mut self.shared.words, limit, 0))
            }
            Space::Private => {
                if offset + size > scratch.size {
                    return Err(outside("the thread's", "stack", scratch.size, offset, size, purpose));
                }
                if offset + size > scratch.stride {
                    scratch.grow(offset + size);
                }
                Ok(local(&mut scratch.words, scratch.stride.min(scratch.size) as u64, scratch.stride))
            }
            Space::Global | Space::Flat => {
                self.find(address, size as u64, purpose)?;
                let Range { start: first, end } = self.recent[0];
                let size = readable(end, purpose) - first;
                Ok(Window { start: first as *mut u8, mask: u64::MAX, first, size, lane_stride: 0, memory: PhantomData })
            }
        }
    }

    /// Calls `access` with the bytes that each of some lanes addresses.
    #[inline(always)]
    pub fn for_each_cell<const N: usize>(
        &mut self,
        scratch: &mut Scratch,
        (space, addresses): (Space, &[u64; 64]),
        mut lanes: u64,
        purpose: Purpose,
        mut access: impl FnMut(usize, Cell<'_, N>),
    ) -> Outcome<()> {
        while let Some(first) = lanes_of(lanes).next() {
            let window =
                self.window(scratch, (space, addresses[first]), N, purpose).map_err(|fault| fault.in_lane(first))?;
            // A plain count through each run of lanes is quicker than finding them one by one.
            let end = first + (lanes >> first).trailing_ones() as usize;
            let mut reached = first;
            for (lane, &address) in addresses.iter().enumerate().take(end).skip(first) {
                let Some(cell) = window.cell(address, lane) else { break };
                if purpose == Purpose::Atomic && !cell.0.addr().is_multiple_of(N) {
                    let message = format!("an atomic update of {N} bytes at {address:#x} is not aligned");
                    return Err(Fault::new(ProblemKind::Misaligned, message).in_lane(lane));
                }
                access(lane, cell);
                reached = lane + 1;
            }
            lanes &= u64::MAX.unbounded_shl(reached as u32);
        }
        Ok(())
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
        // A new one pushes the others back, and one that is known changes places with the first.
        if known.is_none() {
            self.recent.rotate_right(1);
        }
        self.recent.swap(0, known.unwrap_or(0));
        self.recent[0] = range;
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
fn outside(owner: &str, area: &str, limit: usize, at: usize, size: usize, purpose: Purpose) -> Box<Fault> {
    let message = format!("{} at offset {} of {owner} {limit} bytes of {area}", describe(purpose, size), at as i32);
    Fault::new(ProblemKind::OutOfBounds, message)
}

#[cfg(target_arch = "x86_64")]
type Quad = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
type Quad = u128;

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T: Copy>(T);

// Other workers may use the same global memory, as other blocks do on a GPU. So accesses are volatile, and an
// aligned one is made in one piece: kernels publish a flag and a value together that way.
impl<const N: usize> Cell<'_, N> {
    #[inline(always)]
    pub fn read(&self) -> [u8; N] {
        // SAFETY: the cell's bytes are allocated, and each type has `N` bytes and is aligned.
        unsafe {
            match N {
                2 => transmute_copy(&self.0.cast::<Unaligned<u16>>().read_volatile()),
                4 => transmute_copy(&self.0.cast::<Unaligned<u32>>().read_volatile()),
                8 => transmute_copy(&self.0.cast::<Unaligned<u64>>().read_volatile()),
                16 if self.0.cast::<Quad>().is_aligned() => transmute_copy(&self.0.cast::<Quad>().read_volatile()),
                _ => self.0.cast::<[u8; N]>().read(),
            }
        }
    }

    #[inline(always)]
    pub fn write(&self, bytes: [u8; N]) {
        // SAFETY: as for `read`.
        unsafe {
            match N {
                2 => self.0.cast::<Unaligned<u16>>().write_volatile(transmute_copy(&bytes)),
                4 => self.0.cast::<Unaligned<u32>>().write_volatile(transmute_copy(&bytes)),
                8 => self.0.cast::<Unaligned<u64>>().write_volatile(transmute_copy(&bytes)),
                16 if self.0.cast::<Quad>().is_aligned() => {
                    self.0.cast::<Quad>().write_volatile(transmute_copy(&bytes))
                }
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
