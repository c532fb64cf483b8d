//! The registers that `.reg` declares. A block may be opened by one statement and closed by a later one.

use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub struct Register {
    /// Its name in C++, which no other register of the function has.
    pub variable: String,
    pub is_predicate: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Registers {
    /// The declarations of each name that are in force, innermost last.
    visible: FxHashMap<String, Vec<Register>>,
    /// The names that each open block has declared.
    blocks: Vec<Vec<String>>,
    /// How often each spelling has been given out.
    spellings: FxHashMap<String, usize>,
}

/// PTX's names may hold `%` and `$`.
pub fn as_identifier(name: &str) -> String {
    name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect()
}

impl Registers {
    pub(super) fn open(&mut self) {
        self.blocks.push(Vec::new());
    }

    pub(super) fn close(&mut self) {
        for name in self.blocks.pop().unwrap_or_default() {
            self.visible.entry(name).or_default().pop();
        }
    }

    /// Returns its variable.
    pub(super) fn declare(&mut self, name: &str, is_predicate: bool) -> String {
        let spelling = as_identifier(name);
        let count = self.spellings.entry(spelling.clone()).or_default();
        *count += 1;
        let variable = if *count == 1 { format!("kw_reg_{spelling}") } else { format!("kw_reg{count}_{spelling}") };
        self.visible.entry(name.to_owned()).or_default().push(Register { variable: variable.clone(), is_predicate });
        self.blocks.last_mut().into_iter().for_each(|block| block.push(name.to_owned()));
        variable
    }

    pub(super) fn get(&self, name: &str) -> Option<&Register> {
        self.visible.get(name)?.last()
    }
}
