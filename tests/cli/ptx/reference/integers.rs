//! Integer arithmetic, logic and moves.

use super::*;

fn bit(bits: u64, at: u64) -> u64 {
    bits >> at & 1
}

fn from_bits(width: u32, each: impl Fn(u64) -> u64) -> u64 {
    (0..u64::from(width)).fold(0, |bits, at| bits | each(at) << at)
}

fn product(instance: &Instance, kind: Type, a: i128, b: i128) -> i128 {
    let whole = a.wrapping_mul(b);
    if instance.has("hi") { kind.integer((whole >> kind.width) as u64) } else { whole }
}

fn permuted(instance: &Instance, both: u64, selector: u64) -> u64 {
    let from = selector & 3;
    let byte = |at: u64| {
        let picked = match instance.modifiers.first().map_or("", String::as_str) {
            "f4e" => from + at,
            "b4e" => (from + 8 - at) % 8,
            "rc8" => from,
            "ecl" => from.max(at),
            "ecr" => from.min(at),
            "rc16" => from % 2 * 2 + at % 2,
            _ => selector >> (4 * at) & 15,
        };
        let byte = both >> (picked % 8 * 8) & 0xff;
        if picked >= 8 { bit(byte, 7) * 0xff } else { byte }
    };
    (0..4).map(|at| byte(at) << (8 * at)).sum()
}

fn dot(instance: &Instance, sources: &[u64]) -> i128 {
    let (count, skipped) = if instance.name == "dp4a" { (4, 0) } else { (2, 2 * u32::from(instance.has("hi"))) };
    let part = |operand: usize, width: u32, at: u32| {
        Type::of(&format!("{}{width}", &instance.types[operand][..1])).integer(sources[operand] >> (at * width))
    };
    (0..count).map(|at| part(0, 32 / count, at) * part(1, 8, at + skipped)).sum::<i128>() + i128::from(sources[2])
}

fn value(instance: &Instance, kind: Type, sources: &[u64]) -> i128 {
    let [x, y, z, w] = [0, 1, 2, 3].map(|at| sources.get(at).copied().unwrap_or(0));
    let ([a, b, c], width) = ([x, y, z].map(|bits| kind.integer(bits)), u64::from(kind.width));
    let limited = |count: u64| if instance.has("wrap") { count & 31 } else { count.min(32) };
    let low_24 = |bits| Type::of(if kind.is_signed { "s24" } else { "u24" }).integer(bits);
    match instance.name.as_str() {
        "mov" => a,
        "selp" => [b, a][z as usize],
        "add" => a + b,
        "sub" => a - b,
        "min" => a.min(b),
        "max" => a.max(b),
        "div" => a / b,
        "rem" => a % b,
        "abs" => a.abs(),
        "neg" => -a,
        "mul" => product(instance, kind, a, b),
        "mad" => product(instance, kind, a, b).wrapping_add(if instance.has("wide") { z.into() } else { c }),
        "mul24" | "mad24" => ((low_24(x) * low_24(y)) >> (16 * u32::from(instance.has("hi")))) + c,
        "sad" => c + (a - b).abs(),
        "dp4a" | "dp2a" => dot(instance, sources),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "not" => !a,
        "cnot" => (a == 0).into(),
        "lop3" => from_bits(32, |at| bit(0xca, 4 * bit(x, at) + 2 * bit(y, at) + bit(z, at))).into(),
        "shl" => a << y.min(width),
        "shr" => a >> y.min(width),
        "shf" if instance.has("l") => ((b << 32 | a) << limited(z)) >> 32,
        "shf" => (b << 32 | a) >> limited(z),
        "prmt" => permuted(instance, y << 32 | x, z).into(),
        "popc" => x.count_ones().into(),
        "clz" => (x.leading_zeros() + kind.width - 64).into(),
        "brev" => from_bits(kind.width, |at| bit(x, width - 1 - at)).into(),
        "bfind" => match a.max(!a).checked_ilog2() {
            None => -1,
            Some(at) => if instance.has("shiftamt") { kind.width - 1 - at } else { at }.into(),
        },
        "bfe" => {
            let fill = if kind.is_signed && z > 0 { bit(x, (y + z - 1).min(width - 1)) } else { 0 };
            from_bits(kind.width, |at| if at < z && y + at < width { bit(x, y + at) } else { fill }).into()
        }
        "bfi" => from_bits(kind.width, |at| if (z..z + w).contains(&at) { bit(x, at - z) } else { bit(y, at) }).into(),
        "bmsk" => from_bits(32, |at| (limited(x)..limited(x) + limited(y)).contains(&at).into()).into(),
        "szext" if limited(y) == 0 => 0,
        "szext" => Type::of(&format!("{}{}", &instance.types[0][..1], limited(y))).integer(x),
        other => panic!("no reference for {other}"),
    }
}

fn with_carry(instance: &Instance, kind: Type, sources: &[u64]) -> Vec<Wanted> {
    let unsigned = |value: i128| value & i128::from(mask(kind.width));
    let [a, b] = [0, 1].map(|at| kind.integer(sources[at]));
    let carry = if instance.carries("<") { sources[sources.len() - 1].into() } else { 0 };
    let whole = match &instance.name[..3] {
        "add" => unsigned(a) + unsigned(b) + carry,
        "sub" => unsigned(a) - unsigned(b) - carry,
        _ => unsigned(product(instance, kind, a, b)) + i128::from(sources[2]) + carry,
    };
    bits([whole as u64].into_iter().chain(instance.carries(">").then_some((whole >> kind.width) as u64)))
}

pub fn results(instance: &Instance, sources: &[u64]) -> Vec<Wanted> {
    let (kind, count) = (Type::of(&instance.types[0]), instance.registers(true).len() as u32);
    match instance.name.as_str() {
        _ if instance.carries("<") || instance.carries(">") => with_carry(instance, kind, sources),
        "mov" if count > 1 => bits((0..count).map(|at| sources[0] >> (at * kind.width / count))),
        "mov" if sources.len() > 1 => {
            bits([sources.iter().rev().fold(0, |whole, part| whole << (kind.width as usize / sources.len()) | part)])
        }
        "div" | "rem" if sources[1] == 0 => vec![Wanted::Unspecified],
        _ => vec![by_element(kind, kind, sources, |sources| {
            let value = value(instance, kind, sources);
            let value = if instance.has("sat") { kind.clamp(value) } else { value };
            Wanted::Bits(if instance.has("relu") { value.max(0) } else { value } as u64)
        })],
    }
}
