//! Dot products of the small numbers that are packed in a word.

use half::f16;

use super::lane::{Implicit, Operation, ternary};
use super::real::Real;
use crate::isa::syntax::Statement;
use crate::isa::{low_bits, signed};

pub fn operation(name: &str, statement: &Statement<'_>) -> Option<Operation> {
    let (shape, types) = name.strip_prefix("dot")?.split_once('_')?;
    let is_marked = |modifier: &str, index: usize| statement.bit(modifier, index) == Some(true);
    if statement.has("op_sel") || statement.has("op_sel_hi") {
        return None;
    }
    let operation = if types == "f32_f16" {
        let signs =
            [0, 1].map(|at| u32::from(is_marked("neg_lo", at)) << 15 | u32::from(is_marked("neg_hi", at)) << 31);
        let sign = if is_marked("neg_lo", 2) { -1.0 } else { 1.0 };
        ternary(move |a: u32, b: u32, sum: f32| {
            let element = |word: u32, at: u32| f16::from_bits((word >> at) as u16).wide();
            let product = |at: u32| element(a ^ signs[0], at) * element(b ^ signs[1], at);
            (product(0) + product(16) + sign * sum.wide()) as f32
        })
    } else {
        let (sum_type, element_type) = types.split_once('_')?;
        let (signedness, bits) = element_type.split_at(element_type.find(|c: char| c.is_ascii_digit())?);
        // In the mixed forms, the modifier for negation marks a signed source.
        let are_signed = match (sum_type, signedness) {
            ("i32", "iu") => [is_marked("neg_lo", 0), is_marked("neg_lo", 1)],
            ("i32", "i") if !statement.has("neg_lo") => [true; 2],
            ("u32", "u") if !statement.has("neg_lo") => [false; 2],
            _ => return None,
        };
        let (is_sum_signed, saturates) = (sum_type == "i32", statement.has("clamp"));
        match bits {
            "4" => of_integers::<4>(are_signed, is_sum_signed, saturates),
            "8" => of_integers::<8>(are_signed, is_sum_signed, saturates),
            "16" => of_integers::<16>(are_signed, is_sum_signed, saturates),
            _ => return None,
        }
    };
    Some(if shape.ends_with('c') { operation.with(Implicit::Destination) } else { operation })
}

fn of_integers<const BITS: u32>(are_signed: [bool; 2], is_sum_signed: bool, saturates: bool) -> Operation {
    let number = |word: u32, bits: u32, is_signed: bool| {
        if is_signed { signed(word.into(), bits) } else { low_bits(word.into(), bits) as i64 }
    };
    let (least, most) = match (saturates, is_sum_signed) {
        (false, _) => (i64::MIN, i64::MAX),
        (true, true) => (i32::MIN.into(), i32::MAX.into()),
        (true, false) => (0, u32::MAX.into()),
    };
    ternary(move |a: u32, b: u32, sum: u32| {
        let mut total = number(sum, 32, is_sum_signed);
        for at in (0..32 / BITS).map(|index| index * BITS) {
            total += number(a >> at, BITS, are_signed[0]) * number(b >> at, BITS, are_signed[1]);
        }
        total.max(least).min(most) as u32
    })
}
