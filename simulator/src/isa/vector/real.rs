//! What half, single and double precision have in common.

use half::f16;

use super::lane::Lane;

pub trait Real: Lane + PartialOrd {
    const FRACTION_BITS: u32;
    const EXPONENT_BITS: u32;
    const BIAS: i32 = (1 << (Self::EXPONENT_BITS - 1)) - 1;
    const SIGN: u64 = 1 << (Self::FRACTION_BITS + Self::EXPONENT_BITS);
    const INFINITE: u64 = Self::SIGN - (1 << Self::FRACTION_BITS);
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);

    fn wide(self) -> f64;

    /// Rounds to nearest. A sum, product, quotient or root that went through `f64` still comes out right.
    fn narrow(value: f64) -> Self;

    fn fused(a: Self, b: Self, c: Self) -> Self;

    fn magnitude(self) -> u64 {
        self.bits() & !Self::SIGN
    }

    fn is_negative(self) -> bool {
        self.bits() & Self::SIGN != 0
    }

    fn is_not_a_number(self) -> bool {
        self.magnitude() > Self::INFINITE
    }

    fn is_signalling(self) -> bool {
        self.is_not_a_number() && self.bits() & Self::QUIET == 0
    }

    fn quieted(self) -> Self {
        Self::from_bits(self.bits() | Self::QUIET)
    }

    /// With its bias.
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    fn scaled(self, power: i32) -> Self {
        Self::narrow(libm::scalbn(self.wide(), power))
    }

    /// The NaN that an invalid operation gives.
    fn invalid() -> Self {
        Self::from_bits(Self::SIGN | Self::INFINITE | Self::QUIET)
    }
}

impl Real for f16 {
    const FRACTION_BITS: u32 = 10;
    const EXPONENT_BITS: u32 = 5;

    fn wide(self) -> f64 {
        self.to_f32().into()
    }

    fn narrow(value: f64) -> Self {
        Self::from_f32(round_to_odd(value))
    }

    /// Wherever `f64` cannot hold the exact result, that is far from halfway between two halves.
    fn fused(a: Self, b: Self, c: Self) -> Self {
        Self::narrow(a.wide() * b.wide() + c.wide())
    }
}

impl Real for f32 {
    const FRACTION_BITS: u32 = 23;
    const EXPONENT_BITS: u32 = 8;

    fn wide(self) -> f64 {
        self.into()
    }

    fn narrow(value: f64) -> Self {
        value as Self
    }

    fn fused(a: Self, b: Self, c: Self) -> Self {
        a.mul_add(b, c)
    }
}

impl Real for f64 {
    const FRACTION_BITS: u32 = 52;
    const EXPONENT_BITS: u32 = 11;

    fn wide(self) -> f64 {
        self
    }

    fn narrow(value: f64) -> Self {
        value
    }

    fn fused(a: Self, b: Self, c: Self) -> Self {
        a.mul_add(b, c)
    }
}

/// Keeps in the last bit whether anything was lost, so that a second rounding gives what one would have.
pub fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if f64::from(near) == value || value.is_nan() {
        return near;
    }
    f32::from_bits((near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1)
}

/// The smaller, or the one that is a number. In IEEE mode a signalling NaN wins.
pub fn minimum<T: Real>(a: T, b: T, is_ieee: bool) -> T {
    pick(a, b, is_ieee, a < b || (a == b && a.is_negative()))
}

pub fn maximum<T: Real>(a: T, b: T, is_ieee: bool) -> T {
    pick(a, b, is_ieee, a > b || (a == b && b.is_negative()))
}

fn pick<T: Real>(a: T, b: T, is_ieee: bool, prefers_first: bool) -> T {
    if is_ieee && a.is_signalling() {
        a.quieted()
    } else if is_ieee && b.is_signalling() {
        b.quieted()
    } else if prefers_first || (b.is_not_a_number() && !a.is_not_a_number()) {
        a
    } else {
        b
    }
}
