//! One wavefront's registers.

use std::ops::{Deref, DerefMut};

use super::POISON_WORD;
use super::memory::Scratch;
use super::mode::Mode;

/// A vector register. A wavefront of 32 lanes uses the first half.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row([u32; 64]);

impl Row {
    pub const ZERO: Self = Self::all(0);
    pub const POISON: Self = Self::all(POISON_WORD);

    pub const fn all(value: u32) -> Self {
        Self([value; 64])
    }

    pub fn from_fn(value_of: impl FnMut(usize) -> u32) -> Self {
        Self(std::array::from_fn(value_of))
    }
}

impl Deref for Row {
    type Target = [u32; 64];

    fn deref(&self) -> &[u32; 64] {
        &self.0
    }
}

impl DerefMut for Row {
    fn deref_mut(&mut self) -> &mut [u32; 64] {
        &mut self.0
    }
}

// Places among the scalar registers. Each that can be a pair is followed by its high half.
pub const VCC: u8 = 106;
pub const TRAP_TEMPORARIES: u8 = 108;
pub const M0: u8 = 124;
pub const EXEC: u8 = 126;
pub const FLAT_SCRATCH: u8 = 128;
pub const SCC: u8 = 130;
/// Where writes to `null` go.
pub const DISCARD: u8 = 132;
/// The accumulation registers follow the ordinary ones.
pub const ACCUMULATORS: usize = 256;

pub struct Wave {
    pub lanes: usize,
    pub scalars: [u32; 256],
    /// It grows as instructions name higher registers.
    pub vectors: Vec<Row>,
    pub mode: Mode,
    /// The operands that `s_set_gpr_idx_on` has made relative to M0: three sources, then the destination.
    pub indexed_operands: u32,
    pub scratch: Scratch,
    /// Counts what it has changed in shared and global memory, which tells work from waiting.
    pub stores: u64,
    /// The count of arrivals at which the grid's barrier lets it go.
    pub grid_release: Option<u64>,
}

impl Wave {
    pub fn new(lanes: usize, mode: Mode, scratch_size: usize) -> Self {
        let mut scalars = [POISON_WORD; 256];
        scalars[usize::from(SCC)..][..2].fill(0);
        let scratch = Scratch::new(scratch_size, lanes);
        let vectors = Vec::with_capacity(16);
        Self { lanes, scalars, vectors, mode, indexed_operands: 0, scratch, stores: 0, grid_release: None }
    }

    #[inline]
    pub fn reserve_vectors(&mut self, count: usize) {
        if self.vectors.len() < count {
            self.vectors.resize(count, Row::POISON);
        }
    }

    pub fn scalar(&self, register: u8) -> u32 {
        self.scalars[usize::from(register)]
    }

    pub fn set_scalar(&mut self, register: u8, value: u32) {
        self.scalars[usize::from(register)] = value;
    }

    pub fn pair(&self, register: u8) -> u64 {
        join(self.scalar(register), self.scalar(register.wrapping_add(1)))
    }

    pub fn set_pair(&mut self, register: u8, value: u64) {
        self.set_scalar(register, value as u32);
        self.set_scalar(register.wrapping_add(1), (value >> 32) as u32);
    }

    /// One bit for each lane, which takes one register or two.
    pub fn mask(&self, register: u8) -> u64 {
        self.pair(register) & self.all_lanes()
    }

    pub fn set_mask(&mut self, register: u8, mask: u64) {
        if self.lanes == 64 { self.set_pair(register, mask) } else { self.set_scalar(register, mask as u32) }
    }

    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    pub fn scc(&self) -> bool {
        self.scalar(SCC) != 0
    }

    pub fn set_scc(&mut self, value: bool) {
        self.set_scalar(SCC, value.into());
    }

    /// Copies the lanes of `values` that `mask` has into a register.
    #[inline(always)]
    pub fn write(&mut self, register: usize, values: &Row, mask: u64) {
        write_half(&mut self.vectors[register][..32], &values[..32], mask as u32);
        write_half(&mut self.vectors[register][32..], &values[32..], (mask >> 32) as u32);
    }

    /// A hash of all that decides what it does next, apart from the memory that it shares.
    pub fn fingerprint(&self) -> u64 {
        const MULTIPLIER: u32 = 0x9e37_79b1;
        let mut columns = [0_u32; 64];
        let (scalars, _) = self.scalars.as_chunks::<64>();
        for row in scalars.iter().chain(self.vectors.iter().map(Row::deref)) {
            for (column, value) in columns.iter_mut().zip(row) {
                *column = (*column ^ value).wrapping_mul(MULTIPLIER).rotate_left(13);
            }
        }
        let words = columns.iter().map(|&column| u64::from(column)).chain(self.scratch.words().iter().copied());
        words.fold(self.stores, |hash, word| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
    }
}

#[inline(always)]
fn write_half(row: &mut [u32], values: &[u32], mask: u32) {
    if mask == u32::MAX {
        row.copy_from_slice(values);
    } else if mask != 0 {
        for (lane, (old, &new)) in row.iter_mut().zip(values).enumerate() {
            *old = if mask & (1 << lane) != 0 { new } else { *old };
        }
    }
}

pub fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The lanes that a mask has, lowest first.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
