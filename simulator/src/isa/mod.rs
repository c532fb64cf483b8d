//! What each instruction does. LLVM turns the bits into text, and this turns the text into a closure.
//!
//! Whatever is not recognised in full, down to its modifiers, gives `None` and stops the run by name.

mod control;
mod cross_lane;
mod matrix;
mod memory;
mod scalar;
mod syntax;
#[cfg(test)]
mod tests;
mod vector;

use self::syntax::Statement;
use crate::machine::wave::Wave;
use crate::machine::{Context, Outcome};
use crate::protocol::Model;

/// Where a wavefront goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(u64),
    Call(u64),
    Barrier,
    /// It waits for another wavefront, which should get a turn.
    Sleep,
    /// Likewise, and this instruction is tried again.
    Retry,
    End,
}

type Action = Box<dyn Fn(&mut Wave, &mut Context<'_>) -> Outcome<Flow> + Send + Sync>;

/// An instruction as the disassembler gave it.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub text: &'a str,
    /// The first word of its encoding. Some fields are simpler to take from there than from their text.
    pub word: u32,
    /// The address of the instruction after it.
    pub next: u64,
}

pub struct Instruction {
    action: Action,
    /// How many vector registers it needs to exist.
    vectors: usize,
}

impl Instruction {
    pub fn decode(listed: Listed<'_>, model: &Model) -> Option<Self> {
        let statements: Vec<_> =
            listed.text.split("::").map(|text| Statement::parse(text, listed, model)).collect::<Option<_>>()?;
        let action = match statements.as_slice() {
            [one] if one.name.starts_with("v_") => {
                cross_lane::decode(one).or_else(|| matrix::decode(one)).or_else(|| vector::decode(one))
            }
            [one] if one.name.starts_with("s_") => {
                control::decode(one).or_else(|| scalar::decode(one)).or_else(|| memory::decode(one))
            }
            [one] => cross_lane::decode(one).or_else(|| memory::decode(one)),
            [first, second] => vector::decode_dual(first, second),
            _ => None,
        }?;
        Some(Self { action, vectors: statements.iter().map(Statement::vectors_needed).max()? })
    }

    #[inline]
    pub fn execute(&self, wave: &mut Wave, context: &mut Context<'_>) -> Outcome<Flow> {
        wave.reserve_vectors(self.vectors);
        (self.action)(wave, context)
    }
}

fn action(run: impl Fn(&mut Wave, &mut Context<'_>) -> Outcome<Flow> + Send + Sync + 'static) -> Option<Action> {
    Some(Box::new(run))
}

/// An instruction that only changes registers.
fn on_registers(run: impl Fn(&mut Wave) + Send + Sync + 'static) -> Option<Action> {
    action(move |wave, _| {
        run(wave);
        Ok(Flow::Next)
    })
}

/// The low `bits` bits, from 0 to 64.
fn low_bits(value: u64, bits: u32) -> u64 {
    if bits >= 64 { value } else { value & ((1 << bits) - 1) }
}

/// The low `bits` bits as a signed number, from 0 to 64.
fn signed(value: u64, bits: u32) -> i64 {
    if bits == 0 { 0 } else { (value << (64 - bits)) as i64 >> (64 - bits) }
}
