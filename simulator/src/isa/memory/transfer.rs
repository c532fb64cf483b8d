//! Moving bytes between memory and vector registers.

use super::address::{Address, Targets};
use crate::isa::syntax::Operand;
use crate::isa::{Action, Flow, action, signed};
use crate::machine::Outcome;
use crate::machine::memory::{Memory, Purpose};
use crate::machine::wave::{Wave, lanes_of};

#[derive(Clone, Copy)]
pub struct Transfer {
    pub bytes: usize,
    register: usize,
    is_signed: bool,
    /// The shift of the register's half, if it takes only one.
    half: Option<u32>,
}

type Move = fn(&Transfer, &mut Wave, &mut Memory, &Targets) -> Outcome<()>;

impl Transfer {
    /// `size` is like `dwordx2`, `b64`, `sbyte_d16_hi` or `d16_hi_i8`.
    pub fn named(size: &str, data: &Operand) -> Option<Self> {
        let words: Vec<_> = size.split('_').collect();
        let is_high = words.contains(&"hi") || data.is_high_half == Some(true);
        let half = (is_high || words.contains(&"d16")).then_some(16 * u32::from(is_high));
        let (bytes, is_signed) = match words.iter().filter(|word| !["d16", "hi"].contains(word)).collect::<Vec<_>>()[..]
        {
            [&("byte" | "ubyte" | "b8" | "u8")] => (1, false),
            [&("sbyte" | "i8")] => (1, true),
            [&("short" | "ushort" | "b16" | "u16")] => (2, false),
            [&("sshort" | "i16")] => (2, true),
            [&("dword" | "b32")] => (4, false),
            [&("dwordx2" | "b64")] => (8, false),
            [&("dwordx3" | "b96")] => (12, false),
            [&("dwordx4" | "b128")] => (16, false),
            _ => return None,
        };
        Some(Self { bytes, register: data.vector()?, is_signed, half })
    }

    fn moves(&self) -> (Move, Move) {
        match self.bytes {
            1 => (Self::read::<1>, Self::write::<1>),
            2 => (Self::read::<2>, Self::write::<2>),
            4 => (Self::read::<4>, Self::write::<4>),
            8 => (Self::read::<8>, Self::write::<8>),
            12 => (Self::read::<12>, Self::write::<12>),
            _ => (Self::read::<16>, Self::write::<16>),
        }
    }

    pub fn load(self, address: Address) -> Option<Action> {
        self.once(self.moves().0, address)
    }

    pub fn store(self, address: Address) -> Option<Action> {
        self.once(self.moves().1, address)
    }

    fn once(self, run: Move, address: Address) -> Option<Action> {
        action(move |wave, context| {
            let mut targets = Targets::NONE;
            address.aim(wave, self.bytes, &mut targets)?;
            run(&self, wave, &mut context.memory, &targets).map(|()| Flow::Next)
        })
    }

    /// Both addresses are formed first, since the first value may replace the register that they come from.
    pub fn load_two(self, [first, second]: [Address; 2]) -> Option<Action> {
        let (read, next) = (self.moves().0, Self { register: self.register + self.bytes / 4, ..self });
        action(move |wave, context| {
            let [mut low, mut high] = [Targets::NONE; 2];
            first.aim(wave, self.bytes, &mut low).and_then(|()| second.aim(wave, self.bytes, &mut high))?;
            read(&self, wave, &mut context.memory, &low)?;
            read(&next, wave, &mut context.memory, &high).map(|()| Flow::Next)
        })
    }

    fn read<const N: usize>(&self, wave: &mut Wave, memory: &mut Memory, targets: &Targets) -> Outcome<()> {
        let rows = &mut wave.vectors[self.register..][..N.div_ceil(4)];
        let mut put = |lane: usize, bytes: [u8; N]| {
            if N < 4 {
                let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
                let value = if self.is_signed { signed(value, 8 * N as u32) as u32 } else { value as u32 };
                let old = rows[0][lane];
                rows[0][lane] = self.half.map_or(value, |shift| (old & !(0xffff << shift)) | (value & 0xffff) << shift);
            }
            for (row, word) in rows.iter_mut().zip(bytes.as_chunks().0) {
                row[lane] = u32::from_le_bytes(*word);
            }
        };
        let places = (targets.space, &targets.addresses);
        memory.for_each_cell(&mut wave.scratch, places, targets.lanes, Purpose::Read, |lane, cell| {
            put(lane, cell.read())
        })?;
        lanes_of(targets.dropped).for_each(|lane| put(lane, [0; N]));
        Ok(())
    }

    fn write<const N: usize>(&self, wave: &mut Wave, memory: &mut Memory, targets: &Targets) -> Outcome<()> {
        let (rows, shift) = (&wave.vectors[self.register..][..N.div_ceil(4)], self.half.unwrap_or(0));
        let places = (targets.space, &targets.addresses);
        memory.for_each_cell(&mut wave.scratch, places, targets.lanes, Purpose::Write, |lane, cell| {
            let mut bytes = [0; N];
            for (part, row) in bytes.chunks_mut(4).zip(rows) {
                part.copy_from_slice(&(row[lane] >> shift).to_le_bytes()[..part.len()]);
            }
            cell.write(bytes);
        })?;
        wave.stores += u64::from(!targets.are_private());
        Ok(())
    }
}
