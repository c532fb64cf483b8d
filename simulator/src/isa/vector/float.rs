//! Floating-point arithmetic. The hardware's approximations are given correctly rounded.

use std::f64::consts::TAU;

use half::f16;

use super::division;
use super::lane::{Implicit, Operation, binary, quaternary, ternary, unary};
use super::real::{Real, maximum, minimum};
use super::rounding::Directed;

pub fn operation(name: &str) -> Option<Operation> {
    match name {
        "ldexp_f16" => Some(binary(|a: f16, power: i16| a.scaled(power.into())).rounding(Directed::Scale)),
        "ldexp_f32" => Some(binary(f32::scaled).rounding(Directed::Scale)),
        "ldexp_f64" => Some(binary(f64::scaled).rounding(Directed::Scale)),
        "frexp_exp_i16_f16" => Some(unary(|a: f16| split(a).1 as i16)),
        "frexp_exp_i32_f32" => Some(unary(|a: f32| split(a).1)),
        "frexp_exp_i32_f64" => Some(unary(|a: f64| split(a).1)),
        "trig_preop_f64" => Some(binary(segment_of_two_over_pi)),
        "mul_legacy_f32" | "mul_dx9_zero_f32" => {
            Some(binary(|a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }).only_to_nearest())
        }
        _ => match name.rsplit_once('_')? {
            (stem, "f16") => of_type::<f16>(stem.trim_end_matches("_legacy")),
            (stem, "f32") => of_type::<f32>(stem),
            (stem, "f64") => of_type::<f64>(stem),
            _ => None,
        },
    }
}

fn of_type<T: Real>(stem: &str) -> Option<Operation> {
    let unfused = || {
        let multiply_add = |a: T, b: T, c: T| {
            let product = T::narrow(a.wide() * b.wide());
            let product = if product.exponent() == 0 { product.wide() * 0.0 } else { product.wide() };
            T::narrow(product + c.wide())
        };
        ternary(multiply_add).flushing(true).only_to_nearest()
    };
    Some(match stem {
        "add" => binary(|a: T, b: T| T::narrow(a.wide() + b.wide())).rounding(Directed::Add),
        "sub" => binary(|a: T, b: T| T::narrow(a.wide() - b.wide())).rounding(Directed::Subtract),
        "subrev" => binary(|a: T, b: T| T::narrow(b.wide() - a.wide())).rounding(Directed::SubtractReversed),
        "mul" => binary(|a: T, b: T| T::narrow(a.wide() * b.wide())).rounding(Directed::Multiply),
        "fma" | "fmaak" | "fmamk" => ternary(T::fused).rounding(Directed::Fused),
        "fmac" => ternary(T::fused).rounding(Directed::Fused).with(Implicit::Destination),
        "mad" | "madak" | "madmk" => unfused(),
        "mac" => unfused().with(Implicit::Destination),
        "div_scale" => ternary(division::scale::<T>),
        "div_fmas" => quaternary(division::fused_and_scaled::<T>).only_to_nearest(),
        "div_fixup" => ternary(division::fix_up::<T>).only_to_nearest(),
        "frexp_mant" => unary(|a: T| split(a).0),
        "fract" => unary(|a: T| {
            let below_one = T::from_bits(T::narrow(1.0).bits() - 1);
            let fraction = T::narrow(a.wide() - a.wide().floor());
            if fraction > below_one { below_one } else { fraction }
        }),
        _ => return selection::<T>(stem).or_else(|| function::<T>(stem)),
    })
}

fn selection<T: Real>(stem: &str) -> Option<Operation> {
    let of_three = |pick: fn(T, T, T, bool) -> T| quaternary(pick);
    let operation = match stem {
        "min" => ternary(minimum::<T>),
        "max" => ternary(maximum::<T>),
        "min3" => of_three(|a, b, c, ieee| minimum(minimum(a, b, ieee), c, ieee)),
        "max3" => of_three(|a, b, c, ieee| maximum(maximum(a, b, ieee), c, ieee)),
        "minmax" => of_three(|a, b, c, ieee| maximum(minimum(a, b, ieee), c, ieee)),
        "maxmin" => of_three(|a, b, c, ieee| minimum(maximum(a, b, ieee), c, ieee)),
        "med3" => of_three(|a, b, c, ieee| {
            if [a, b, c].into_iter().any(T::is_not_a_number) {
                return minimum(minimum(a, b, ieee), c, ieee);
            }
            maximum(minimum(a, b, ieee), minimum(maximum(a, b, ieee), c, ieee), ieee)
        }),
        _ => return None,
    };
    Some(operation.with(Implicit::IeeeMode))
}

fn function<T: Real>(stem: &str) -> Option<Operation> {
    let (function, is_approximate): (fn(f64) -> f64, _) = match stem {
        "trunc" => (f64::trunc, false),
        "ceil" => (f64::ceil, false),
        "floor" => (f64::floor, false),
        "rndne" => (f64::round_ties_even, false),
        "sin" => (|turns| sine(turns, false), false),
        "cos" => (|turns| sine(turns, true), false),
        "rcp" | "rcp_iflag" => (f64::recip, true),
        "rsq" => (|a| a.sqrt().recip(), true),
        "sqrt" => (f64::sqrt, true),
        "exp" => (f64::exp2, true),
        "log" => (f64::log2, true),
        _ => return None,
    };
    // In single precision, the approximations have no denormals.
    Some(unary(move |a: T| T::narrow(function(a.wide()))).flushing(is_approximate && T::FRACTION_BITS == 23))
}

/// The sine or cosine of an angle in turns, exact at each quarter.
fn sine(turns: f64, is_cosine: bool) -> f64 {
    if turns == 0.0 && !is_cosine {
        return turns;
    }
    let quarters = (turns * 4.0).round();
    let rest = (turns - quarters / 4.0) * TAU;
    match (quarters.rem_euclid(4.0) as u8 + u8::from(is_cosine)) % 4 {
        0 => rest.sin(),
        1 => rest.cos(),
        2 => 0.0 - rest.sin(),
        _ => -rest.cos(),
    }
}

fn split<T: Real>(value: T) -> (T, i32) {
    let (fraction, power) = if value.wide().is_finite() { libm::frexp(value.wide()) } else { (value.wide(), 0) };
    (T::narrow(fraction), power)
}

/// The first 1,216 bits after the point. The hardware has 1,201.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];

/// 53 bits of 2/π, from those that matter when `angle` is reduced.
fn segment_of_two_over_pi(angle: f64, segment: u32) -> f64 {
    let shift = (segment & 31) as i32 * 53 + (angle.exponent() - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = (word(shift / 64) << 64 | word(shift / 64 + 1)) << (shift % 64);
    let boost = if angle.exponent() >= 1968 { 128 } else { 0 };
    ((window >> (128 - 53)) as f64).scaled(boost - 53 - shift)
}
