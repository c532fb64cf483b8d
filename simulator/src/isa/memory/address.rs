//! How each family of instructions forms its addresses.

use crate::isa::syntax::{Kind, Place, Statement, Uniform};
use crate::machine::memory::{SCRATCH_BUFFER_BASE, Space};
use crate::machine::wave::{Row, Wave, join, lanes_of};
use crate::machine::{Fault, Outcome};
use crate::protocol::ProblemKind;

#[derive(Clone, Copy)]
pub struct Address {
    space: Space,
    /// The part that differs by lane, and whether it has 64 bits.
    varying: Option<(usize, bool)>,
    uniform: Uniform,
    offset: i64,
    /// The scalar registers that describe a buffer.
    descriptor: Option<u8>,
}

/// Where each lane's access goes.
#[repr(C, align(64))]
pub struct Targets {
    pub addresses: [u64; 64],
    pub space: Space,
    pub lanes: u64,
    /// Active lanes that are beyond a buffer's end. They read zero and write nothing.
    pub dropped: u64,
}

impl Targets {
    pub const NONE: Self = Self { space: Space::Global, addresses: [0; 64], lanes: 0, dropped: 0 };

    /// Whether the first lane's is on its own stack.
    pub fn are_private(&self) -> bool {
        lanes_of(self.lanes).next().is_none_or(|lane| self.space.of(self.addresses[lane]) == Space::Private)
    }
}

impl Address {
    pub fn shared(register: usize, offset: i64) -> Self {
        let uniform = Uniform::Constant(0);
        Self { space: Space::Shared, varying: Some((register, false)), uniform, offset, descriptor: None }
    }

    /// The vector part is the operand at `index`, and the scalar part is the last.
    pub fn flat(family: &str, statement: &Statement<'_>, index: usize) -> Option<Self> {
        let space = match family {
            "global" => Space::Global,
            "scratch" => Space::Private,
            _ => Space::Flat,
        };
        let (vector, scalar) = (statement.operands.get(index)?, statement.operands.last()?);
        let has_scalar = space != Space::Flat && scalar.place != Place::Off;
        Some(Self {
            space,
            varying: vector.vector().map(|register| (register, vector.count == 2)),
            uniform: if has_scalar { scalar.uniform(Kind::Long)? } else { Uniform::Constant(0) },
            offset: statement.number("offset").unwrap_or(0),
            descriptor: None,
        })
    }

    pub fn buffer(statement: &Statement<'_>) -> Option<Self> {
        Some(Self {
            space: Space::Global,
            varying: statement.vector(1).map(|register| (register, false)),
            uniform: statement.uniform(3, Kind::Word)?,
            offset: statement.number("offset").unwrap_or(0),
            descriptor: Some(statement.operands.get(2)?.scalar()?),
        })
    }

    #[inline]
    pub fn aim(&self, wave: &Wave, size: usize, targets: &mut Targets) -> Outcome<()> {
        (targets.space, targets.lanes) = (self.space, wave.exec());
        let mut base = self.uniform.read(wave);
        if let Some(descriptor) = self.descriptor {
            base = self.enter_buffer(wave, descriptor, size, targets)?;
        }
        let base = base.wrapping_add_signed(self.offset);
        match self.varying {
            None => targets.addresses.fill(base),
            Some((register, is_wide)) => {
                let (low, high) =
                    (&wave.vectors[register], if is_wide { &wave.vectors[register + 1] } else { &Row::ZERO });
                for lane in 0..wave.lanes.min(64) & !31 {
                    targets.addresses[lane] = base.wrapping_add(join(low[lane], high[lane]));
                }
            }
        }
        Ok(())
    }

    /// Returns the address that the lanes' offsets are added to.
    fn enter_buffer(&self, wave: &Wave, descriptor: u8, size: usize, targets: &mut Targets) -> Outcome<u64> {
        let (head, length) = (wave.pair(descriptor), u64::from(wave.scalar(descriptor + 2)));
        let (start, scalar_offset) = (head & 0xffff_ffff_ffff, self.uniform.read(wave));
        if start >> 32 == SCRATCH_BUFFER_BASE >> 32 {
            // The lanes' stacks are interleaved there, so the scalar part counts the bytes of all.
            targets.space = Space::Private;
            return Ok(u64::from((start + scalar_offset) as u32) / wave.lanes as u64);
        }
        if head >> 48 != 0 {
            return Err(Fault::new(ProblemKind::UnsupportedInstruction, "a buffer with a stride is not simulated"));
        }
        for lane in lanes_of(targets.lanes) {
            let offset = self.varying.map_or(0, |(register, _)| wave.vectors[register][lane]);
            if u64::from(offset) + self.offset as u64 + size as u64 > length {
                targets.dropped |= 1 << lane;
            }
        }
        targets.lanes &= !targets.dropped;
        Ok(start + scalar_offset)
    }
}
