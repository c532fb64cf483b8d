//! Integer arithmetic and operations on bits.

use super::lane::{Flagged, Implicit, Lane, Operation, binary, ternary, unary};
use crate::isa::{low_bits, signed};

/// An integer of 16 or 32 bits, whose sums and products are exact in an `i64`.
trait Narrow: Lane + Ord + Into<i64> {
    const RANGE: (i64, i64);

    fn wrapped(exact: i64) -> Self {
        Self::from_bits(exact as u64)
    }

    fn saturated(exact: i64) -> Self {
        Self::wrapped(exact.clamp(Self::RANGE.0, Self::RANGE.1))
    }
}

macro_rules! narrow {
    ($($type:ty)*) => {$(
        impl Narrow for $type {
            const RANGE: (i64, i64) = (<$type>::MIN as i64, <$type>::MAX as i64);
        }
    )*};
}
narrow!(u16 i16 u32 i32);

/// With `saturates`, only the operations that can.
pub fn operation(name: &str, saturates: bool) -> Option<Operation> {
    let (stem, type_name) = name.rsplit_once('_')?;
    let stem = stem.trim_end_matches("_nc").trim_end_matches("_legacy");
    let typed = match type_name {
        "u16" => of_type::<u16>(stem, saturates),
        "i16" => of_type::<i16>(stem, saturates),
        "u32" => of_type::<u32>(stem, saturates),
        "i32" => of_type::<i32>(stem, saturates),
        _ => None,
    };
    let plain = || multiplication(name).or_else(|| shift(name)).or_else(|| logic(name)).or_else(|| bytes(name));
    typed.or_else(|| with_carry(name, saturates)).or_else(|| if saturates { saturating(name) } else { plain() })
}

fn of_type<T: Narrow>(stem: &str, saturates: bool) -> Option<Operation> {
    Some(match (stem, saturates) {
        ("add", false) => binary(|a: T, b: T| T::wrapped(a.into() + b.into())),
        ("sub", false) => binary(|a: T, b: T| T::wrapped(a.into() - b.into())),
        ("subrev", false) => binary(|a: T, b: T| T::wrapped(b.into() - a.into())),
        ("mul_lo", false) => binary(|a: T, b: T| T::wrapped(a.into().wrapping_mul(b.into()))),
        ("mad", false) => {
            ternary(|a: T, b: T, c: T| T::wrapped(a.into().wrapping_mul(b.into()).wrapping_add(c.into())))
        }
        ("add", true) => binary(|a: T, b: T| T::saturated(a.into() + b.into())),
        ("sub", true) => binary(|a: T, b: T| T::saturated(a.into() - b.into())),
        ("subrev", true) => binary(|a: T, b: T| T::saturated(b.into() - a.into())),
        ("mad", true) => {
            ternary(|a: T, b: T, c: T| T::saturated(a.into().saturating_mul(b.into()).saturating_add(c.into())))
        }
        ("min", _) => binary(T::min),
        ("max", _) => binary(T::max),
        ("min3", _) => ternary(|a: T, b: T, c: T| a.min(b).min(c)),
        ("max3", _) => ternary(|a: T, b: T, c: T| a.max(b).max(c)),
        ("minmax", _) => ternary(|a: T, b: T, c: T| a.min(b).max(c)),
        ("maxmin", _) => ternary(|a: T, b: T, c: T| a.max(b).min(c)),
        ("med3", _) => ternary(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
        _ => return None,
    })
}

fn with_carry(name: &str, saturates: bool) -> Option<Operation> {
    let add = move |a: u32, b: u32, carry: bool| {
        let (sum, carry) = a.carrying_add(b, carry);
        Flagged(if saturates && carry { u32::MAX } else { sum }, carry)
    };
    let subtract = move |a: u32, b: u32, borrow: bool| {
        let (difference, borrow) = a.borrowing_sub(b, borrow);
        Flagged(if saturates && borrow { 0 } else { difference }, borrow)
    };
    Some(match name {
        "add_co_u32" => binary(move |a, b| add(a, b, false)),
        "sub_co_u32" => binary(move |a, b| subtract(a, b, false)),
        "subrev_co_u32" => binary(move |a, b| subtract(b, a, false)),
        "addc_co_u32" | "add_co_ci_u32" => ternary(add),
        "subb_co_u32" | "sub_co_ci_u32" => ternary(subtract),
        "subbrev_co_u32" | "subrev_co_ci_u32" => ternary(move |a, b, borrow| subtract(b, a, borrow)),
        _ => return None,
    })
}

fn signed_product_24(a: u32, b: u32) -> i64 {
    signed(a.into(), 24) * signed(b.into(), 24)
}

fn unsigned_product_24(a: u32, b: u32) -> i64 {
    i64::from(a & 0xff_ffff) * i64::from(b & 0xff_ffff)
}

fn saturating(name: &str) -> Option<Operation> {
    Some(match name {
        "mul_i32_i24" => binary(|a, b| i32::saturated(signed_product_24(a, b))),
        "mul_u32_u24" => binary(|a, b| u32::saturated(unsigned_product_24(a, b))),
        "mad_i32_i24" => ternary(|a, b, c: i32| i32::saturated(signed_product_24(a, b) + i64::from(c))),
        "mad_u32_u24" => ternary(|a, b, c: u32| u32::saturated(unsigned_product_24(a, b) + i64::from(c))),
        _ => return None,
    })
}

fn multiplication(name: &str) -> Option<Operation> {
    Some(match name {
        "mul_i32_i24" => binary(|a, b| signed_product_24(a, b) as i32),
        "mul_u32_u24" => binary(|a, b| unsigned_product_24(a, b) as u32),
        "mul_hi_i32_i24" => binary(|a, b| (signed_product_24(a, b) >> 32) as i32),
        "mul_hi_u32_u24" => binary(|a, b| (unsigned_product_24(a, b) >> 32) as u32),
        "mad_i32_i24" => ternary(|a, b, c: i32| c.wrapping_add(signed_product_24(a, b) as i32)),
        "mad_u32_u24" => ternary(|a, b, c: u32| c.wrapping_add(unsigned_product_24(a, b) as u32)),
        "mad_i32_i16" => ternary(|a: i16, b: i16, c: i32| c.wrapping_add(i32::from(a) * i32::from(b))),
        "mad_u32_u16" => ternary(|a: u16, b: u16, c: u32| c.wrapping_add(u32::from(a) * u32::from(b))),
        "mul_hi_u32" => binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mad_u64_u32" => ternary(|a: u32, b: u32, c: u64| {
            let (sum, carry) = c.overflowing_add(u64::from(a) * u64::from(b));
            Flagged(sum, carry)
        }),
        // The flag is the 65th bit of the sum.
        "mad_i64_i32" => ternary(|a: i32, b: i32, c: i64| {
            let (sum, overflows) = c.overflowing_add(i64::from(a) * i64::from(b));
            Flagged(sum, (sum < 0) != overflows)
        }),
        "add3_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => ternary(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        _ => return None,
    })
}

fn shift(name: &str) -> Option<Operation> {
    let funnel = |high: u32, low: u32, by: u32| ((u64::from(high) << 32 | u64::from(low)) >> by) as u32;
    Some(match name {
        "lshlrev_b16" => binary(|by: u16, a: u16| a.wrapping_shl(by.into())),
        "lshrrev_b16" => binary(|by: u16, a: u16| a.wrapping_shr(by.into())),
        "ashrrev_i16" => binary(|by: u16, a: i16| a.wrapping_shr(by.into())),
        "lshlrev_b32" => binary(|by: u32, a: u32| a.wrapping_shl(by)),
        "lshrrev_b32" => binary(|by: u32, a: u32| a.wrapping_shr(by)),
        "ashrrev_i32" => binary(|by: u32, a: i32| a.wrapping_shr(by)),
        "lshlrev_b64" => binary(|by: u32, a: u64| a.wrapping_shl(by)),
        "lshrrev_b64" => binary(|by: u32, a: u64| a.wrapping_shr(by)),
        "ashrrev_i64" => binary(|by: u32, a: i64| a.wrapping_shr(by)),
        "lshl_add_u32" => ternary(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        "lshl_add_u64" => ternary(|a: u64, by: u32, c: u64| (a << (by & 7)).wrapping_add(c)),
        "add_lshl_u32" => ternary(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        "lshl_or_b32" => ternary(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),
        "alignbit_b32" => ternary(move |high, low, by: u32| funnel(high, low, by & 31)),
        "alignbyte_b32" => ternary(move |high, low, by: u32| funnel(high, low, 8 * (by & 3))),
        "bfe_u32" => ternary(|a: u32, at: u32, width: u32| a.wrapping_shr(at) & ((1 << (width & 31)) - 1)),
        "bfe_i32" => ternary(|a: i32, at: u32, width: u32| signed(a.wrapping_shr(at) as u64, width & 31) as i32),
        "bfm_b32" => binary(|width: u32, at: u32| ((1_u32 << (width & 31)) - 1).wrapping_shl(at)),
        _ => return None,
    })
}

fn logic(name: &str) -> Option<Operation> {
    let position = |digits: u32, count: u32| if digits == 0 { u32::MAX } else { count };
    let count_below = |mask: u32, sum: u32, bits: u32| sum.wrapping_add(low_bits(mask.into(), bits).count_ones());
    Some(match name {
        "mov_b16" => unary(|a: u16| a),
        "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" | "accvgpr_mov_b32" => unary(|a: u32| a),
        "mov_b64" => unary(|a: u64| a),
        "cndmask_b16" => ternary(|a: u16, b: u16, takes_second: bool| if takes_second { b } else { a }),
        "cndmask_b32" => ternary(|a: u32, b: u32, takes_second: bool| if takes_second { b } else { a }),
        "not_b16" => unary(|a: u16| !a),
        "and_b16" => binary(|a: u16, b: u16| a & b),
        "or_b16" => binary(|a: u16, b: u16| a | b),
        "xor_b16" => binary(|a: u16, b: u16| a ^ b),
        "not_b32" => unary(|a: u32| !a),
        "and_b32" => binary(|a: u32, b: u32| a & b),
        "or_b32" => binary(|a: u32, b: u32| a | b),
        "xor_b32" => binary(|a: u32, b: u32| a ^ b),
        "xnor_b32" => binary(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => ternary(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => ternary(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or_b32" => ternary(|a: u32, b: u32, c: u32| (a & b) | c),
        "bfi_b32" => ternary(|mask: u32, a: u32, b: u32| (mask & a) | (!mask & b)),
        "bfrev_b32" => unary(u32::reverse_bits),
        "bcnt_u32_b32" => binary(|a: u32, sum: u32| sum.wrapping_add(a.count_ones())),
        "ffbh_u32" | "clz_i32_u32" => unary(move |a: u32| position(a, a.leading_zeros())),
        "ffbl_b32" | "ctz_i32_b32" => unary(move |a: u32| position(a, a.trailing_zeros())),
        "ffbh_i32" | "cls_i32" => unary(move |a: i32| {
            let digits = (a ^ (a >> 31)) as u32;
            position(digits, digits.leading_zeros())
        }),
        "mbcnt_lo_u32_b32" => ternary(count_below).with(Implicit::LaneIndex),
        "mbcnt_hi_u32_b32" => ternary(move |mask, sum, lane: u32| count_below(mask, sum, lane.saturating_sub(32)))
            .with(Implicit::LaneIndex),
        _ => return None,
    })
}

fn bytes(name: &str) -> Option<Operation> {
    fn distance(a: u32, b: u32, skips_zeros: bool) -> u32 {
        let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        pairs.filter(|&(_, b)| b != 0 || !skips_zeros).map(|(a, b)| u32::from(a.abs_diff(b))).sum()
    }
    let of_words = |function: fn(u32, u32, u32) -> u32| ternary(function);
    Some(match name {
        "perm_b32" => ternary(permute_bytes),
        "sad_u8" => of_words(|a, b, sum| sum.wrapping_add(distance(a, b, false))),
        "sad_hi_u8" => of_words(|a, b, sum| sum.wrapping_add(distance(a, b, false) << 16)),
        "msad_u8" => of_words(|a, b, sum| sum.wrapping_add(distance(a, b, true))),
        "sad_u16" => {
            of_words(|a, b, sum| sum.wrapping_add((a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16)))
        }
        "sad_u32" => of_words(|a, b, sum| sum.wrapping_add(a.abs_diff(b))),
        "lerp_u8" => of_words(|a, b, round| {
            let mean = |at: u32| (((a >> at & 255) + (b >> at & 255) + (round >> at & 1)) >> 1) << at;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        _ => return None,
    })
}

fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let pool = u64::from(high) << 32 | u64::from(low);
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (pool >> (8 * selector)) as u8,
        // The sign of one of the four halves.
        8..12 => (pool >> (16 * (selector - 8) + 15) & 1) as u8 * 0xff,
        12 => 0,
        _ => 0xff,
    }))
}
