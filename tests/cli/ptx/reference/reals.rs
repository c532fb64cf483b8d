//! Floating-point arithmetic, conversions and comparisons.

use std::cmp::Ordering;

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round, Status, StatusAnd};

use super::super::numbers::exact;
use super::*;

fn rounding(instance: &Instance) -> Round {
    match instance.which(&["rz", "rzi", "rm", "rmi", "rp", "rpi", "rna"]).map(|word| word.trim_end_matches('i')) {
        Some("rz") => Round::TowardZero,
        Some("rm") => Round::TowardNegative,
        Some("rp") => Round::TowardPositive,
        Some(_) => Round::NearestTiesToAway,
        None => Round::NearestTiesToEven,
    }
}

/// An inexact result is made odd, so that rounding it again gives what rounding the exact one would.
fn once(round: Round, operation: impl Fn(Round) -> StatusAnd<Quad>) -> Quad {
    let truncated = operation(Round::TowardZero);
    if truncated.status.contains(Status::INEXACT) {
        Quad::from_bits(truncated.value.to_bits() | 1)
    } else {
        operation(round).value
    }
}

fn root(x: f64) -> Quad {
    let near = exact(x.sqrt());
    let side = (near * near).value.partial_cmp(&exact(x)).filter(|_| near.is_finite_non_zero());
    Quad::from_bits(near.to_bits().wrapping_add_signed(-(side.unwrap_or(Ordering::Equal) as i128)))
}

fn finish(instance: &Instance, kind: Type, value: Quad, flushes: bool) -> Wanted {
    let is_limited = instance.has("sat") || (instance.has("relu") && !value.is_nan());
    if is_limited && (value.is_nan() || value <= Quad::ZERO) {
        return Wanted::Between(kind, 0.0, 0.0);
    }
    let value = if instance.has("sat") { value.min(exact(1.0)) } else { value };
    let bits = kind.round(value, rounding(instance), instance.has("satfinite"));
    Wanted::Real(kind, if flushes { kind.flush(bits) } else { bits })
}

/// Within the error that the ISA allows.
fn estimate(instance: &Instance, kind: Type, x: f64, y: f64) -> Wanted {
    let (value, absolute) = match instance.name.as_str() {
        "div" if instance.has("approx") && y.abs() > 2_f64.powi(126) => (x * (0.0 / y), 0.0),
        "div" => (x / y, 0.0),
        "rcp" => (1.0 / x, 0.0),
        "sqrt" => (x.sqrt(), 0.0),
        "rsqrt" => (1.0 / x.sqrt(), 0.0),
        "sin" | "cos" if x.is_finite() && x.abs() > 300.0 => return Wanted::Unspecified,
        "sin" => (x.sin(), 1e-6),
        "cos" => (x.cos(), 1e-6),
        "lg2" => (x.log2(), 3e-7),
        "ex2" => (x.exp2(), 0.0),
        _ => (x.tanh(), 0.0),
    };
    if !value.is_finite() {
        return Wanted::Real(kind, kind.nearest(value));
    }
    let error = absolute + value.abs() * 0.5_f64.powi(if kind.width == 64 { 19 } else { 22 });
    let bound = |value: f64, round| {
        let bits = kind.round(exact(value), round, false);
        kind.number(if instance.has("ftz") { kind.flush(bits) } else { bits })
    };
    Wanted::Between(kind, bound(value - error, Round::TowardNegative), bound(value + error, Round::TowardPositive))
}

fn extreme(instance: &Instance, x: f64, y: f64) -> f64 {
    let by_magnitude = instance.has("xorsign.abs");
    let (a, b) = if by_magnitude { (x.abs(), y.abs()) } else { (x, y) };
    let picked = match (a.is_nan(), b.is_nan()) {
        (true, _) | (_, true) if instance.has("NaN") => f64::NAN,
        (true, _) => b,
        (_, true) => a,
        _ if a.total_cmp(&b).is_lt() == (instance.name == "min") => a,
        _ => b,
    };
    if by_magnitude && x.is_sign_negative() != y.is_sign_negative() { -picked } else { picked }
}

pub fn arithmetic(instance: &Instance, sources: &[u64]) -> Wanted {
    let (kind, round, flushes) = (Type::of(&instance.types[0]), rounding(instance), instance.has("ftz"));
    by_element(kind, kind, sources, |sources| {
        let bits = [0, 1, 2].map(|at| sources.get(at).copied().unwrap_or(0));
        let [x, y, z] = bits.map(|bits| kind.number(if flushes { kind.flush(bits) } else { bits }));
        let [a, b, c] = [x, y, z].map(exact);
        let value = match instance.name.as_str() {
            // These read only the upper word, in which such a NaN is an infinity.
            _ if flushes && kind.width == 64 && x.is_nan() => return Wanted::Unspecified,
            _ if instance.has("approx") || instance.has("full") => return estimate(instance, kind, x, y),
            "add" => once(round, |round| a.add_r(b, round)),
            "sub" => once(round, |round| a.sub_r(b, round)),
            "mul" => once(round, |round| a.mul_r(b, round)),
            "div" => once(round, |round| a.div_r(b, round)),
            "rcp" => once(round, |round| exact(1.0).div_r(a, round)),
            "fma" | "mad" => once(round, |round| (a * b).value.add_r(c, round)),
            "sqrt" => root(x),
            "abs" => a.abs(),
            "neg" => -a,
            "min" | "max" => exact(extreme(instance, x, y)),
            "copysign" => exact(y.copysign(x)),
            "testp" => {
                let is_subnormal = kind.flush(bits[0]) != bits[0];
                return Wanted::Bits(u64::from(match instance.modifiers[0].as_str() {
                    "finite" => x.is_finite(),
                    "infinite" => x.is_infinite(),
                    "number" => !x.is_nan(),
                    "notanumber" => x.is_nan(),
                    "normal" => x.is_finite() && !is_subnormal,
                    _ => is_subnormal,
                }));
            }
            other => panic!("no reference for {other}"),
        };
        finish(instance, kind, value, flushes)
    })
}

pub fn conversion(instance: &Instance, sources: &[u64]) -> Wanted {
    let [to, from] = [0, 1].map(|at| Type::of(&instance.types[at]));
    if instance.has("pack") {
        let field = |at: usize| to.clamp(from.integer(sources[at])) as u64 & mask(to.width);
        return Wanted::Bits((sources.get(2).unwrap_or(&0) << to.width | field(0)) << to.width | field(1));
    }
    let flushes = |at: usize| instance.has("ftz") && instance.types[at] == "f32";
    let one = |sources: &[u64]| {
        let value = if from.is_real() {
            exact(from.number(if flushes(1) { from.flush(sources[0]) } else { sources[0] }))
        } else {
            Quad::from_i128(from.integer(sources[0])).value
        };
        let is_whole = instance.which(&["rni", "rzi", "rmi", "rpi"]).is_some();
        let value = if is_whole { value.round_to_integral(rounding(instance)).value } else { value };
        if to.is_real() {
            return finish(instance, to, value, flushes(0));
        }
        let whole = value.to_i128(128).value;
        Wanted::Bits(match () {
            () if value.is_nan() && from.width.max(to.width) == 64 => to.integer(to.sign()),
            () if from.is_real() || instance.has("sat") => to.clamp(whole),
            () => to.integer(whole as u64),
        } as u64)
    };
    match sources {
        [upper, lower] => Wanted::Pair(to.width, Box::new([one(&[*lower]), one(&[*upper])])),
        _ => by_element(to, from, sources, one),
    }
}

pub fn comparison(instance: &Instance, sources: &[u64]) -> Vec<Wanted> {
    let [result, kind] = [instance.types.first(), instance.types.last()].map(|name| Type::of(name.unwrap()));
    let number = |bits: u64| match () {
        () if !kind.is_real() => Quad::from_i128(kind.integer(bits)).value,
        () => exact(kind.number(if instance.has("ftz") { kind.flush(bits) } else { bits })),
    };
    if instance.name == "slct" {
        return bits([sources[usize::from(number(sources[2]).partial_cmp(&Quad::ZERO).is_none_or(Ordering::is_lt))]]);
    }
    let test = instance.modifiers[0].as_str();
    let holds = |a: u64, b: u64| match number(a).partial_cmp(&number(b)) {
        None => test == "nan" || (test.len() == 3 && test.ends_with('u')),
        Some(order) => match &test[..2] {
            "eq" => order.is_eq(),
            "ne" => order.is_ne(),
            "lt" | "lo" => order.is_lt(),
            "le" | "ls" => order.is_le(),
            "gt" | "hi" => order.is_gt(),
            "ge" | "hs" => order.is_ge(),
            _ => test == "num",
        },
    };
    let combined = |outcome: bool| match instance.which(&["and", "or", "xor"]) {
        Some("and") => outcome && sources[2] == 1,
        Some("or") => outcome || sources[2] == 1,
        Some(_) => outcome != (sources[2] == 1),
        None => outcome,
    };
    if instance.name == "set" {
        let mark = if result.is_real() { result.nearest(1.0) } else { u64::MAX };
        let one = |pair: &[u64]| Wanted::Bits(mark * u64::from(combined(holds(pair[0], pair[1]))));
        return vec![by_element(result, kind, sources, one)];
    }
    let first = holds(sources[0], sources[1]);
    let second = if kind.is_pair { holds(sources[0] >> 16, sources[1] >> 16) } else { !first };
    bits([first, second].map(|outcome| combined(outcome).into()).into_iter().take(instance.registers(true).len()))
}
