//! Reading a vector instruction's sources and writing its result, with all that modifiers and the mode do to them.

use half::f16;

use super::lane::Lane;
use super::real::Real;
use crate::isa::syntax::{Kind, Operand, Place, Uniform};
use crate::machine::Results;
use crate::machine::mode::{Mode, Precision};
use crate::machine::wave::{Row, Wave, join};

/// A part of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    shift: u32,
    bits: u32,
}

impl Field {
    pub const WHOLE: Self = Self { shift: 0, bits: 32 };

    pub fn half(is_high: bool) -> Self {
        Self { shift: 16 * u32::from(is_high), bits: 16 }
    }

    pub fn byte(index: u32) -> Self {
        Self { shift: 8 * (index & 3), bits: 8 }
    }

    /// As SDWA's modifiers name it.
    pub fn named(name: &str) -> Option<Self> {
        match name.split_once('_') {
            None if name == "DWORD" => Some(Self::WHOLE),
            Some(("WORD", index)) => Some(Self::half(index == "1")),
            Some(("BYTE", index)) => Some(Self::byte(index.parse().ok()?)),
            _ => None,
        }
    }

    fn mask(self) -> u32 {
        (u32::MAX >> (32 - self.bits)) << self.shift
    }

    fn extract(self, word: u32, is_signed: bool) -> u32 {
        let top = word << (32 - self.shift - self.bits);
        if is_signed { (top as i32 >> (32 - self.bits)) as u32 } else { top >> (32 - self.bits) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Vector(usize),
    Uniform(Uniform),
    /// A scalar register or constant with a bit for each lane.
    Mask(Uniform),
    LaneIndex,
    IeeeMode,
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub origin: Origin,
    pub kind: Kind,
    pub field: Field,
    pub is_sign_extended: bool,
    pub is_absolute: bool,
    pub is_negated: bool,
    /// It is stored as a half, and used as a single.
    pub is_widened: bool,
}

pub fn precision(kind: Kind) -> Option<Precision> {
    match kind {
        Kind::Single => Some(Precision::Single),
        Kind::Half | Kind::Double => Some(Precision::HalfOrDouble),
        _ => None,
    }
}

impl Source {
    pub fn plain(origin: Origin, kind: Kind) -> Self {
        let field = Field::WHOLE;
        Self { origin, kind, field, is_sign_extended: false, is_absolute: false, is_negated: false, is_widened: false }
    }

    pub fn of(operand: &Operand, kind: Kind) -> Option<Self> {
        let origin = match operand.place {
            Place::Vector(_) if kind.bits() == 64 && operand.count < 2 => return None,
            Place::Vector(register) => Origin::Vector(register),
            Place::Scalar(register) if kind == Kind::Bit => Origin::Mask(Uniform::Pair(register)),
            _ if kind == Kind::Bit => Origin::Mask(operand.uniform(kind)?),
            _ => Origin::Uniform(operand.uniform(kind)?),
        };
        let Operand { is_sign_extended, is_absolute, is_negated, .. } = *operand;
        let field = operand.is_high_half.map_or(Field::WHOLE, Field::half);
        Some(Self { origin, kind, field, is_sign_extended, is_absolute, is_negated, is_widened: false })
    }

    pub fn is_modified(&self) -> bool {
        self.field != Field::WHOLE || self.is_absolute || self.is_negated || self.is_widened
    }

    /// Copies the values as they are stored.
    #[inline]
    pub fn load(&self, wave: &Wave, [low, high]: &mut [Row; 2]) {
        let is_wide = self.kind.bits() == 64;
        match self.origin {
            Origin::Vector(register) => {
                *low = wave.vectors[register];
                if is_wide {
                    *high = wave.vectors[register + 1];
                }
            }
            Origin::Uniform(uniform) => {
                let value = uniform.read(wave);
                *low = Row::all(value as u32);
                if is_wide {
                    *high = Row::all((value >> 32) as u32);
                }
            }
            Origin::Mask(uniform) => {
                let mask = uniform.read(wave);
                let halves = low.as_chunks_mut::<32>().0.iter_mut().take(wave.lanes / 32);
                for (half, bits) in halves.zip([mask as u32, (mask >> 32) as u32]) {
                    *half = std::array::from_fn(|lane| bits >> lane & 1);
                }
            }
            Origin::LaneIndex => *low = Row::from_fn(|lane| lane as u32),
            Origin::IeeeMode => *low = Row::all(wave.mode.is_ieee().into()),
        }
    }

    pub fn modify(&self, [low, high]: &mut [Row; 2]) {
        if self.field != Field::WHOLE {
            low.iter_mut().for_each(|word| *word = self.field.extract(*word, self.is_sign_extended));
        }
        if self.is_widened {
            low.iter_mut().for_each(|word| *word = f16::from_bits(*word as u16).to_f32().to_bits());
        }
        if self.is_absolute || self.is_negated {
            let sign = 1 << ((self.kind.bits() - 1) % 32);
            let (cleared, flipped) = (sign * u32::from(self.is_absolute), sign * u32::from(self.is_negated));
            let top = if self.kind.bits() == 64 { high } else { low };
            top.iter_mut().for_each(|word| *word = (*word & !cleared) ^ flipped);
        }
    }
}

/// Replaces denormals with zeros of the same sign.
pub fn flush(kind: Kind, low: &mut Row, high: &mut Row) {
    fn flushed<T: Real>(value: T) -> T {
        if value.exponent() == 0 { T::from_bits(value.bits() & T::SIGN) } else { value }
    }
    match kind {
        Kind::Half => change(low, high, flushed::<f16>),
        Kind::Single => change(low, high, flushed::<f32>),
        Kind::Double => change(low, high, flushed::<f64>),
        _ => {}
    }
}

fn change<T: Lane>(low: &mut Row, high: &mut Row, function: impl Fn(T) -> T) {
    for (low, high) in low.iter_mut().zip(high.iter_mut()) {
        let bits = function(T::from_bits(join(*low, *high))).bits();
        (*low, *high) = (bits as u32, (bits >> 32) as u32);
    }
}

/// What is done to a float that is a result.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub factor: f64,
    /// To the range from 0 to 1.
    pub clamps: bool,
}

impl Finish {
    pub fn apply(self, kind: Kind, mode: Mode, results: &mut Results) {
        // The hardware ignores the factor where it could not be exact.
        let takes_factor = !mode.is_ieee() && precision(kind).is_some_and(|precision| mode.flushes_results(precision));
        let finish = Self { factor: if takes_factor { self.factor } else { 1.0 }, ..self };
        let Results { low, high, .. } = results;
        match kind {
            Kind::Half => change(low, high, |value: f16| finish.of(value, mode)),
            Kind::Single => change(low, high, |value: f32| finish.of(value, mode)),
            Kind::Double => change(low, high, |value: f64| finish.of(value, mode)),
            _ => {}
        }
    }

    fn of<T: Real>(self, value: T, mode: Mode) -> T {
        let value = value.wide() * self.factor;
        let is_zeroed = value <= 0.0 || (value.is_nan() && mode.clamps_nan_to_zero());
        T::narrow(match self.clamps {
            true if is_zeroed => 0.0,
            true if value > 1.0 => 1.0,
            _ => value,
        })
    }
}

/// What becomes of the bits beside the field that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Zero,
    Sign,
    Kept,
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub register: usize,
    pub is_wide: bool,
    pub field: Field,
    pub rest: Rest,
}

impl Destination {
    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, results: &mut Results, lanes: u64) {
        if self.field != Field::WHOLE {
            let Field { shift, bits } = self.field;
            let kept = if self.rest == Rest::Kept { !self.field.mask() } else { 0 };
            for (new, old) in results.low.iter_mut().zip(wave.vectors[self.register].iter()) {
                *new = Field { shift: 0, bits }.extract(*new, self.rest == Rest::Sign) << shift | (old & kept);
            }
        }
        wave.write(self.register, &results.low, lanes);
        if self.is_wide {
            wave.write(self.register + 1, &results.high, lanes);
        }
    }
}
