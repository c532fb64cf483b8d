//! Writes the C++ for a statement's instructions. `toolchains/hip/compat/ptx.h` has what it calls.

use std::collections::BTreeSet;

use super::Untranslatable;
use super::forms::{self, Reading};
use super::registers::{Registers, as_identifier};
use super::syntax::{Instruction, Item, Operand, refuse};
use super::table::Slot;
use super::values;

type Result<T> = std::result::Result<T, Untranslatable>;

const SINK: &str = "kw_unused";

#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// On one line. It needs the variables below, and `kw_carry` if it reads or writes that.
    pub code: String,
    pub parts: BTreeSet<&'static str>,
    pub declared: BTreeSet<String>,
    /// The variables that an earlier statement has declared.
    pub borrowed: BTreeSet<String>,
    pub reads_earlier_carry: bool,
    pub writes_carry: bool,
}

struct Writer<'a> {
    steps: Steps,
    operands: usize,
    registers: &'a mut Registers,
    labels: BTreeSet<String>,
    /// Whether the carry flag has surely been set by now.
    has_own_carry: bool,
}

fn label(name: &str) -> String {
    format!("kw_label_{}", as_identifier(name))
}

impl Steps {
    pub(super) fn write(items: &[Item<'_>], operands: usize, registers: &mut Registers) -> Result<Self> {
        let steps = Self { parts: ["ptx"].into(), ..Self::default() };
        let mut writer = Writer { steps, operands, registers, labels: BTreeSet::new(), has_own_carry: false };
        for item in items {
            if let Item::Label(name) = item
                && !writer.labels.insert(label(name))
            {
                return Err(refuse(name));
            }
        }
        let mut lines = Vec::new();
        for item in items {
            match item {
                Item::Open => writer.registers.open(),
                Item::Close => writer.registers.close(),
                Item::Register { name, is_predicate } => {
                    writer.steps.declared.insert(writer.registers.declare(name, *is_predicate));
                }
                Item::Label(name) => {
                    writer.has_own_carry = false;
                    lines.push(format!("{}:;", label(name)));
                }
                Item::Instruction(instruction) => {
                    let guard = instruction.guard.as_ref().map(|words| writer.value(words, "pred")).transpose()?;
                    let guard = guard.map(|predicate| format!("if ({predicate}) ")).unwrap_or_default();
                    lines.push(format!("{guard}{};", writer.instruction(instruction)?));
                }
            }
        }
        Ok(Self { code: lines.join(" "), ..writer.steps })
    }
}

impl Writer<'_> {
    fn instruction(&mut self, instruction: &Instruction<'_>) -> Result<String> {
        if let ("bra" | "bra.uni", [Operand::Value(target)]) = (instruction.name, &instruction.operands[..]) {
            let target = target.concat();
            return self.labels.get(&label(&target)).map(|to| format!("goto {to}")).ok_or_else(|| refuse(&target));
        }
        for reading in forms::readings(instruction.name) {
            let written = reading.operands.iter().filter(|notation| !notation.ends_with("carry"));
            let slots: Vec<_> = written.map(|notation| Slot::of(notation, &reading.words, &reading.types)).collect();
            if slots.len() == instruction.operands.len()
                && slots.iter().zip(&instruction.operands).all(|(slot, operand)| self.fits(slot, operand))
            {
                return self.call(instruction, &reading, &slots);
            }
        }
        Err(refuse(instruction.name))
    }

    fn fits(&self, slot: &Slot<'_>, operand: &Operand<'_>) -> bool {
        match operand {
            Operand::Address(_) => slot.is_address,
            Operand::Vector(items) => slot.length == Some(items.len()) || (slot.length.is_none() && items.len() == 1),
            Operand::Value(words) => {
                let register = words.first().and_then(|word| self.registers.get(word));
                let is_predicate = register.is_some_and(|register| register.is_predicate);
                !slot.is_address && slot.length.unwrap_or(1) == 1 && (!is_predicate || slot.operand_type == "pred")
            }
        }
    }

    fn call(&mut self, instruction: &Instruction<'_>, reading: &Reading<'_>, slots: &[Slot<'_>]) -> Result<String> {
        let (mut assignment, mut arguments) = (String::new(), Vec::new());
        for (slot, operand) in slots.iter().zip(&instruction.operands).filter(|(slot, _)| !slot.is_dropped) {
            let items: Vec<&[&str]> = match operand {
                Operand::Value(words) if slot.may_have_second => words.splitn(2, |word| *word == "|").collect(),
                Operand::Value(words) | Operand::Address(words) => vec![words],
                Operand::Vector(items) => items.iter().map(Vec::as_slice).collect(),
            };
            let spell = |words| if slot.is_written { self.target(words) } else { self.value(words, slot.operand_type) };
            let items = items.into_iter().map(spell).collect::<Result<Vec<_>>>()?.join(", ");
            match (slot.is_written, slot.length.is_some() || slot.may_have_second) {
                (true, true) => assignment = format!("kw_tie({items}) = "),
                (true, false) => assignment = format!("{items} = "),
                (false, true) => arguments.push(format!("kw_list({items})")),
                (false, false) => arguments.push(items),
            }
        }
        let [reads, writes] = ["<carry", ">carry"].map(|use_| reading.operands.iter().any(|other| other == use_));
        arguments.extend((reads || writes).then(|| "kw_carry".to_owned()));
        // A step that may be skipped passes the earlier flag on.
        let may_be_skipped = instruction.guard.is_some() || !self.labels.is_empty();
        self.steps.reads_earlier_carry |= (reads || (writes && may_be_skipped)) && !self.has_own_carry;
        self.steps.writes_carry |= writes;
        self.has_own_carry |= writes && instruction.guard.is_none();
        self.steps.parts.insert(reading.part);

        let constant = |word: &&str| format!("KW_{}", word.to_ascii_uppercase().replace("::", "_").replace('.', "_"));
        let words: Vec<_> = reading.words.iter().map(constant).collect();
        Ok(format!("{assignment}kw_ptx_{}<{}>({})", reading.function, words.join(", "), arguments.join(", ")))
    }

    /// One of the statement's operands, or a declared register.
    fn variable(&mut self, word: &str) -> Option<String> {
        if let Some(number) = word.strip_prefix('%').and_then(|digits| digits.parse::<usize>().ok()) {
            return (number < self.operands).then(|| format!("kw_op[{number}]"));
        }
        let variable = self.registers.get(word)?.variable.clone();
        if !self.steps.declared.contains(&variable) {
            self.steps.borrowed.insert(variable.clone());
        }
        Some(variable)
    }

    fn target(&mut self, words: &[&str]) -> Result<String> {
        match words {
            ["_"] => {
                self.steps.declared.insert(SINK.to_owned());
                Ok(SINK.to_owned())
            }
            [word] => self.variable(word).ok_or_else(|| refuse(word)),
            _ => Err(refuse(&words.concat())),
        }
    }

    fn value(&mut self, words: &[&str], operand_type: &str) -> Result<String> {
        if let Some(bits) = values::real(words, operand_type) {
            return Ok(bits);
        }
        if let Some(word) = values::fault_in_expression(words) {
            return Err(refuse(word));
        }
        let is_real = operand_type.contains('f');
        let mut spelt = Vec::new();
        for &word in words {
            spelt.push(if let Some(variable) = self.variable(word) {
                variable
            } else if is_real {
                return Err(refuse(word));
            } else if let Some(call) = values::special_register(word) {
                self.steps.parts.insert("ptx_threads");
                call
            } else if values::is_operator(word) {
                word.to_owned()
            } else {
                values::integer(word).ok_or_else(|| refuse(word))?
            });
        }
        Ok(spelt.join(" "))
    }
}
