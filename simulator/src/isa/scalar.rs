//! The scalar unit's arithmetic. One definition serves an operation's 32-bit and 64-bit forms.

use std::cmp::Ordering;

use super::syntax::{Kind, Statement, Uniform};
use super::vector::compare::Predicate;
use super::{Action, low_bits, on_registers, signed};
use crate::machine::wave::{EXEC, M0};

#[derive(Clone, Copy)]
struct Inputs {
    a: u64,
    b: u64,
    /// What the destination holds.
    old: u64,
    scc: bool,
    bits: u32,
    is_signed: bool,
}

impl Inputs {
    /// The number that an operand stands for.
    fn number(self, value: u64) -> i128 {
        if self.is_signed { signed(value, self.bits).into() } else { value.into() }
    }

    fn numbers(self) -> (i128, i128) {
        (self.number(self.a), self.number(self.b))
    }

    fn shift(self, value: u64) -> u32 {
        value as u32 & (self.bits - 1)
    }

    /// A result, with SCC telling whether it does not fit: a carry, a borrow or an overflow.
    fn checked(self, exact: i128) -> Output {
        let value = low_bits(exact as u64, self.bits);
        (value, Some(self.number(value) != exact))
    }

    /// A result, with SCC telling whether it is not zero.
    fn tested(self, value: u64) -> Output {
        (value, Some(low_bits(value, self.bits) != 0))
    }

    fn choose(self, takes_first: bool) -> Output {
        (if takes_first { self.a } else { self.b }, Some(takes_first))
    }
}

/// A value, and SCC if it changes.
type Output = (u64, Option<bool>);

pub fn decode(statement: &Statement<'_>) -> Option<Action> {
    let (stem, type_name) = statement.name.strip_prefix("s_")?.rsplit_once('_')?;
    let (kind, is_signed) = match type_name {
        "b32" | "u32" => (Kind::Word, false),
        "i32" | "i8" | "i16" => (Kind::Word, true),
        "b16" if stem.starts_with("pack_") => (Kind::Word, false),
        "b64" | "u64" => (Kind::Long, false),
        "i64" => (Kind::SignedLong, true),
        _ => return None,
    };
    let operand = |index: usize| statement.uniform(index, kind);
    // The forms with a `k` have a 16-bit constant.
    let constant = if is_signed { statement.immediate() as i16 as u32 } else { statement.immediate().into() };
    let constant = Uniform::Constant(constant.into());
    let blank = Inputs { a: 0, b: 0, old: 0, scc: false, bits: kind.bits(), is_signed };
    let (name, destination, a, b) = match stem.split_once('_') {
        Some(("cmp", relation)) => return compare(relation, operand(0)?, operand(1)?, blank),
        Some(("cmpk", relation)) => return compare(relation, operand(0)?, constant, blank),
        _ if stem.ends_with("_saveexec") || stem.ends_with("_wrexec") => {
            return change_exec(stem, operand(0)?, operand(1)?, kind);
        }
        _ if stem.starts_with("movrel") => return move_relative(stem, operand(0)?, operand(1)?),
        _ => match stem {
            "bitcmp0" | "bitcmp1" => (stem, Uniform::Constant(0), operand(0)?, operand(1)?),
            "movk" | "cmovk" => (&stem[..stem.len() - 1], operand(0)?, constant, constant),
            "addk" | "mulk" => (&stem[..3], operand(0)?, operand(0)?, constant),
            "sext_i32" => (type_name, operand(0)?, operand(1)?, constant),
            _ => (stem, operand(0)?, operand(1)?, operand(statement.operands.len() - 1)?),
        },
    };
    if let Some(combine) = bitwise(name) {
        return on_registers(move |wave| {
            let value = combine(a.read(wave), b.read(wave));
            destination.write(wave, value);
            wave.set_scc(low_bits(value, blank.bits) != 0);
        });
    }
    if name == "mov" {
        return on_registers(move |wave| destination.write(wave, a.read(wave)));
    }
    let compute = arithmetic(name).or_else(|| bit_fields(name))?;
    on_registers(move |wave| {
        let inputs = Inputs { a: a.read(wave), b: b.read(wave), old: destination.read(wave), scc: wave.scc(), ..blank };
        let (value, scc) = compute(inputs);
        destination.write(wave, value);
        if let Some(scc) = scc {
            wave.set_scc(scc);
        }
    })
}

fn bitwise(name: &str) -> Option<fn(u64, u64) -> u64> {
    Some(match name {
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        "xor" => |a, b| a ^ b,
        "nand" => |a, b| !(a & b),
        "nor" => |a, b| !(a | b),
        "xnor" => |a, b| !(a ^ b),
        "not" => |a, _| !a,
        "andn1" | "and_not0" => |a, b| !a & b,
        "andn2" | "and_not1" => |a, b| a & !b,
        "orn1" | "or_not0" => |a, b| !a | b,
        "orn2" | "or_not1" => |a, b| a | !b,
        _ => return None,
    })
}

fn arithmetic(name: &str) -> Option<fn(Inputs) -> Output> {
    Some(match name {
        "add" => |x| x.checked(x.number(x.a) + x.number(x.b)),
        "sub" => |x| x.checked(x.number(x.a) - x.number(x.b)),
        "addc" => |x| x.checked(x.number(x.a) + x.number(x.b) + i128::from(x.scc)),
        "subb" => |x| x.checked(x.number(x.a) - x.number(x.b) - i128::from(x.scc)),
        "lshl1_add" => |x| x.checked(((x.a << 1) + x.b).into()),
        "lshl2_add" => |x| x.checked(((x.a << 2) + x.b).into()),
        "lshl3_add" => |x| x.checked(((x.a << 3) + x.b).into()),
        "lshl4_add" => |x| x.checked(((x.a << 4) + x.b).into()),
        "mul" => |x| (x.a.wrapping_mul(x.b), None),
        "mul_hi" => |x| (((x.number(x.a) * x.number(x.b)) >> 32) as u64, None),
        "min" => |x| x.choose(x.number(x.a) < x.number(x.b)),
        "max" => |x| x.choose(x.number(x.a) > x.number(x.b)),
        "abs" => |x| x.tested(x.number(x.a).unsigned_abs() as u64),
        "absdiff" => |x| x.tested((x.a.wrapping_sub(x.b) as i32).unsigned_abs().into()),
        "cselect" => |x| (if x.scc { x.a } else { x.b }, None),
        "cmov" => |x| (if x.scc { x.a } else { x.old }, None),
        "i8" => |x| (signed(x.a, 8) as u64, None),
        "i16" => |x| (signed(x.a, 16) as u64, None),
        _ => return None,
    })
}

fn bit_fields(name: &str) -> Option<fn(Inputs) -> Output> {
    /// A bit's position, or -1 if there is none.
    fn position(value: u64, count: u32) -> Output {
        (if value == 0 { u64::MAX } else { count.into() }, None)
    }
    Some(match name {
        "lshl" => |x| x.tested(x.a << x.shift(x.b)),
        "lshr" | "ashr" => |x| x.tested((x.number(x.a) >> x.shift(x.b)) as u64),
        "bfm" => |x| (low_bits(u64::MAX, x.shift(x.a)) << x.shift(x.b), None),
        "bfe" => |x| {
            let (field, width) = ((x.number(x.a) >> x.shift(x.b)) as u64, (x.b as u32 >> 16 & 127).min(x.bits));
            x.tested(if x.is_signed { signed(field, width) as u64 } else { low_bits(field, width) })
        },
        "brev" => |x| (x.a.reverse_bits() >> (64 - x.bits), None),
        "bcnt0_i32" => |x| x.tested((x.bits - x.a.count_ones()).into()),
        "bcnt1_i32" => |x| x.tested(x.a.count_ones().into()),
        "ff0_i32" => |x| position(low_bits(!x.a, x.bits), x.a.trailing_ones()),
        "ff1_i32" | "ctz_i32" => |x| position(x.a, x.a.trailing_zeros()),
        "flbit" | "flbit_i32" | "clz_i32" | "cls" | "cls_i32" => |x| {
            let digits = if x.number(x.a) < 0 { low_bits(!x.a, x.bits) } else { x.a };
            position(digits, digits.leading_zeros() - (64 - x.bits))
        },
        "bitset0" => |x| (x.old & !(1 << x.shift(x.a)), None),
        "bitset1" => |x| (x.old | 1 << x.shift(x.a), None),
        "bitcmp0" => |x| (0, Some(x.a >> x.shift(x.b) & 1 == 0)),
        "bitcmp1" => |x| (0, Some(x.a >> x.shift(x.b) & 1 == 1)),
        "bitreplicate_b64" => |x| ((0..32).map(|bit| ((x.a >> bit & 1) * 3) << (2 * bit)).sum(), None),
        "quadmask" => |x| x.tested((0..16).map(|quad| u64::from(x.a >> (4 * quad) & 15 != 0) << quad).sum()),
        "wqm" => |x| x.tested((0..16).map(|quad| 15 << (4 * quad)).filter(|quad| x.a & quad != 0).sum()),
        "pack_ll_b32" => |x| ((x.a & 0xffff) | x.b << 16, None),
        "pack_lh_b32" => |x| ((x.a & 0xffff) | (x.b & 0xffff_0000), None),
        "pack_hl_b32" => |x| (x.a >> 16 | x.b << 16, None),
        "pack_hh_b32" => |x| (x.a >> 16 | (x.b & 0xffff_0000), None),
        _ => return None,
    })
}

fn compare(relation: &str, a: Uniform, b: Uniform, blank: Inputs) -> Option<Action> {
    let predicate = Predicate::named(relation)?;
    on_registers(move |wave| {
        let (a, b) = Inputs { a: a.read(wave), b: b.read(wave), ..blank }.numbers();
        wave.set_scc(match a.cmp(&b) {
            Ordering::Less => predicate.less,
            Ordering::Equal => predicate.equal,
            Ordering::Greater => predicate.greater,
        });
    })
}

/// Combines a source with EXEC. The destination gets the old mask, or for `wrexec` the new one.
fn change_exec(stem: &str, destination: Uniform, source: Uniform, kind: Kind) -> Option<Action> {
    let (name, suffix) = stem.rsplit_once('_')?;
    let (combine, saves) = (bitwise(name)?, suffix == "saveexec");
    let exec = if kind == Kind::Word { Uniform::Word(EXEC) } else { Uniform::Pair(EXEC) };
    on_registers(move |wave| {
        let old = exec.read(wave);
        let new = low_bits(combine(source.read(wave), old), kind.bits());
        destination.write(wave, if saves { old } else { new });
        exec.write(wave, new);
        wave.set_scc(new != 0);
    })
}

fn move_relative(stem: &str, destination: Uniform, source: Uniform) -> Option<Action> {
    let moved = |operand: Uniform, by: u32| match operand {
        Uniform::Word(register) => Uniform::Word(register.wrapping_add(by as u8)),
        Uniform::Pair(register) => Uniform::Pair(register.wrapping_add(by as u8)),
        Uniform::Constant(_) => operand,
    };
    match stem {
        "movrels" => on_registers(move |wave| destination.write(wave, moved(source, wave.scalar(M0)).read(wave))),
        "movreld" => on_registers(move |wave| moved(destination, wave.scalar(M0)).write(wave, source.read(wave))),
        _ => None,
    }
}
