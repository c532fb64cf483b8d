//! PTX's types, and exact arithmetic for its floating-point ones.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round};

/// For a pair, it describes each element.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub width: u32,
    pub is_signed: bool,
    pub is_pair: bool,
    /// The bits of the exponent, which are none for an integer.
    exponent: u32,
    /// The bits below tf32's fraction.
    padding: u32,
}

pub fn mask(width: u32) -> u64 {
    ((1_u128 << width.min(64)) - 1) as u64
}

pub fn exact(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

impl Type {
    pub fn of(name: &str) -> Self {
        let element = name.trim_end_matches("x2");
        let (width, exponent) = match element {
            "pred" | "carry" => (1, 0),
            "f16" => (16, 5),
            "bf16" => (16, 8),
            "f32" | "tf32" => (32, 8),
            "f64" => (64, 11),
            "e4m3" => (8, 4),
            "e5m2" => (8, 5),
            "e2m1" => (4, 2),
            _ => (element[1..].parse().unwrap(), 0),
        };
        let padding = if element == "tf32" { 13 } else { 0 };
        Self { width, is_signed: name.starts_with('s'), is_pair: element != name, exponent, padding }
    }

    pub fn is_real(self) -> bool {
        self.exponent > 0
    }

    pub fn whole_width(self) -> u32 {
        self.width << u32::from(self.is_pair)
    }

    pub fn sign(self) -> u64 {
        1 << (self.width - 1)
    }

    pub fn integer(self, bits: u64) -> i128 {
        let bits = bits & mask(self.width);
        i128::from(bits) - if self.is_signed && bits & self.sign() != 0 { 1 << self.width } else { 0 }
    }

    pub fn clamp(self, value: i128) -> i128 {
        let lowest = if self.is_signed { -i128::from(self.sign()) } else { 0 };
        value.clamp(lowest, lowest + i128::from(mask(self.width)))
    }

    pub fn fraction(self) -> u32 {
        self.width - self.padding - 1 - self.exponent
    }

    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent - 1))
    }

    /// The code of the largest number, without padding.
    fn largest(self) -> u64 {
        let reserved = match self.exponent {
            2 => 0,
            4 => 1,
            _ => 1 << self.fraction(),
        };
        mask(self.exponent + self.fraction()) - reserved
    }

    pub fn number(self, bits: u64) -> f64 {
        let code = (bits & (self.sign() - 1)) >> self.padding;
        let magnitude = if code > self.largest() {
            if code == self.largest() + 1 && self.exponent >= 5 { f64::INFINITY } else { f64::NAN }
        } else if self.width == 64 {
            f64::from_bits(code)
        } else {
            let binade = (code >> self.fraction()).saturating_sub(1);
            let units = code - (binade << self.fraction());
            units as f64 * 2_f64.powi(binade as i32 + self.least_exponent() - self.fraction() as i32)
        };
        if bits & self.sign() != 0 { -magnitude } else { magnitude }
    }

    pub fn flush(self, bits: u64) -> u64 {
        if (bits & (self.sign() - 1)) >> (self.fraction() + self.padding) == 0 { bits & self.sign() } else { bits }
    }

    pub fn round(self, value: Quad, round: Round, saturates: bool) -> u64 {
        if value.is_nan() {
            return self.sign() - 1;
        }
        let code = if value.is_finite_non_zero() {
            let binade = value.ilogb().max(self.least_exponent());
            let units = value.scalbn(self.fraction() as i32 - binade).round_to_integral(round).value.abs();
            (((binade - self.least_exponent()) as u128) << self.fraction()) + units.to_u128(128).value
        } else if value.is_zero() {
            0
        } else {
            u128::MAX
        };
        let inward = if value.is_negative() { Round::TowardPositive } else { Round::TowardNegative };
        let stays_finite = saturates || (value.is_finite() && [Round::TowardZero, inward].contains(&round));
        let code = code.min((self.largest() + u64::from(!stays_finite)).into()) as u64;
        code << self.padding | if value.is_negative() { self.sign() } else { 0 }
    }

    pub fn nearest(self, value: f64) -> u64 {
        self.round(exact(value), Round::NearestTiesToEven, self.exponent < 5)
    }
}
