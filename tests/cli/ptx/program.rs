//! Writes the CUDA that executes instances. `fixtures/ptx/harness.h` has the rest of the program.

use std::fmt::Write;

use super::instances::{Instance, Register, literal};
use super::numbers::Type;

/// The constraint and the C++ type that carry a register's value.
fn carrier(register: &Register) -> (&'static str, &'static str) {
    match (register.kind.as_str(), Type::of(&register.kind).whole_width()) {
        ("f32", _) => ("f", "float"),
        ("f64", _) => ("d", "double"),
        (_, 64) => ("l", "Cell"),
        (_, 16) => ("h", "unsigned short"),
        _ => ("r", "unsigned"),
    }
}

/// How many bits of a result reach its cell.
pub fn carried_width(register: &Register, instance: &Instance) -> u32 {
    let width = Type::of(&register.kind).whole_width();
    if width > 8 || own_register(register, instance).is_some() { width } else { 32 }
}

/// The type to declare, for a register that no constraint gives.
fn own_register(register: &Register, instance: &Instance) -> Option<&'static str> {
    match register.kind.as_str() {
        "pred" => Some("pred"),
        "e2m1x2" => Some("b8"),
        "b8" if instance.name == "mov" => Some("b8"),
        _ => None,
    }
}

fn statement(instance: &Instance) -> String {
    let (results, sources) = (instance.registers(true), instance.registers(false));
    let (mut before, mut after, mut operands) = (String::new(), String::new(), Vec::new());
    let borrows = instance.name.starts_with("sub");
    let mut names = Vec::new();
    for (number, register) in results.iter().chain(&sources).enumerate() {
        let (own, is_result) = (own_register(register, instance), number < results.len());
        before.extend(own.map(|kind| format!(".reg .{kind} r{number}; ")));
        match (own.unwrap_or(&register.kind), is_result) {
            ("pred", true) => write!(after, " selp.u32 %{number}, 1, 0, r{number};"),
            ("pred", false) => write!(before, "setp.ne.u32 r{number}, %{number}, 0; "),
            ("carry", true) => write!(after, " {}.u32 %{number}, 0, 0;", if borrows { "subc" } else { "addc" }),
            ("carry", false) if borrows => write!(before, ".reg .b32 t; sub.cc.u32 t, 0, %{number}; "),
            ("carry", false) => write!(before, ".reg .b32 t; add.cc.u32 t, %{number}, -1; "),
            (_, true) if own.is_some() => write!(after, " cvt.u32.u8 %{number}, r{number};"),
            (_, false) if own.is_some() => write!(before, "cvt.u8.u32 r{number}, %{number}; "),
            _ => Ok(()),
        }
        .unwrap();
        names.push((register.operand, format!("{}{number}", if own.is_some() { "r" } else { "%" })));
    }
    let is_shared = instance.which(&["shared", "shared::cta"]).is_some();
    for (at, slot) in instance.slots().iter().enumerate() {
        let own: Vec<_> = names.iter().filter(|(operand, _)| *operand == at).map(|(_, name)| name.as_str()).collect();
        operands.push(match literal(slot.operand_type, instance) {
            Some(text) => text,
            None if slot.is_address => {
                let is_offset = is_shared && (instance.name != "cp" || at == 0);
                format!("[%{}]", names.len() + usize::from(is_offset))
            }
            None if slot.length.is_some_and(|length| length > 1 || instance.part == "ptx_matrix") => {
                format!("{{{}}}", own.join(", "))
            }
            None => own.join("|"),
        });
    }

    let outputs = results.iter().map(carrier).enumerate();
    let outputs: Vec<_> =
        outputs.map(|(at, (letter, kind))| format!("\"={letter}\"(*({kind}*)&own.results[{at}])")).collect();
    let inputs = sources.iter().map(carrier).enumerate();
    let mut inputs: Vec<_> =
        inputs.map(|(at, (letter, kind))| format!("\"{letter}\"(as<{kind}>(own.sources[{at}]))")).collect();
    let uses_memory = instance.slots().iter().any(|slot| slot.is_address);
    let is_in_shared = is_shared || instance.part == "ptx_matrix";
    if uses_memory {
        let generic = if is_in_shared && instance.name != "cp" { "staged" } else { "own.memory" };
        inputs.extend([format!("\"l\"({generic})"), "\"r\"(offset)".to_owned()]);
    }
    after += if instance.has("async") { " cp.async.wait_all;" } else { "" };
    let text = format!("{{ {before}{} {};{after} }}", instance.text(), operands.join(", "));
    let statement = format!("asm volatile(\"{text}\" : {} : {} : \"memory\");", outputs.join(", "), inputs.join(", "));
    match instance.name.as_str() {
        "trap" | "brkpt" => format!("if (threadIdx.x > THREADS) {statement}"),
        "cvta" | "isspacep" => {
            format!("WITH_ADDRESS({is_shared}, {}, {statement})", instance.name != "cvta" || instance.has("to"))
        }
        _ if uses_memory && is_in_shared => format!("IN_SHARED({}, {statement})", instance.name == "cp"),
        _ => statement,
    }
}

/// A whole program. A few instances share a kernel, each in a block of its own, since that compiles fastest.
pub fn source(instances: &[Instance]) -> String {
    let (mut text, mut launches) = ("#include \"harness.h\"\n".to_owned(), String::new());
    for (number, chunk) in instances.chunks(16).enumerate() {
        writeln!(text, "KERNEL(kernel{number}) {{\n  OWN_CELLS\n  switch (blockIdx.x) {{").unwrap();
        for (block, instance) in chunk.iter().enumerate() {
            writeln!(text, "    case {block}: {} break;", statement(instance)).unwrap();
        }
        text += "  }\n}\n";
        writeln!(launches, "  kernel{number}<<<{}, THREADS>>>(all + {} * THREADS);", chunk.len(), 16 * number).unwrap();
    }
    format!("{text}void launch(Cells* all) {{\n{launches}}}\n")
}
