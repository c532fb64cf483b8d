//! One vector operation with its operands. Packed and dual instructions are two of them.

use super::dpp::Dpp;
use super::lane::{Inputs, Operation, Rounds};
use super::operands::{Destination, Finish, Origin, Source, flush, precision};
use crate::isa::syntax::{Kind, Uniform};
use crate::machine::mode::Rounding;
use crate::machine::wave::{ACCUMULATORS, EXEC, M0, Row, Wave, join};
use crate::machine::{Fault, Outcome, Results};
use crate::protocol::ProblemKind;

#[derive(Clone)]
pub struct Step {
    pub operation: Operation,
    pub sources: Vec<Source>,
    pub dpp: Option<Box<Dpp>>,
    pub finish: Option<Finish>,
    pub destination: Option<Destination>,
    /// The scalar register that takes the flags.
    pub flags: Option<u8>,
    pub writes_exec: bool,
    /// Its sources, if it only has to fetch them and compute, as most do in the usual mode.
    pub plain: Option<Vec<Fetch>>,
}

/// How to get at a source with the least work.
#[derive(Clone)]
pub enum Fetch {
    Registers(usize, usize),
    Constant(Box<[Row; 2]>),
    Copy(Source),
}

impl Fetch {
    fn of(source: &Source) -> Self {
        match source.origin {
            _ if source.is_modified() => Self::Copy(*source),
            Origin::Vector(register) => Self::Registers(register, register + usize::from(source.kind.bits() == 64)),
            Origin::Uniform(Uniform::Constant(value)) => {
                Self::Constant(Box::new([Row::all(value as u32), Row::all((value >> 32) as u32)]))
            }
            _ => Self::Copy(*source),
        }
    }
}

impl Step {
    pub fn prepared(self) -> Self {
        let is_plain = self.dpp.is_none() && self.finish.is_none() && self.operation.flushes != Some(true);
        Self { plain: is_plain.then(|| self.sources.iter().map(Fetch::of).collect()), ..self }
    }

    /// Fills `results`, and returns the lanes that are to be written.
    #[inline(always)]
    pub fn compute(&self, wave: &Wave, room: &mut [[Row; 2]; 4], results: &mut Results) -> Outcome<u64> {
        let Some(fetches) = self.plain.as_ref().filter(|_| wave.mode.is_like_the_hosts()) else {
            return self.compute_in_full(wave, room, results);
        };
        let mut inputs: Inputs<'_> = [[&Row::ZERO; 2]; 4];
        for ((input, fetch), room) in inputs.iter_mut().zip(fetches).zip(room) {
            *input = match fetch {
                Fetch::Registers(low, high) => [&wave.vectors[*low], &wave.vectors[*high]],
                Fetch::Constant(rows) => rows.each_ref(),
                Fetch::Copy(source) => {
                    source.load(wave, room);
                    if source.is_modified() {
                        source.modify(room);
                    }
                    room.each_ref()
                }
            };
        }
        (self.operation.compute)(&inputs, results, wave.lanes);
        Ok(wave.exec())
    }

    #[inline(never)]
    fn compute_in_full(&self, wave: &Wave, room: &mut [[Row; 2]; 4], results: &mut Results) -> Outcome<u64> {
        let (operation, mode, mut lanes) = (&self.operation, wave.mode, wave.exec());
        let mut inputs: Inputs<'_> = [[&Row::ZERO; 2]; 4];
        for (index, (source, room)) in self.sources.iter().zip(room).enumerate() {
            let flushes = precision(source.kind).is_some_and(|it| operation.flushes.unwrap_or(mode.flushes_inputs(it)));
            let dpp = self.dpp.as_ref().filter(|_| index == 0);
            source.load(wave, room);
            if let Some(dpp) = dpp {
                dpp.apply(&mut room[1], lanes);
                lanes = dpp.apply(&mut room[0], lanes);
            }
            source.modify(room);
            let [low, high] = room;
            if flushes {
                flush(source.kind, low, high);
            }
            inputs[index] = [low, high];
        }
        (operation.compute)(&inputs, results, wave.lanes);
        if let Some((kind, precision)) = operation.result.and_then(|kind| Some((kind, precision(kind)?))) {
            if mode.rounding(precision) != Rounding::NearestEven {
                self.round(kind, mode.rounding(precision), &inputs, results)?;
            }
            if kind == Kind::Half && mode.saturates_halves() {
                return Err(unsupported("half-precision arithmetic that saturates"));
            }
            if let Some(finish) = self.finish {
                finish.apply(kind, mode, results);
            }
            if operation.flushes.unwrap_or(mode.flushes_results(precision)) {
                flush(kind, &mut results.low, &mut results.high);
            }
        }
        Ok(lanes)
    }

    #[cold]
    fn round(&self, kind: Kind, rounding: Rounding, inputs: &Inputs<'_>, results: &mut Results) -> Outcome<()> {
        let directed = match self.operation.rounds {
            Rounds::Regardless => return Ok(()),
            Rounds::OnlyToNearest => return Err(unsupported("this instruction with directed rounding")),
            Rounds::As(directed) => directed,
        };
        for (lane, (low, high)) in results.low.iter_mut().zip(results.high.iter_mut()).enumerate() {
            let operands = std::array::from_fn(|index| join(inputs[index][0][lane], inputs[index][1][lane]));
            let bits = directed.apply(self.operation.sources[0], kind, operands, rounding);
            (*low, *high) = (bits as u32, (bits >> 32) as u32);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn commit(&self, wave: &mut Wave, results: &mut Results, lanes: u64) {
        if let Some(destination) = &self.destination {
            destination.write(wave, results, lanes);
        }
        if self.operation.has_flag {
            let bits = |half: &[u32]| half.iter().enumerate().fold(0, |bits, (lane, flag)| bits | flag << lane);
            let high = if wave.lanes == 64 { bits(&results.flag[32..]) } else { 0 };
            let mask = join(bits(&results.flag[..32]), high) & lanes;
            if let Some(register) = self.flags {
                wave.set_mask(register, mask);
            }
            if self.writes_exec {
                wave.set_mask(EXEC, mask);
            }
        }
    }

    /// The step that this is while `s_set_gpr_idx_on` holds.
    #[cold]
    pub fn indexed(&self, wave: &mut Wave) -> Self {
        let (mut step, index, operands) = (self.clone(), wave.scalar(M0) as usize & 0xff, wave.indexed_operands);
        wave.reserve_vectors((wave.vectors.len() + index).min(3 * ACCUMULATORS));
        for (position, source) in step.sources.iter_mut().enumerate().take(3) {
            if let Origin::Vector(register) = &mut source.origin {
                *register += index * (operands as usize >> position & 1);
            }
        }
        if let Some(destination) = &mut step.destination {
            destination.register += index * (operands as usize >> 3 & 1);
        }
        step.prepared()
    }
}

fn unsupported(what: &str) -> Box<Fault> {
    Fault::new(ProblemKind::UnsupportedInstruction, format!("{what} is not simulated"))
}
