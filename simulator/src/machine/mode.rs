//! The MODE register, which governs floating point.

#[derive(Clone, Copy, Debug)]
pub struct Mode(pub u32);

/// Which of the register's two sets of controls applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single = 0,
    HalfOrDouble = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Mode {
    const DX10_CLAMP: u32 = 1 << 8;
    const IEEE: u32 = 1 << 9;
    const HALF_OVERFLOW: u32 = 1 << 23;

    /// The mode that a kernel starts in, from its descriptor's `COMPUTE_PGM_RSRC1`.
    pub fn at_start(resources: u32) -> Self {
        let flag = |bit: u32, flag: u32| if resources >> bit & 1 == 1 { flag } else { 0 };
        Self(
            (resources >> 12 & 0xff)
                | flag(21, Self::DX10_CLAMP)
                | flag(23, Self::IEEE)
                | flag(26, Self::HALF_OVERFLOW),
        )
    }

    /// Whether it rounds to nearest, keeps denormals and lets halves overflow, as the host does.
    pub fn is_like_the_hosts(self) -> bool {
        self.0 & (Self::HALF_OVERFLOW | 0xff) == 0xf0
    }

    pub fn rounding(self, precision: Precision) -> Rounding {
        [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero]
            [(self.0 >> precision as u32 & 3) as usize]
    }

    pub fn flushes_inputs(self, precision: Precision) -> bool {
        self.0 >> (4 + precision as u32) & 1 == 0
    }

    pub fn flushes_results(self, precision: Precision) -> bool {
        self.0 >> (5 + precision as u32) & 1 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & Self::DX10_CLAMP != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & Self::IEEE != 0
    }

    /// Whether an overflow in half precision gives the largest finite value.
    pub fn saturates_halves(self) -> bool {
        self.0 & Self::HALF_OVERFLOW != 0
    }
}
