//! One option with its values, and how it is read from a command's words.

use std::fmt;

use super::table::{Compiler, Entry, INDEX, Owner, Reach, Role, Step, Takes, UNKNOWN};

#[derive(Clone)]
pub struct Flag {
    pub(super) entry: &'static Entry,
    pub(super) values: Vec<String>,
    /// As it was written.
    pub(super) words: Vec<String>,
    pub(super) written_for: Compiler,
    pub(super) is_for_host: bool,
}

impl Flag {
    /// The option that `first` starts. It takes `next` too if that is its value.
    pub fn read(first: &str, next: Option<&str>, written_for: Compiler) -> Self {
        let (name, attached) = match first.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (first, None),
        };
        let flag = |entry: &'static Entry, value: Option<&str>, length: usize| {
            // To gcc, some of nvcc's names mean something else.
            if written_for == Compiler::Gcc && !entry.belongs_to(Compiler::Gcc) {
                return None;
            }
            let is_nvccs = written_for == Compiler::Nvcc || entry.of == Owner::Nvcc;
            let values = match value {
                Some(list) if entry.takes == Takes::List && is_nvccs => split_at_commas(list),
                Some(value) => vec![value.to_owned()],
                None => Vec::new(),
            };
            if !values.iter().all(|value| entry.allows(value)) {
                return None;
            }
            let words = [Some(first), next].into_iter().flatten().take(length).map(str::to_owned).collect();
            Some(Self { entry, values, words, written_for, is_for_host: false })
        };
        let named = |&entry: &&'static Entry| match (entry.takes, attached) {
            (Takes::Nothing, None) => flag(entry, None, 1),
            (Takes::Nothing, Some(_)) => None,
            (_, Some(value)) => flag(entry, Some(value), 1),
            (_, None) => flag(entry, Some(next?), 2),
        };
        let prefixed = |&(prefix, entry): &(&str, &'static Entry)| {
            let rest = first.strip_prefix(prefix).filter(|rest| !rest.is_empty() || entry.takes == Takes::Rest)?;
            flag(entry, Some(rest), 1)
        };
        let known = INDEX.by_name.get(name).into_iter().flatten().find_map(named);
        known.or_else(|| INDEX.prefixes.iter().find_map(prefixed)).unwrap_or_else(|| Self {
            entry: &UNKNOWN,
            values: Vec::new(),
            words: vec![first.to_owned()],
            written_for,
            is_for_host: false,
        })
    }

    pub fn role(&self) -> Role {
        self.entry.role
    }

    pub fn step(&self) -> Option<Step> {
        self.entry.step
    }

    /// It stood in nvcc's `-Xcompiler`.
    pub fn is_for_host(&self) -> bool {
        self.is_for_host
    }

    /// Whether only a link has any use for it.
    pub fn is_for_link(&self) -> bool {
        self.entry.reach == Reach::Link
    }

    /// A word that is no option, such as a source.
    pub fn is_input(&self) -> bool {
        self.role() == Role::Unknown && !self.is_for_host && !self.words[0].starts_with('-')
    }

    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// As it was written.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether only nvcc's host compiler can take it.
    pub(super) fn passes_through_nvcc(&self) -> bool {
        self.is_for_host || self.entry.of == Owner::Gcc
    }

    /// The words of `spelling`, once for each value.
    pub(super) fn fill_in(&self, spelling: &str) -> Vec<String> {
        let with = |value: &str| spelling.split_whitespace().map(|word| word.replace("{}", value)).collect::<Vec<_>>();
        if self.values.is_empty() { with("") } else { self.values.iter().flat_map(|value| with(value)).collect() }
    }

    /// Gives it other values. Only an option that the table spells can have them.
    pub(super) fn set_values(&mut self, values: Vec<String>) {
        if values == self.values {
            return;
        }
        if self.entry.of == Owner::Gcc {
            self.written_for = Compiler::Gcc;
        }
        self.values = values;
        self.words = self.fill_in(self.entry.spelling(self.written_for).unwrap_or_default());
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(" "))
    }
}

impl fmt::Debug for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.words, self.written_for, self.is_for_host).fmt(f)
    }
}

/// Splits a list as nvcc does: not at a comma that is escaped, or that stands between double quotes.
pub(super) fn split_at_commas(list: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = list.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => item.extend(characters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            _ => item.push(character),
        }
        is_quoted ^= character == '"';
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}
