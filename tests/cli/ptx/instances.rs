//! Spells out the instructions that the table of forms allows.

use super::table::{self, Form, Slot};

#[derive(Clone, Debug)]
pub struct Instance {
    pub name: String,
    pub part: &'static str,
    pub modifiers: Vec<String>,
    pub types: Vec<String>,
    operands: Vec<String>,
}

/// One register of an operand.
#[derive(Clone, Debug)]
pub struct Register {
    pub operand: usize,
    pub kind: String,
}

/// The operands that are literals, with their text.
pub fn literal(kind: &str, instance: &Instance) -> Option<String> {
    let mix = instance.text().len() + instance.operands.len();
    Some(match kind {
        "table" => "0xca".to_owned(),
        "size" if instance.has("ca") => [4, 8, 16][mix % 3].to_string(),
        "size" => "16".to_owned(),
        "mask" => "0xffffffff".to_owned(),
        "barrier" => "1".to_owned(),
        "fraction" => "0.5".to_owned(),
        _ => return None,
    })
}

impl Instance {
    pub fn text(&self) -> String {
        // ptxas wants `.b1`'s operation after the types.
        let (after, before): (Vec<_>, Vec<_>) = self
            .modifiers
            .iter()
            .partition(|word| self.name == "mma" && ["and", "xor", "popc"].contains(&word.as_str()));
        let words = [&self.name].into_iter().chain(before).chain(&self.types).chain(after);
        words.map(String::as_str).collect::<Vec<_>>().join(".")
    }

    pub fn has(&self, word: &str) -> bool {
        self.modifiers.iter().any(|other| other == word)
    }

    pub fn which<'a>(&self, words: &[&'a str]) -> Option<&'a str> {
        words.iter().copied().find(|word| self.has(word))
    }

    pub fn carries(&self, direction: &str) -> bool {
        self.operands.iter().any(|operand| operand.strip_suffix("carry") == Some(direction))
    }

    pub fn slots(&self) -> Vec<Slot<'_>> {
        let [words, types] = [&self.modifiers, &self.types].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
        let written = self.operands.iter().filter(|operand| !operand.ends_with("carry"));
        written.map(|notation| Slot::of(notation, &words, &types)).collect()
    }

    /// Those that it writes, or else those that it reads. A carry comes last.
    pub fn registers(&self, are_written: bool) -> Vec<Register> {
        let mut registers = Vec::new();
        for (operand, slot) in self.slots().iter().enumerate().filter(|(_, slot)| slot.is_written == are_written) {
            let kind = match slot.operand_type {
                "wide" => self.types[0].replace("32", "64").replace("16", "32"),
                "policy" => "b64".to_owned(),
                kind => kind.to_owned(),
            };
            if !slot.is_address && literal(&kind, self).is_none() {
                registers.extend(vec![Register { operand, kind }; slot.length.unwrap_or(1)]);
                registers.extend(slot.may_have_second.then(|| Register { operand, kind: "pred".to_owned() }));
            }
        }
        let has_carry = self.carries(if are_written { ">" } else { "<" });
        registers.extend(has_carry.then(|| Register { operand: usize::MAX, kind: "carry".to_owned() }));
        registers
    }
}

/// Every combination of a form's choices, or else just enough that each choice occurs.
fn instances_of(name: &str, form: &Form, is_exhaustive: bool, random: &mut fastrand::Rng) -> Vec<Instance> {
    let groups = form
        .modifiers
        .iter()
        .map(|group| group.words.iter().cloned().chain(group.is_optional.then(String::new)).collect::<Vec<_>>());
    let mut groups: Vec<_> = groups.chain(form.types.iter().cloned()).collect();
    groups.iter_mut().for_each(|group| random.shuffle(group));
    // Each pair of types may take another path to the matrix cores.
    let is_exhaustive = is_exhaustive || name == "mma";
    let sizes = groups.iter().map(Vec::len);
    let count = if is_exhaustive { sizes.product() } else { sizes.max().unwrap_or(1) };
    let instance = |mut number: usize| {
        let mut modifiers = Vec::new();
        for group in &groups {
            modifiers.push(group[number % group.len()].clone());
            number /= if is_exhaustive { group.len() } else { 1 };
        }
        let chosen = modifiers.split_off(form.modifiers.len());
        let types = chosen.iter().map(|word| word.parse().map_or(word, |at: usize| &chosen[at]).clone()).collect();
        modifiers.retain(|word| !word.is_empty());
        Instance { name: name.to_owned(), part: form.part, modifiers, types, operands: form.operands.clone() }
    };
    (0..count).map(instance).collect()
}

pub fn all(is_exhaustive: bool) -> Vec<Instance> {
    let (mut table, mut random) = (Vec::from_iter(table::read()), fastrand::Rng::with_seed(14));
    table.sort_by(|a, b| a.0.cmp(&b.0));
    let forms = table.iter().flat_map(|(name, forms)| forms.iter().map(move |form| (name, form)));
    forms.flat_map(|(name, form)| instances_of(name, form, is_exhaustive, &mut random)).collect()
}
