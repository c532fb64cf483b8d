//! Conversions. Those to integers saturate and take NaN for zero, as Rust's casts do.

use half::f16;

use super::lane::{Lane, Operation, binary, ternary, unary};
use super::real::Real;
use super::rounding::Directed;

pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "cvt_f16_f32" => unary(f16::from_f32).rounding(Directed::FromFloat),
        "cvt_f32_f64" => unary(|a: f64| a as f32).rounding(Directed::FromFloat),
        "cvt_f32_f16" => unary(f16::to_f32),
        "cvt_f64_f32" => unary(f32::wide),
        "cvt_f16_i16" => unary(|a: i16| f16::from_f32(a.into())).rounding(Directed::FromSigned),
        "cvt_f16_u16" => unary(|a: u16| f16::from_f32(a.into())).rounding(Directed::FromUnsigned),
        "cvt_f32_i32" => unary(|a: i32| a as f32).rounding(Directed::FromSigned),
        "cvt_f32_u32" => unary(|a: u32| a as f32).rounding(Directed::FromUnsigned),
        "cvt_f64_i32" => unary(|a: i32| f64::from(a)),
        "cvt_f64_u32" => unary(|a: u32| f64::from(a)),
        "cvt_i16_f16" => unary(|a: f16| a.to_f32() as i16),
        "cvt_u16_f16" => unary(|a: f16| a.to_f32() as u16),
        "cvt_i32_f32" => unary(|a: f32| a as i32),
        "cvt_u32_f32" => unary(|a: f32| a as u32),
        "cvt_i32_f64" => unary(|a: f64| a as i32),
        "cvt_u32_f64" => unary(|a: f64| a as u32),
        "cvt_i32_i16" => unary(|a: i16| i32::from(a)),
        "cvt_u32_u16" => unary(|a: u16| u32::from(a)),
        "cvt_flr_i32_f32" | "cvt_floor_i32_f32" => unary(|a: f32| a.floor() as i32),
        "cvt_rpi_i32_f32" | "cvt_nearest_i32_f32" => unary(|a: f32| (a.wide() + 0.5).floor() as i32),
        "cvt_off_f32_i4" => unary(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        "cvt_f32_ubyte0" | "cvt_f32_ubyte1" | "cvt_f32_ubyte2" | "cvt_f32_ubyte3" => {
            let shift = 8 * (name.as_bytes()[name.len() - 1] - b'0');
            unary(move |a: u32| f32::from((a >> shift) as u8))
        }
        _ => return packing(name),
    })
}

fn pack<T: Lane>(low: T, high: T) -> u32 {
    (low.bits() | high.bits() << 16) as u32
}

fn packing(name: &str) -> Option<Operation> {
    let signed_norm = |a: f32| (a.wide().clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16;
    let unsigned_norm = |a: f32| (a.wide() * 65535.0).round_ties_even() as u16;
    let short = |a: i32| a.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    Some(match name {
        "pack_b32_f16" => binary(pack::<f16>),
        "cvt_pkrtz_f16_f32" | "cvt_pk_rtz_f16_f32" => binary(|a, b| pack(half_toward_zero(a), half_toward_zero(b))),
        "cvt_pknorm_i16_f32" | "cvt_pk_norm_i16_f32" => binary(move |a, b| pack(signed_norm(a), signed_norm(b))),
        "cvt_pknorm_u16_f32" | "cvt_pk_norm_u16_f32" => binary(move |a, b| pack(unsigned_norm(a), unsigned_norm(b))),
        "cvt_pk_i16_f32" => binary(|a: f32, b: f32| pack(a as i16, b as i16)),
        "cvt_pk_u16_f32" => binary(|a: f32, b: f32| pack(a as u16, b as u16)),
        "cvt_pk_i16_i32" => binary(move |a, b| pack(short(a), short(b))),
        "cvt_pk_u16_u32" => binary(|a: u32, b: u32| pack(a.min(0xffff), b.min(0xffff))),
        "sat_pk_u8_i16" => unary(|a: i32| ((a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8) as u16),
        "cvt_pk_u8_f32" => ternary(|a: f32, byte: u32, old: u32| {
            let shift = 8 * (byte & 3);
            (old & !(255 << shift)) | u32::from(a.round_ties_even() as u8) << shift
        }),
        _ => return None,
    })
}

fn half_toward_zero(value: f32) -> f16 {
    let near = f16::from_f32(value);
    f16::from_bits(near.to_bits() - u16::from(near.to_f32().abs() > value.abs()))
}
