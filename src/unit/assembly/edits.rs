//! Puts the translations of a file's PTX in place. HIP and the emulator get the same text.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::statement::Statement;
use crate::ptx::Steps;
use crate::unit::edits::Edits;

const UNTRANSLATED: &str = "KERNELWRIGHT_UNTRANSLATED_PTX";
const MACROS_PART: &str = "inline_ptx";

#[derive(Clone, Debug)]
pub(super) struct Variant {
    /// `None` if the statement can have no other.
    pub text: Option<String>,
    pub steps: Steps,
}

#[derive(Clone, Debug)]
pub(super) struct Translated {
    pub statement: Statement,
    /// The brace that opens the function around it.
    pub function: Option<usize>,
    pub variants: Vec<Variant>,
}

/// One file's PTX.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub(super) translated: Vec<Translated>,
    pub(super) set_aside: Vec<Statement>,
    /// Where something is not translated, with the word that stops it.
    pub refusals: Vec<(usize, String)>,
    pub refusals_in_classes: BTreeSet<usize>,
    /// Whether any statement of the tree reads a carry flag that another has set.
    pub(super) passes_carry: bool,
}

fn declaration<'a>(variables: impl Iterator<Item = &'a String>) -> String {
    let variables: Vec<_> = variables.map(|name| format!("{name} = 0")).collect();
    if variables.is_empty() { String::new() } else { format!("KERNELWRIGHT_PTX_REGISTERS({}); ", variables.join(", ")) }
}

impl Assembly {
    /// The keywords of the statements that count on warps of 32 lanes.
    pub fn on_warps(&self) -> impl Iterator<Item = usize> {
        let is_on_warp = |variant: &Variant| {
            let names =
                ["laneid", "lanemask", "warpid", "shfl", "vote", "match", "redux", "activemask", "matrix", "mma"];
            variant.steps.code.split("kw_ptx_").skip(1).any(|call| {
                let function = call.split(['<', '(']).next().unwrap_or_default();
                names.iter().any(|name| function.contains(name))
            })
        };
        self.translated.iter().filter(move |one| one.variants.iter().any(is_on_warp)).map(|one| one.statement.keyword)
    }

    /// Returns the parts that the edits need.
    pub fn edit(&self, edits: &mut Edits<'_>) -> BTreeSet<&'static str> {
        let mut parts = BTreeSet::new();
        for statement in &self.set_aside {
            rename(statement, UNTRANSLATED, edits);
            parts.insert(MACROS_PART);
        }
        for in_function in self.translated.chunk_by(|a, b| a.function.is_some() && a.function == b.function) {
            // A register that several statements use lives as long as their function.
            let variants = in_function.iter().flat_map(|one| &one.variants);
            let shared: BTreeSet<_> = variants.flat_map(|variant| &variant.steps.borrowed).collect();
            if let Some(brace) = in_function[0].function.filter(|_| !shared.is_empty()) {
                edits.after(brace, format!(" {}", declaration(shared.iter().copied()).trim_end()));
            }
            for Translated { statement, variants, .. } in in_function {
                rewrite(statement, &self.code(variants, &shared, &mut parts), edits);
            }
            parts.insert(MACROS_PART);
        }
        parts
    }

    fn code(&self, variants: &[Variant], shared: &BTreeSet<&String>, parts: &mut BTreeSet<&'static str>) -> String {
        let (mut code, mut seen) = (String::new(), BTreeSet::new());
        for (number, Variant { text, steps }) in variants.iter().filter(|one| seen.insert(&one.text)).enumerate() {
            parts.extend(&steps.parts);
            let mut own = declaration(steps.declared.iter().filter(|name| !shared.contains(name)));
            if steps.reads_earlier_carry || steps.writes_carry {
                let flag = if self.passes_carry { "& kw_carry = kw_ptx_last_carry()" } else { " kw_carry = false" };
                let _ = write!(own, "bool{flag}; ");
                parts.extend(self.passes_carry.then_some("ptx_carry"));
            }
            let Some(text) = text else { return own + &steps.code };
            let steps = steps.code.replace("kw_label_", &format!("kw_label{number}_"));
            let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
            let escaped = escaped.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
            let _ = write!(code, "if constexpr (KERNELWRIGHT_PTX_IS(\"{escaped}\")) {{ {own}{steps} }} else ");
        }
        format!("{code}{UNTRANSLATED}();")
    }
}

fn rename(statement: &Statement, name: &str, edits: &mut Edits<'_>) {
    edits.replace(statement.keyword, name);
    edits.erase(statement.keyword + 1..statement.text.start - 1);
}

/// The text and the operands' expressions stay where they are, so lines keep their numbers.
fn rewrite(statement: &Statement, code: &str, edits: &mut Edits<'_>) {
    rename(statement, "KERNELWRIGHT_PTX", edits);
    edits.before(statement.text.end, format!(", ({code})"));
    statement.punctuation.iter().for_each(|&token| edits.replace(token, ""));
    for operand in statement.operands.iter().flatten() {
        edits.before(operand.constraint.start, if operand.is_output { ", kw_out(" } else { ", kw_in(" });
        edits.replace(operand.constraint.end, ", ");
    }
}
