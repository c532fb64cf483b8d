//! Comparisons, and the test of a float's class.

use half::f16;

use super::lane::{Flagged, Lane, Operation, binary};
use super::real::Real;

/// The outcomes for which a comparison holds.
#[derive(Clone, Copy)]
pub struct Predicate {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    unordered: bool,
}

impl Predicate {
    pub fn named(name: &str) -> Option<Self> {
        // In the order of their encoding, whose bits are the four outcomes.
        const NAMES: [&str; 16] =
            ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
        let name = match name {
            "ne" => "lg",
            "t" => "tru",
            _ => name,
        };
        let code = NAMES.iter().position(|&known| known == name)?;
        Some(Self { less: code & 1 != 0, equal: code & 2 != 0, greater: code & 4 != 0, unordered: code & 8 != 0 })
    }

    fn on<T: Lane + PartialOrd>(self) -> Operation {
        binary(move |a: T, b: T| {
            let (less, equal, greater) = (a < b, a == b, a > b);
            let ordered = (less & self.less) | (equal & self.equal) | (greater & self.greater);
            Flagged((), ordered | (!(less | equal | greater) & self.unordered))
        })
    }
}

pub fn operation(name: &str) -> Option<Operation> {
    let rest = name.strip_prefix("cmp_").or_else(|| name.strip_prefix("cmpx_"))?;
    Some(match rest.split_once('_')? {
        ("class", "f16") => binary(|a: f16, classes: u32| is_among(a, classes)).keeping_denormals(),
        ("class", "f32") => binary(|a: f32, classes: u32| is_among(a, classes)).keeping_denormals(),
        ("class", "f64") => binary(|a: f64, classes: u32| is_among(a, classes)).keeping_denormals(),
        (relation, type_name) => {
            let predicate = Predicate::named(relation)?;
            match type_name {
                "f16" => predicate.on::<f16>(),
                "f32" => predicate.on::<f32>(),
                "f64" => predicate.on::<f64>(),
                "i16" => predicate.on::<i16>(),
                "u16" => predicate.on::<u16>(),
                "i32" => predicate.on::<i32>(),
                "u32" => predicate.on::<u32>(),
                "i64" => predicate.on::<i64>(),
                "u64" => predicate.on::<u64>(),
                _ => return None,
            }
        }
    })
}

/// The bits are the two kinds of NaN, then the classes from negative infinity to positive.
fn is_among<T: Real>(value: T, classes: u32) -> Flagged<()> {
    let from_zero = u32::from(value.magnitude() != 0)
        + u32::from(value.exponent() != 0)
        + u32::from(value.magnitude() == T::INFINITE);
    let class = if value.is_not_a_number() {
        u32::from(!value.is_signalling())
    } else if value.is_negative() {
        5 - from_zero
    } else {
        6 + from_zero
    };
    Flagged((), classes >> class & 1 == 1)
}
