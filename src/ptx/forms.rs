//! Finds the forms that an instruction's name fits.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::table::{self, Form};

/// An instruction's name, read as one form.
pub struct Reading<'a> {
    pub part: &'static str,
    pub function: &'static str,
    /// The modifiers and types that matter, as they were written.
    pub words: Vec<&'a str>,
    pub types: Vec<&'a str>,
    /// In the table's notation.
    pub operands: &'static [String],
}

impl Form {
    /// `rest` is what follows the first dot of a name.
    fn read<'a>(&'static self, mut rest: &'a str) -> Option<Reading<'a>> {
        let (mut words, mut types, mut unused) = (Vec::new(), Vec::<&str>::new(), Vec::from_iter(&self.modifiers));
        while !rest.is_empty() {
            let leading = |choices: &[String]| {
                let word = |choice: &String| {
                    let choice = choice.parse().ok().and_then(|at: usize| types.get(at).copied()).unwrap_or(choice);
                    let after = rest.strip_prefix(choice)?;
                    (after.is_empty() || after.starts_with('.')).then(|| &rest[..choice.len()])
                };
                choices.iter().find_map(word)
            };
            let modifier = unused.iter().enumerate().find_map(|(at, group)| Some((at, leading(&group.words)?)));
            let word = if let Some((at, word)) = modifier {
                words.extend((!unused.remove(at).is_dropped).then_some(word));
                word
            } else {
                let word = leading(self.types.get(types.len())?)?;
                types.push(word);
                words.push(word);
                word
            };
            rest = rest[word.len()..].strip_prefix('.').unwrap_or_default();
        }
        let is_whole = types.len() == self.types.len() && unused.iter().all(|group| group.is_optional);
        is_whole.then_some(Reading {
            part: self.part,
            function: &self.function,
            words,
            types,
            operands: &self.operands,
        })
    }
}

/// The forms that a name such as `ld.global.v2.f32` fits. Its operands decide between them.
pub fn readings(name: &str) -> impl Iterator<Item = Reading<'_>> {
    static FORMS: LazyLock<FxHashMap<String, Vec<Form>>> = LazyLock::new(table::read);
    let (first, rest) = name.split_once('.').unwrap_or((name, ""));
    FORMS.get(first).into_iter().flatten().filter_map(move |form| form.read(rest))
}
