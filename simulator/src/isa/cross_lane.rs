//! Instructions that move values between lanes, or between registers that are chosen at run time.

use super::syntax::{Kind, Statement};
use super::{Action, on_registers};
use crate::machine::wave::{ACCUMULATORS, M0, Row, Wave, lanes_of};

pub fn decode(statement: &Statement<'_>) -> Option<Action> {
    let word = |index: usize| statement.uniform(index, Kind::Word);
    match statement.name {
        "v_nop" => on_registers(|_| {}),
        "v_readfirstlane_b32" => {
            let (to, from) = (word(0)?, statement.vector(1)?);
            on_registers(move |wave| {
                let lane = lanes_of(wave.exec()).next().unwrap_or(0);
                to.write(wave, wave.vectors[from][lane].into());
            })
        }
        "v_readlane_b32" => {
            let (to, from, lane) = (word(0)?, statement.vector(1)?, word(2)?);
            on_registers(move |wave| to.write(wave, wave.vectors[from][lane.read(wave) as usize % wave.lanes].into()))
        }
        "v_writelane_b32" => {
            let (to, value, lane) = (statement.vector(0)?, word(1)?, word(2)?);
            on_registers(move |wave| {
                let lane = lane.read(wave) as usize % wave.lanes;
                wave.vectors[to][lane] = value.read(wave) as u32;
            })
        }
        "v_swap_b32" => {
            let (first, second) = (statement.vector(0)?, statement.vector(1)?);
            on_registers(move |wave| {
                let (a, b) = (wave.vectors[first], wave.vectors[second]);
                wave.write(first, &b, wave.exec());
                wave.write(second, &a, wave.exec());
            })
        }
        "v_swap_b16" => swap_halves(statement),
        "v_movrels_b32" | "v_movreld_b32" | "v_movrelsd_b32" => move_relative(statement),
        "v_permlane16_b32" => permute_rows(statement, 0),
        "v_permlanex16_b32" => permute_rows(statement, 16),
        "v_permlane64_b32" => {
            let (to, from) = (statement.vector(0)?, statement.vector(1)?);
            on_registers(move |wave| {
                if wave.lanes == 64 {
                    wave.write(to, &Row::from_fn(|lane| wave.vectors[from][lane ^ 32]), wave.exec());
                }
            })
        }
        "ds_swizzle_b32" => swizzle(statement),
        "ds_bpermute_b32" | "ds_permute_b32" => permute(statement),
        _ => None,
    }
}

/// A lane that is not active gives zero.
fn gather(wave: &Wave, register: usize, source_of: impl Fn(usize) -> usize) -> Row {
    let (exec, row) = (wave.exec(), &wave.vectors[register]);
    Row::from_fn(|lane| {
        let source = source_of(lane) & 63;
        if exec >> source & 1 == 1 { row[source] } else { 0 }
    })
}

fn permute(statement: &Statement<'_>) -> Option<Action> {
    statement.takes(&[&["offset"]])?;
    let (to, addresses, from) = (statement.vector(0)?, statement.vector(1)?, statement.vector(2)?);
    let (offset, pulls) = (statement.number("offset").unwrap_or(0) as usize, statement.name == "ds_bpermute_b32");
    // From gfx10 on, these stay within 32 lanes even in a wavefront of 64.
    let span = if statement.model.generation() >= 10 { 32 } else { 64 };
    on_registers(move |wave| {
        let other =
            |lane: usize| (lane & !(span - 1)) | ((wave.vectors[addresses][lane] as usize + offset) >> 2 & (span - 1));
        let mut values = Row::ZERO;
        if pulls {
            values = gather(wave, from, other);
        } else {
            lanes_of(wave.exec()).for_each(|lane| values[other(lane)] = wave.vectors[from][lane]);
        }
        wave.write(to, &values, wave.exec());
    })
}

fn swizzle(statement: &Statement<'_>) -> Option<Action> {
    let (to, from, pattern) = (statement.vector(0)?, statement.vector(1)?, usize::from(statement.immediate()));
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let source_of = |lane: usize| match pattern >> 12 {
        0..8 => Some((lane & 32) | (((lane & and) | or) ^ xor)),
        8..12 => Some((lane & !3) | (pattern >> (2 * (lane & 3)) & 3)),
        12..14 => {
            let rotated = if pattern >> 10 & 1 == 1 { lane + 32 - or } else { lane + or };
            Some((lane & 32) | (lane & and) | (rotated & !and & 31))
        }
        _ => None,
    };
    let sources: Vec<_> = (0..64).map(source_of).collect::<Option<_>>()?;
    on_registers(move |wave| wave.write(to, &gather(wave, from, |lane| sources[lane]), wave.exec()))
}

/// Each lane picks one of a row of 16: its own row, or with `cross` 16, the one beside it.
fn permute_rows(statement: &Statement<'_>, cross: usize) -> Option<Action> {
    statement.takes(&[&["op_sel"]])?;
    let (to, from) = (statement.vector(0)?, statement.vector(1)?);
    let (low, high) = (statement.uniform(2, Kind::Word)?, statement.uniform(3, Kind::Word)?);
    let [fetches_inactive, writes_zero] = [0, 1].map(|index| statement.bit("op_sel", index) == Some(true));
    on_registers(move |wave| {
        let (selectors, exec) = (low.read(wave) | high.read(wave) << 32, wave.exec());
        let (mut values, mut written) = (Row::ZERO, exec);
        for lane in lanes_of(exec) {
            let source = ((lane & !15) ^ cross) | (selectors >> (4 * (lane & 15)) & 15) as usize;
            if fetches_inactive || exec >> source & 1 == 1 {
                values[lane] = wave.vectors[from][source];
            } else if !writes_zero {
                written &= !(1 << lane);
            }
        }
        wave.write(to, &values, written);
    })
}

fn swap_halves(statement: &Statement<'_>) -> Option<Action> {
    let half = |index: usize| Some((statement.vector(index)?, 16 * u32::from(statement.operands[index].is_high_half?)));
    let ((first, first_shift), (second, second_shift)) = (half(0)?, half(1)?);
    on_registers(move |wave| {
        for lane in lanes_of(wave.exec()) {
            let difference =
                (wave.vectors[first][lane] >> first_shift ^ wave.vectors[second][lane] >> second_shift) & 0xffff;
            wave.vectors[first][lane] ^= difference << first_shift;
            wave.vectors[second][lane] ^= difference << second_shift;
        }
    })
}

fn move_relative(statement: &Statement<'_>) -> Option<Action> {
    statement.takes(&[])?;
    let (to, from, constant) = (statement.vector(0)?, statement.vector(1), statement.uniform(1, Kind::Word));
    let (moves_source, moves_destination) = (statement.name != "v_movreld_b32", statement.name != "v_movrels_b32");
    on_registers(move |wave| {
        let moved = |register: usize, moves: bool| register + if moves { wave.scalar(M0) as usize } else { 0 };
        let values = match (from, constant) {
            (Some(from), _) => wave.vectors.get(moved(from, moves_source)).copied(),
            (None, constant) => constant.map(|constant| Row::all(constant.read(wave) as u32)),
        };
        let to = moved(to, moves_destination);
        if to < ACCUMULATORS {
            wave.reserve_vectors(to + 1);
            wave.write(to, &values.unwrap_or(Row::POISON), wave.exec());
        }
    })
}
