//! Atomic updates. The lanes take their turns from the lowest.

use half::{bf16, f16};

use super::address::{Address, Targets};
use crate::isa::vector::real::{Real, maximum, minimum};
use crate::isa::{Action, Flow, action, low_bits, signed};
use crate::machine::Outcome;
use crate::machine::memory::{Cell, Memory, Purpose};
use crate::machine::wave::{Row, Wave, join};

#[derive(Clone, Copy)]
struct Inputs {
    old: u64,
    data: u64,
    /// What a swap compares with.
    second: u64,
    bits: u32,
}

impl Inputs {
    fn is_less_signed(self) -> bool {
        signed(self.data, self.bits) < signed(self.old, self.bits)
    }

    fn real<T: Real>(self, combine: fn(T, T) -> T) -> u64 {
        combine(T::from_bits(self.old), T::from_bits(self.data)).bits()
    }

    fn halves(self, combine: fn(u16, u16) -> u16) -> u64 {
        let half = |shift: u32| u64::from(combine((self.old >> shift) as u16, (self.data >> shift) as u16)) << shift;
        half(0) | half(16)
    }
}

#[derive(Clone, Copy)]
pub struct Atomic {
    change: fn(Inputs) -> u64,
    bits: u32,
    takes_second: bool,
}

impl Atomic {
    /// `name` is like `smin_x2` before gfx11, and like `min_i64` from then on and in shared memory.
    pub fn named(name: &str) -> Option<Self> {
        let (stem, type_name) = name.rsplit_once('_').unwrap_or((name, ""));
        let bits = if type_name == "x2" || type_name.ends_with("64") { 64 } else { 32 };
        let is_float = type_name.starts_with('f');
        let change: fn(Inputs) -> u64 = match (stem, type_name) {
            ("add", "f32") => |x| x.real::<f32>(|a, b| a + b),
            ("add", "f64") => |x| x.real::<f64>(|a, b| a + b),
            ("min", "f32") | ("fmin", "") => |x| x.real::<f32>(|a, b| minimum(a, b, false)),
            ("max", "f32") | ("fmax", "") => |x| x.real::<f32>(|a, b| maximum(a, b, false)),
            ("min", "f64") | ("fmin", "x2") => |x| x.real::<f64>(|a, b| minimum(a, b, false)),
            ("max", "f64") | ("fmax", "x2") => |x| x.real::<f64>(|a, b| maximum(a, b, false)),
            ("pk_add", "f16") => |x| x.halves(|a, b| (f16::from_bits(a) + f16::from_bits(b)).to_bits()),
            ("pk_add", "bf16") => |x| x.halves(|a, b| (bf16::from_bits(a) + bf16::from_bits(b)).to_bits()),
            _ if is_float => return None,
            ("swap" | "wrxchg" | "storexchg", _) => |x| x.data,
            ("cmpswap" | "cmpst" | "cmpstore", _) => |x| if x.old == x.second { x.data } else { x.old },
            ("add", _) => |x| x.old.wrapping_add(x.data),
            ("sub", _) => |x| x.old.wrapping_sub(x.data),
            ("rsub", _) => |x| x.data.wrapping_sub(x.old),
            ("csub", _) => |x| x.old.saturating_sub(x.data),
            ("smin", _) | ("min", "i32" | "i64") => |x| if x.is_less_signed() { x.data } else { x.old },
            ("smax", _) | ("max", "i32" | "i64") => |x| if x.is_less_signed() { x.old } else { x.data },
            ("umin" | "min", _) => |x| x.old.min(x.data),
            ("umax" | "max", _) => |x| x.old.max(x.data),
            ("and", _) => |x| x.old & x.data,
            ("or", _) => |x| x.old | x.data,
            ("xor", _) => |x| x.old ^ x.data,
            ("mskor", _) => |x| (x.old & !x.data) | x.second,
            ("inc", _) => |x| if x.old >= x.data { 0 } else { x.old + 1 },
            ("dec", _) => |x| if x.old == 0 || x.old > x.data { x.data } else { x.old - 1 },
            _ => return None,
        };
        Some(Self { change, bits, takes_second: stem.starts_with("cmp") || stem == "mskor" })
    }

    pub fn words(self) -> usize {
        self.bits as usize / 32
    }

    pub fn at(self, address: Address, data: [usize; 2], result: Option<usize>) -> Option<Action> {
        let update = if self.bits == 32 { Self::update::<4> } else { Self::update::<8> };
        action(move |wave, context| {
            let mut targets = Targets::NONE;
            address.aim(wave, 4 * self.words(), &mut targets)?;
            let found = update(self, wave, &mut context.memory, &targets, data)?;
            for (word, register) in result.into_iter().flat_map(|first| first..first + self.words()).enumerate() {
                wave.write(register, &Row::from_fn(|lane| (found[lane] >> (32 * word)) as u32), wave.exec());
            }
            Ok(Flow::Next)
        })
    }

    /// Returns what each lane found.
    fn update<const N: usize>(
        self,
        wave: &mut Wave,
        memory: &mut Memory,
        targets: &Targets,
        [data, second]: [usize; 2],
    ) -> Outcome<[u64; 64]> {
        let (Wave { vectors, scratch, stores, .. }, bits, mut found) = (wave, self.bits, [0; 64]);
        let access = |lane: usize, cell: Cell<'_, N>| {
            let value =
                |register: usize| low_bits(join(vectors[register][lane], vectors[register + N / 4 - 1][lane]), bits);
            let (data, second) = (value(data), if self.takes_second { value(second) } else { 0 });
            let change = |old: u64| low_bits((self.change)(Inputs { old, data, second, bits }), bits);
            found[lane] = cell.update(change);
            *stores += u64::from(change(found[lane]) != found[lane]);
        };
        memory.for_each_cell(scratch, (targets.space, &targets.addresses), targets.lanes, Purpose::Atomic, access)?;
        Ok(found)
    }
}
