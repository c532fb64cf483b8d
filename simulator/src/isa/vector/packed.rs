//! Instructions on two values in each lane, and those that mix half with single precision.

use half::f16;

use super::lane::{Operation, ternary};
use super::operands::{Destination, Field, Origin, Rest, Source};
use super::step::Step;
use super::{PACKED_MODIFIERS, finish, implicit_source, operation};
use crate::isa::syntax::{Kind, Operand, Place, Statement, Uniform};

fn step(
    operation: Operation,
    sources: Vec<Source>,
    destination: Destination,
    statement: &Statement<'_>,
) -> Option<Step> {
    let finish = finish(&operation, statement);
    let is_whole = sources.len() == operation.sources.len();
    let destination = Some(destination);
    is_whole.then_some(
        Step { operation, sources, dpp: None, finish, destination, flags: None, writes_exec: false, plain: None }
            .prepared(),
    )
}

/// The steps that give the low and the high value.
pub fn halves(name: &str, statement: &Statement<'_>) -> Option<[Step; 2]> {
    statement.takes(&[PACKED_MODIFIERS])?;
    let operation = operation(name, statement)?;
    let (register, result) = (statement.vector(0)?, operation.result?);
    let half = |is_high: bool| {
        let destination = match result.bits() {
            16 => Destination { register, is_wide: false, field: Field::half(is_high), rest: Rest::Kept },
            _ => Destination {
                register: register + usize::from(is_high),
                is_wide: false,
                field: Field::WHOLE,
                rest: Rest::Zero,
            },
        };
        let (select, negate) = if is_high { ("op_sel_hi", "neg_hi") } else { ("op_sel", "neg_lo") };
        let mut sources = Vec::new();
        if name == "mov_b32" {
            // Each half of the result comes from a source of its own.
            let index = usize::from(is_high);
            let takes_high = statement.bit("op_sel", index) == Some(true);
            sources.push(element(statement.operands.get(1 + index)?, result, takes_high)?);
        }
        for (index, (operand, &kind)) in
            statement.operands[1..].iter().zip(&operation.sources).enumerate().skip(sources.len())
        {
            let source = element(operand, kind, statement.bit(select, index).unwrap_or(is_high))?;
            sources.push(Source { is_negated: statement.bit(negate, index) == Some(true), ..source });
        }
        if let Some(&kind) = operation.sources.get(sources.len()) {
            sources.push(implicit_source(operation.implicit, kind, Some(destination))?);
        }
        step(operation.clone(), sources, destination, statement)
    };
    Some([half(false)?, half(true)?])
}

/// One of the two values in an operand.
fn element(operand: &Operand, kind: Kind, is_high: bool) -> Option<Source> {
    let source = Source::of(operand, kind)?;
    if kind.bits() == 16 {
        return Some(Source { field: Field::half(is_high), ..source });
    }
    let origin = match operand.place {
        Place::Vector(register) => Origin::Vector(register + usize::from(is_high)),
        Place::Scalar(register) => Origin::Uniform(Uniform::Word(register + u8::from(is_high))),
        Place::Integer(number) if is_high => Origin::Uniform(Uniform::Constant((number >> 32) as u64)),
        _ if is_high => Origin::Uniform(Uniform::Constant(0)),
        _ => source.origin,
    };
    Some(Source { origin, ..source })
}

/// A multiply-add in single precision, of which any source and the result may be a half.
pub fn mixed(name: &str, statement: &Statement<'_>) -> Option<Step> {
    statement.takes(&[PACKED_MODIFIERS])?;
    let to_half = || ternary(|a: f32, b: f32, c: f32| f16::from_f32(a.mul_add(b, c))).only_to_nearest();
    let (operation, field) = match name {
        "fma_mix_f32" => (operation("fma_f32", statement)?, Field::WHOLE),
        "fma_mixlo_f16" => (to_half(), Field::half(false)),
        "fma_mixhi_f16" => (to_half(), Field::half(true)),
        _ => return None,
    };
    let mut sources = Vec::new();
    for (index, operand) in statement.operands[1..].iter().enumerate() {
        sources.push(if statement.bit("op_sel_hi", index) == Some(true) {
            let field = Field::half(statement.bit("op_sel", index) == Some(true));
            Source { kind: Kind::Single, field, is_widened: true, ..Source::of(operand, Kind::Half)? }
        } else {
            Source::of(operand, Kind::Single)?
        });
    }
    let destination = Destination { register: statement.vector(0)?, is_wide: false, field, rest: Rest::Kept };
    step(operation, sources, destination, statement)
}
