//! One kernel's blocks and instructions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::syntax::{self, Call};

/// An index among a kernel's instructions. A block's label is one too.
pub type Id = usize;

const LABEL: &str = "label";

pub struct Instruction<'a> {
    /// Without its `%`.
    pub name: Option<&'a str>,
    pub text: &'a str,
    pub block: usize,
}

impl<'a> Instruction<'a> {
    pub fn opcode(&self) -> &'a str {
        self.text.split(' ').find(|word| !word.ends_with("tail")).unwrap_or_default()
    }

    pub fn is_label(&self) -> bool {
        self.text == LABEL
    }

    pub fn call(&self) -> Option<Call<'a>> {
        (self.opcode() == "call" && !self.text.contains(" asm ")).then(|| syntax::call(self.text))?
    }

    /// Whether it only tells a debugger where a variable is.
    pub fn is_for_debugger(&self) -> bool {
        self.text.starts_with("#dbg_") || self.text.contains("@llvm.dbg.")
    }
}

pub struct Kernel<'a> {
    pub instructions: Vec<Instruction<'a>>,
    pub blocks: Vec<Range<Id>>,
    /// The instructions that use each value.
    pub users: Vec<Vec<Id>>,
    ids: FxHashMap<&'a str, Id>,
}

impl<'a> Kernel<'a> {
    /// `body` starts with a label, and has each instruction on one line.
    pub fn parse(body: &'a str) -> Self {
        let mut kernel = Self { instructions: Vec::new(), blocks: Vec::new(), users: Vec::new(), ids: <_>::default() };
        for line in body.lines().filter(|line| !line.is_empty()) {
            let id = kernel.instructions.len();
            let (name, text) = match line.strip_prefix("  ").map(str::trim_start) {
                None => {
                    kernel.blocks.push(id..id);
                    (line.split_once(':').map(|(name, _)| name), LABEL)
                }
                Some(line) => match line.strip_prefix('%').and_then(|line| line.split_once(" = ")) {
                    Some((name, text)) => (Some(name), text),
                    None => (None, line),
                },
            };
            let block = kernel.blocks.len() - 1;
            kernel.blocks[block].end = id + 1;
            kernel.ids.extend(name.map(|name| (name, id)));
            kernel.instructions.push(Instruction { name, text, block });
        }
        let mut users = vec![Vec::new(); kernel.instructions.len()];
        for id in kernel.ids().filter(|&id| !kernel[id].is_for_debugger()) {
            kernel.operands(id).for_each(|operand| users[operand].push(id));
        }
        Self { users, ..kernel }
    }

    pub fn ids(&self) -> Range<Id> {
        0..self.instructions.len()
    }

    /// `None` for a constant or one of the kernel's arguments.
    pub fn id_of(&self, value: &str) -> Option<Id> {
        self.ids.get(value.strip_prefix('%')?).copied()
    }

    pub fn name(&self, id: Id) -> String {
        format!("%{}", self[id].name.unwrap_or_default())
    }

    fn mentioned(&self, id: Id) -> impl Iterator<Item = Id> {
        let text = self[id].text;
        syntax::locals(text).into_iter().filter_map(|place| self.id_of(&text[place]))
    }

    pub fn operands(&self, id: Id) -> impl Iterator<Item = Id> {
        self.mentioned(id).filter(|&operand| !self[operand].is_label())
    }

    /// The operands of anything but a phi, each with its type.
    pub fn typed_operands(&self, id: Id) -> Vec<(Id, &'a str)> {
        let pieces = self[id].call().map_or_else(|| syntax::pieces(self[id].text).0, |call| call.arguments);
        let (mut found, mut type_) = (Vec::new(), "");
        for piece in pieces {
            // The second operand of arithmetic has the first one's type.
            type_ = syntax::first_type(piece).unwrap_or(type_);
            let ids = syntax::locals(piece).into_iter().filter_map(|place| self.id_of(&piece[place]));
            found.extend(ids.map(|id| (id, type_)));
        }
        found
    }

    /// What a phi takes from each block.
    pub fn incoming(&self, phi: Id) -> Vec<(&'a str, usize)> {
        let pair = |piece: &'a str| {
            let (value, label) = piece.split_once("[ ")?.1.strip_suffix(" ]")?.rsplit_once(", ")?;
            Some((value, self[self.id_of(label)?].block))
        };
        syntax::pieces(self[phi].text).0.into_iter().filter_map(pair).collect()
    }

    pub fn last_of(&self, block: usize) -> Id {
        self.blocks[block].end - 1
    }

    /// The label or phi after which a block's other instructions come.
    pub fn start_of(&self, block: usize) -> Id {
        let label = self.blocks[block].start;
        label + self.blocks[block].clone().skip(1).take_while(|&id| self[id].opcode() == "phi").count()
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.mentioned(self.last_of(block)).filter(|&id| self[id].is_label()).map(|id| self[id].block)
    }
}

impl<'a> std::ops::Index<Id> for Kernel<'a> {
    type Output = Instruction<'a>;

    fn index(&self, id: Id) -> &Self::Output {
        &self.instructions[id]
    }
}
