//! Loads, stores, atomics and copies, each on a thread's own 32 bytes.

use super::super::instances::literal;
use super::*;

fn element(memory: &[u64; 4], width: u32, at: usize) -> u64 {
    let bit = at * width as usize;
    memory[bit / 64] >> (bit % 64) & mask(width)
}

fn store(memory: &mut [u64; 4], width: u32, at: usize, value: u64) {
    let bit = at * width as usize;
    memory[bit / 64] ^= ((element(memory, width, at) ^ value) & mask(width)) << (bit % 64);
}

fn updated(instance: &Instance, kind: Type, old: u64, sources: &[u64]) -> Wanted {
    if kind.is_real() {
        let mut sum = instance.clone();
        let flushes = instance.types[0] == "f32" && instance.which(&["shared", "shared::cta"]).is_none();
        (sum.name, sum.modifiers) = ("add".to_owned(), Vec::from_iter(flushes.then(|| "ftz".to_owned())));
        return reals::arithmetic(&sum, &[old, sources[0]]);
    }
    let (a, b) = (kind.integer(old), kind.integer(sources[0]));
    Wanted::Bits(match instance.modifiers[0].as_str() {
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "add" => a + b,
        "min" => a.min(b),
        "max" => a.max(b),
        "inc" if a >= b => 0,
        "inc" => a + 1,
        "dec" if a != 0 && a <= b => a - 1,
        "cas" if a == b => sources[1].into(),
        "cas" => a,
        _ => b,
    } as u64)
}

pub fn outcome(instance: &Instance, thread: &Thread) -> (Vec<Wanted>, Vec<Wanted>) {
    let (kind, mut memory) = (Type::of(instance.types.first().map_or("b8", |kind| kind)), thread.memory);
    let (count, mut results) = (instance.registers(true).len(), Vec::new());
    match instance.name.as_str() {
        "ld" | "ldu" => results = bits((0..count).map(|at| kind.integer(element(&memory, kind.width, at)) as u64)),
        "st" => {
            let values = &thread.sources[..instance.slots()[1].length.unwrap()];
            values.iter().enumerate().for_each(|(at, &value)| store(&mut memory, kind.width, at, value));
        }
        "atom" | "red" => {
            let (width, mut after) = (kind.whole_width(), bits(memory));
            let (old, new) = (element(&memory, width, 0), |old| updated(instance, kind, old, &thread.sources));
            after[0] = if width == 64 {
                new(old)
            } else {
                Wanted::Pair(width, Box::new([new(old), Wanted::Bits(memory[0] >> width)]))
            };
            return (bits(vec![old; count]), after);
        }
        "cp" => {
            let size = literal("size", instance).unwrap().parse().unwrap();
            let read = match instance.slots().get(3).map(|slot| slot.operand_type) {
                Some("u32") => thread.sources[0] as usize,
                Some("pred") if thread.sources[0] == 1 => 0,
                _ => size,
            };
            memory = memory.map(|word| !word);
            (0..size)
                .for_each(|at| store(&mut memory, 8, at, if at < read { element(&thread.memory, 8, at) } else { 0 }));
        }
        // The kernel has put the other form of the address there.
        "cvta" => results = bits([thread.sources[1]]),
        "isspacep" => results = bits([1]),
        _ => {}
    }
    (results, bits(memory))
}
