//! What each thread is given: mostly edge values, from a seed.

use fastrand::Rng;

use super::instances::{Instance, Register, literal};
use super::numbers::{Type, mask};

#[derive(Clone, Debug)]
pub struct Thread {
    pub sources: Vec<u64>,
    /// The 32 bytes that its address operands name.
    pub memory: [u64; 4],
}

const REALS: [f64; 22] = [
    0.0,
    0.25,
    0.5,
    0.75,
    1.0,
    1.5,
    2.5,
    3.0,
    5.0,
    127.5,
    255.5,
    448.0,
    464.0,
    32768.0,
    57344.0,
    65504.0,
    65520.0,
    2147483648.0,
    4294967296.0,
    9223372036854775808.0,
    f32::MAX as f64,
    f64::INFINITY,
];

fn element(kind: Type, random: &mut Rng) -> u64 {
    let nudge = [0, 0, 1, u64::MAX][random.usize(..4)];
    let magnitude = match (kind.is_real(), random.u8(..8)) {
        (_, 0) => random.u64(..),
        (false, 1..=3) => random.u64(..70),
        (false, _) => (1_u64 << random.choice([0, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63]).unwrap()).wrapping_add(nudge),
        (true, 1) => (1_u64 << random.choice([0, kind.fraction()]).unwrap()).wrapping_add(nudge),
        // Halfway between two numbers of a narrower type.
        (true, 2) => kind.nearest(1.0 + 0.5_f64.powi(random.choice([3, 4, 8, 11, 24]).unwrap())).wrapping_add(nudge),
        (true, 3) => kind.nearest(random.f64() * 2_f64.powi(random.i32(-28..8))),
        (true, _) => kind.nearest(random.choice(REALS).unwrap()).wrapping_add(nudge),
    };
    let negated = if kind.is_real() { magnitude ^ kind.sign() } else { magnitude.wrapping_neg() };
    mask(kind.width) & if random.u8(..3) == 0 { negated } else { magnitude }
}

/// Fills `width` bits with elements.
fn packed(kind: Type, width: u32, mut element: impl FnMut() -> u64) -> u64 {
    (0..width / kind.width).fold(0, |bits, at| bits | (element() & mask(kind.width)) << (at * kind.width))
}

fn source(instance: &Instance, register: &Register, random: &mut Rng) -> u64 {
    let kind = Type::of(&register.kind);
    match (instance.name.as_str(), register.kind.as_str()) {
        ("mma", _) => {
            // Sums of these are exact, whatever their order and precision.
            let inside = Type::of(&instance.types[register.operand]);
            let one = || {
                if inside.is_real() {
                    inside.nearest(f64::from(random.i8(-4..=4)) / 2.0)
                } else {
                    element(inside, random)
                }
            };
            packed(inside, kind.width, one)
        }
        ("cp", "u32") => random.u64(..=literal("size", instance).unwrap().parse::<u64>().unwrap()),
        ("shfl", _) if register.operand == 3 => (32 - (1 << random.u64(..6))) << 8 | random.choice([0, 31]).unwrap(),
        ("match", _) | ("nanosleep", _) => random.u64(..3) << (kind.width - 32),
        _ => packed(kind, kind.whole_width(), || element(kind, random)),
    }
}

pub fn threads(instance: &Instance, count: usize, random: &mut Rng) -> Vec<Thread> {
    let (registers, stored) = (instance.registers(false), Type::of(instance.types.first().map_or("b32", |kind| kind)));
    let mut thread = |_| {
        let mut sources: Vec<_> = registers.iter().map(|register| source(instance, register, random)).collect();
        let mut memory = [0; 4];
        if instance.slots().iter().any(|slot| slot.is_address) {
            memory = memory.map(|_| packed(stored, 64, || element(stored, random)));
        }
        match &registers[..] {
            _ if random.u8(..6) > 0 || instance.name == "mma" => {}
            [_, ..] if instance.name == "atom" => sources[0] = memory[0] & mask(stored.whole_width()),
            [first, second, ..] if first.kind == second.kind => sources[1] = sources[0],
            _ => {}
        }
        Thread { sources, memory }
    };
    let mut threads: Vec<_> = (0..count).map(&mut thread).collect();
    if instance.part == "ptx_threads" && instance.name != "shfl" {
        // One warp is of one mind.
        let first = threads[0].clone();
        threads[..32].fill(first);
    }
    threads
}
