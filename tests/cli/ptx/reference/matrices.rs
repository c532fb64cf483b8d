//! Matrices that a warp holds, by the ISA's tables of fragments.

use super::*;

/// Row `row` of matrix `matrix` is at the start of the memory of lane `8 * matrix + row`.
fn in_memory(warp: &[Thread], matrix: usize, row: usize, column: usize) -> u64 {
    warp[8 * matrix + row].memory[column / 4] >> (column % 4 * 16) & 0xffff
}

fn in_registers(warp: &[Thread], matrix: usize, row: usize, column: usize) -> u64 {
    warp[4 * row + column / 2].sources[matrix] >> (column % 2 * 16) & 0xffff
}

pub fn stored(instance: &Instance, warp: &[Thread], lane: usize) -> Vec<Wanted> {
    let mut memory = warp[lane].memory;
    if lane / 8 < warp[lane].sources.len() {
        let element = |column| match instance.has("trans") {
            true => in_registers(warp, lane / 8, column, lane % 8),
            false => in_registers(warp, lane / 8, lane % 8, column),
        };
        (0..2).for_each(|word| memory[word] = (0..4).map(|at| element(4 * word + at) << (16 * at)).sum());
    }
    bits(memory)
}

/// The row and column of element `at` of a lane's part of operand `operand`, where D is 0 and C is 3.
fn place(instance: &Instance, operand: usize, lane: usize, at: usize) -> (usize, usize) {
    let kind = Type::of(&instance.types[operand]);
    if instance.has("m8n8k4") && instance.types[1] == "f16" {
        let (upper, layouts) = (lane / 16 * 4, instance.modifiers[3].split_once('.').unwrap());
        return match (operand, layouts) {
            (1, ("row", _)) => (lane % 4 + upper, at),
            (1, _) => (at + upper, lane % 4),
            (2, (_, "row")) => (lane % 4, at + upper),
            (2, _) => (at, lane % 4 + upper),
            _ if kind.width == 16 => (lane % 4 + upper, at),
            _ => ((lane & 1) + (at & 2) + upper, (at & 4) + (lane & 2) + (at & 1)),
        };
    }
    let (group, member, each) = (lane / 4, lane % 4, (32 / kind.width as usize).max(1));
    let (register, along) = (at / each, member * each + at % each);
    match operand {
        1 if instance.modifiers[2].starts_with("m16") => (group + register % 2 * 8, register / 2 * 4 * each + along),
        1 => (group, along),
        2 => (register * 4 * each + along, group),
        _ => (group + at / 2 * 8, 2 * member + at % 2),
    }
}

fn product(instance: &Instance, warp: &[Thread], lane: usize) -> Vec<Wanted> {
    let (registers, is_in_octets) = (instance.registers(false), instance.has("m8n8k4") && instance.types[1] == "f16");
    let result = Type::of(&instance.types[0]);
    let each = (32 / result.width as usize).max(1);
    let places: Vec<_> = (0..instance.registers(true).len() * each).map(|at| place(instance, 0, lane, at)).collect();
    let mut matrices = [vec![0.0; 16 * 256], vec![0.0; 16 * 256], vec![0.0; 16 * 256]];
    // Each is kept with the row or column of the result first.
    for operand in 1..4 {
        let kind = Type::of(&instance.types[operand]);
        let each = (32 / kind.width as usize).max(1);
        for other in (0..32).filter(|other| !is_in_octets || other % 16 / 4 == lane % 16 / 4) {
            let own = registers.iter().zip(&warp[other].sources).filter(|(register, _)| register.operand == operand);
            let elements = own.flat_map(|(_, bits)| (0..each).map(move |at| bits >> (at * kind.width as usize)));
            for (at, bits) in elements.enumerate() {
                let (row, column) = place(instance, operand, other, at);
                let value = if kind.is_real() { kind.number(bits) } else { kind.integer(bits) as f64 };
                matrices[operand - 1][if operand == 2 { column * 256 + row } else { row * 256 + column }] = value;
            }
        }
    }
    let ([a, b, c], is_xor) = (&matrices, instance.has("xor"));
    let sums = places.iter().map(|&(row, column)| {
        let term = |(x, y): (&f64, &f64)| if is_xor { (x - y).abs() } else { x * y };
        let sum = c[row * 256 + column] + a[row * 256..][..256].iter().zip(&b[column * 256..]).map(term).sum::<f64>();
        match (result.is_real(), instance.has("satfinite")) {
            (true, _) => Wanted::Between(result, sum, sum),
            (false, true) => Wanted::Bits(result.clamp(sum as i128) as u64),
            (false, false) => Wanted::Bits(sum as i128 as u64),
        }
    });
    let sums: Vec<_> = sums.collect();
    if each == 1 {
        sums
    } else {
        sums.chunks(2).map(|both| Wanted::Pair(16, Box::new([both[0].clone(), both[1].clone()]))).collect()
    }
}

pub fn results(instance: &Instance, warp: &[Thread], lane: usize) -> Vec<Wanted> {
    let held = match instance.name.as_str() {
        "mma" => return product(instance, warp, lane),
        "ldmatrix" => in_memory,
        _ => in_registers,
    };
    let element = |matrix, column| match instance.has("trans") {
        true => held(warp, matrix, column, lane / 4),
        false => held(warp, matrix, lane / 4, column),
    };
    bits((0..instance.registers(true).len()).map(|at| element(at, lane % 4 * 2) | element(at, lane % 4 * 2 + 1) << 16))
}
