//! One vector operation with its operands. Packed and dual instructions are two of them.

use super::dpp::Dpp;
use super::lane::{Inputs, Operation, Rounds};
use super::operands::{Destination, Finish, Origin, Source, flush, precision};
use crate::isa::syntax::Kind;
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
}

impl Step {
    /// Fills `results`, and returns the lanes that are to be written.
    #[inline]
    pub fn compute(&self, wave: &Wave, room: &mut [[Row; 2]; 4], results: &mut Results) -> Outcome<u64> {
        let (operation, mode, mut lanes) = (&self.operation, wave.mode, wave.exec());
        let minds_mode = !mode.is_like_the_hosts() || operation.flushes == Some(true);
        let mut inputs: Inputs<'_> = [[&[0; 64]; 2]; 4];
        for (index, (source, room)) in self.sources.iter().zip(room).enumerate() {
            let flushes = minds_mode
                && precision(source.kind).is_some_and(|it| operation.flushes.unwrap_or(mode.flushes_inputs(it)));
            let dpp = self.dpp.as_ref().filter(|_| index == 0);
            if let Origin::Vector(register) = source.origin
                && !(flushes || source.is_modified() || dpp.is_some())
            {
                let last = register + usize::from(source.kind.bits() == 64);
                inputs[index] = [&wave.vectors[register], &wave.vectors[last]];
                continue;
            }
            source.load(wave, room);
            if let Some(dpp) = dpp {
                dpp.apply(&mut room[1], lanes);
                lanes = dpp.apply(&mut room[0], lanes);
            }
            if source.is_modified() {
                source.modify(room);
            }
            let [low, high] = room;
            if flushes {
                flush(source.kind, low, high);
            }
            inputs[index] = [low, high];
        }
        (operation.compute)(&inputs, results, wave.lanes);
        if (minds_mode || self.finish.is_some())
            && let Some((kind, precision)) = operation.result.and_then(|kind| Some((kind, precision(kind)?)))
        {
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
        for (lane, (low, high)) in results.low.iter_mut().zip(&mut results.high).enumerate() {
            let operands = std::array::from_fn(|index| join(inputs[index][0][lane], inputs[index][1][lane]));
            let bits = directed.apply(self.operation.sources[0], kind, operands, rounding);
            (*low, *high) = (bits as u32, (bits >> 32) as u32);
        }
        Ok(())
    }

    #[inline]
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
        step
    }
}

fn unsupported(what: &str) -> Box<Fault> {
    Fault::new(ProblemKind::UnsupportedInstruction, format!("{what} is not simulated"))
}
