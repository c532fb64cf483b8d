//! The vector unit's arithmetic, in all its encodings.

pub mod compare;
mod convert;
mod division;
mod dot;
mod dpp;
mod eight_bit;
mod float;
mod integer;
mod lane;
mod operands;
mod packed;
pub mod real;
mod rounding;
mod step;

use self::dpp::Dpp;
use self::lane::{Implicit, Operation};
use self::operands::{Destination, Field, Finish, Origin, Rest, Source, precision};
use self::step::Step;
use super::syntax::{Kind, Operand, Place, Statement};
use super::{Action, Flow, action};
use crate::machine::wave::VCC;

const SDWA_MODIFIERS: &[&str] = &["dst_sel", "dst_unused", "src0_sel", "src1_sel"];
const PACKED_MODIFIERS: &[&str] = &["op_sel", "op_sel_hi", "neg_lo", "neg_hi", "clamp"];

pub fn decode(statement: &Statement<'_>) -> Option<Action> {
    let name = statement.name.strip_prefix("v_")?;
    if let Some(name) = name.strip_prefix("pk_") {
        return both(packed::halves(name, statement)?);
    }
    let step = if name.contains("_mix") { packed::mixed(name, statement)? } else { single(name, statement)? };
    action(move |wave, context| {
        let indexed;
        let step = if wave.indexed_operands == 0 {
            &step
        } else {
            indexed = step.indexed(wave);
            &indexed
        };
        let lanes = step.compute(wave, &mut context.operands, &mut context.results[0])?;
        step.commit(wave, &mut context.results[0], lanes);
        Ok(Flow::Next)
    })
}

pub fn decode_dual(first: &Statement<'_>, second: &Statement<'_>) -> Option<Action> {
    let step = |statement: &Statement<'_>| single(statement.name.strip_prefix("v_dual_")?, statement);
    both([step(first)?, step(second)?])
}

/// Both steps read their sources before either writes.
fn both([first, second]: [Step; 2]) -> Option<Action> {
    action(move |wave, context| {
        let [first_results, second_results] = &mut *context.results;
        let lanes = first.compute(wave, &mut context.operands, first_results)?;
        second.compute(wave, &mut context.operands, second_results)?;
        first.commit(wave, first_results, lanes);
        second.commit(wave, second_results, lanes);
        Ok(Flow::Next)
    })
}

fn operation(name: &str, statement: &Statement<'_>) -> Option<Operation> {
    compare::operation(name)
        .or_else(|| integer::operation(name, statement.has("clamp")))
        .or_else(|| float::operation(name))
        .or_else(|| convert::operation(name))
        .or_else(|| eight_bit::operation(name).filter(|_| statement.model.arch == "gfx942"))
        .or_else(|| dot::operation(name, statement))
}

fn single(name: &str, statement: &Statement<'_>) -> Option<Step> {
    let own = if name.starts_with("dot") { PACKED_MODIFIERS } else { &["op_sel", "clamp", "mul", "div"] };
    statement.takes(&[own, SDWA_MODIFIERS, dpp::MODIFIERS])?;
    let operation = operation(name, statement)?;
    let writes_exec = name.starts_with("cmpx_");
    let mut operands = statement.operands.as_slice();
    let target = if operation.result.is_some() { Some(operands.split_off_first()?) } else { None };
    // From gfx10 on, a comparison that writes EXEC writes nothing else.
    let names_flags = operation.has_flag && !(writes_exec && operands.len() == 2);
    let flags = if names_flags { Some(operands.split_off_first()?.scalar()?) } else { None };

    let mut sources = Vec::new();
    for (index, (operand, &kind)) in operands.iter().zip(&operation.sources).enumerate() {
        let mut source = Source::of(&true_half(operand, kind, statement), kind)?;
        if let Some(field) = ["src0_sel", "src1_sel"].get(index).and_then(|modifier| statement.text(modifier)) {
            source.field = Field::named(field)?;
        } else if statement.bit("op_sel", index) == Some(true) {
            source.field = Field::half(true);
        }
        sources.push(source);
    }
    let destination = match target.zip(operation.result) {
        Some((target, kind)) => Some(destination(name, &true_half(target, kind, statement), kind, statement)?),
        None => None,
    };
    if let Some(&kind) = operation.sources.get(sources.len()) {
        sources.push(implicit_source(operation.implicit, kind, destination)?);
    }
    if sources.len() != operation.sources.len() || operands.len() > sources.len() {
        return None;
    }
    let (dpp, finish) = (Dpp::of(statement).map(Box::new), finish(&operation, statement));
    Some(Step { operation, sources, dpp, finish, destination, flags, writes_exec, plain: None }.prepared())
}

/// In gfx11's short encodings, a 16-bit operand's top bit picks the high half. LLVM before 20 prints it as a number.
fn true_half(operand: &Operand, kind: Kind, statement: &Statement<'_>) -> Operand {
    let is_short_encoding = statement.listed.word >> 31 == 0;
    match operand.place {
        Place::Vector(register @ 128..)
            if kind.bits() == 16 && is_short_encoding && statement.model.generation() >= 11 =>
        {
            Operand { place: Place::Vector(register - 128), is_high_half: Some(true), ..*operand }
        }
        _ => *operand,
    }
}

fn implicit_source(implicit: Option<Implicit>, kind: Kind, destination: Option<Destination>) -> Option<Source> {
    match implicit {
        Some(Implicit::Destination) => {
            let Destination { register, field, .. } = destination?;
            Some(Source { field, ..Source::plain(Origin::Vector(register), kind) })
        }
        Some(Implicit::LaneIndex) => Some(Source::plain(Origin::LaneIndex, kind)),
        Some(Implicit::IeeeMode) => Some(Source::plain(Origin::IeeeMode, kind)),
        None if kind == Kind::Bit => Source::of(&Operand::at(Place::Scalar(VCC)), kind),
        None => None,
    }
}

fn destination(name: &str, target: &Operand, kind: Kind, statement: &Statement<'_>) -> Option<Destination> {
    let (field, rest) = if let Some(field) = statement.text("dst_sel") {
        let rest = match statement.text("dst_unused")? {
            "UNUSED_PAD" => Rest::Zero,
            "UNUSED_SEXT" => Rest::Sign,
            _ => Rest::Kept,
        };
        (Field::named(field)?, rest)
    } else if kind.bits() == 16 {
        let is_selected = statement.list("op_sel").is_some_and(|bits| bits.last() == Some(&1));
        // gfx9 clears the high half, except in the instructions that it gave `op_sel`.
        let is_selectable = !name.contains("legacy")
            && (statement.operands.len() == 4 && !name.starts_with("madak") && !name.starts_with("madmk")
                || matches!(name, "add_i16" | "sub_i16" | "cvt_pk_fp8_f32" | "cvt_pk_bf8_f32"));
        let keeps = statement.model.generation() >= 10 || is_selectable;
        (Field::half(target.is_high_half == Some(true) || is_selected), if keeps { Rest::Kept } else { Rest::Zero })
    } else {
        (Field::WHOLE, Rest::Zero)
    };
    let is_wide = kind.bits() == 64;
    (target.count == 1 + usize::from(is_wide)).then_some(Destination {
        register: target.vector()?,
        is_wide,
        field,
        rest,
    })
}

fn finish(operation: &Operation, statement: &Statement<'_>) -> Option<Finish> {
    precision(operation.result?)?;
    let factor = statement.number("mul").unwrap_or(1) as f64 / statement.number("div").unwrap_or(1) as f64;
    let clamps = statement.has("clamp");
    (clamps || factor != 1.0).then_some(Finish { factor, clamps })
}
