//! Arithmetic that rounds up, down or toward zero. It is rare, so it is done in software.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::isa::signed;
use crate::isa::syntax::Kind;
use crate::machine::mode::Rounding;

#[derive(Clone, Copy, Debug)]
pub enum Directed {
    Add,
    Subtract,
    SubtractReversed,
    Multiply,
    Fused,
    Scale,
    FromFloat,
    FromSigned,
    FromUnsigned,
}

impl Directed {
    /// `source` is the type of the first operand.
    pub fn apply(self, source: Kind, result: Kind, operands: [u64; 3], rounding: Rounding) -> u64 {
        let round = match rounding {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        };
        match result {
            Kind::Half => self.apply_as::<Half>(source, operands, round),
            Kind::Single => self.apply_as::<Single>(source, operands, round),
            _ => self.apply_as::<Double>(source, operands, round),
        }
    }

    fn apply_as<T: Float>(self, source: Kind, operands: [u64; 3], round: Round) -> u64
    where
        Quad: FloatConvert<T>,
    {
        let first = crate::isa::low_bits(operands[0], source.bits());
        let [a, b, c] = operands.map(|bits| T::from_bits(crate::isa::low_bits(bits, T::BITS as u32).into()));
        let value = match self {
            Self::Add => a.add_r(b, round).value,
            Self::Subtract => a.sub_r(b, round).value,
            Self::SubtractReversed => b.sub_r(a, round).value,
            Self::Multiply => a.mul_r(b, round).value,
            Self::Fused => a.mul_add_r(b, c, round).value,
            Self::Scale => a.scalbn_r(signed(operands[1], source.bits().min(32)) as i32, round),
            Self::FromSigned => T::from_i128_r(signed(first, source.bits()).into(), round).value,
            Self::FromUnsigned => T::from_u128_r(first.into(), round).value,
            Self::FromFloat => {
                let exact: Quad = match source {
                    Kind::Single => Single::from_bits(first.into()).convert(&mut false).value,
                    _ => Double::from_bits(first.into()).convert(&mut false).value,
                };
                exact.convert_r(round, &mut false).value
            }
        };
        value.to_bits() as u64
    }
}
