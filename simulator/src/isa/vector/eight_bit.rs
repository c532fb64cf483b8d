//! gfx942's 8-bit floats. They have no infinity and no negative zero, whose bits are the one NaN.

use super::lane::{Operation, binary, unary};
use crate::machine::wave::join;

const SIGN: u8 = 0x80;

#[derive(Clone, Copy)]
struct Format {
    fraction_bits: i32,
    bias: i32,
}

impl Format {
    fn decode(self, byte: u8) -> f32 {
        let (exponent, fraction) = (i32::from(byte & !SIGN) >> self.fraction_bits, byte % (1 << self.fraction_bits));
        let digits = f32::from(fraction | u8::from(exponent > 0) << self.fraction_bits);
        let magnitude = libm::scalbnf(digits, exponent.max(1) - self.bias - self.fraction_bits);
        match byte {
            SIGN => f32::NAN,
            0..SIGN => magnitude,
            _ => -magnitude,
        }
    }

    /// Rounds to nearest. What is too large becomes NaN.
    fn encode(self, value: f32) -> u16 {
        let exponent = ((value.abs().to_bits() >> 23) as i32 - 127 + self.bias).max(1);
        let digits = libm::scalbnf(value.abs(), self.fraction_bits + self.bias - exponent).round_ties_even() as u8;
        // The leading digit, or a carry out of it, adds to the exponent.
        let magnitude = ((exponent - 1) << self.fraction_bits) + i32::from(digits);
        u16::from(match magnitude {
            0 => 0,
            1..128 => magnitude as u8 | if value < 0.0 { SIGN } else { 0 },
            _ => SIGN,
        })
    }
}

pub fn operation(name: &str) -> Option<Operation> {
    let format =
        if name.contains("bf8") { Format { fraction_bits: 2, bias: 16 } } else { Format { fraction_bits: 3, bias: 8 } };
    Some(match name {
        "cvt_f32_fp8" | "cvt_f32_bf8" => unary(move |a: u32| format.decode(a as u8)),
        "cvt_pk_f32_fp8" | "cvt_pk_f32_bf8" => {
            unary(move |a: u32| join(format.decode(a as u8).to_bits(), format.decode((a >> 8) as u8).to_bits()))
        }
        "cvt_pk_fp8_f32" | "cvt_pk_bf8_f32" => binary(move |a: f32, b: f32| format.encode(a) | format.encode(b) << 8),
        _ => return None,
    })
}
