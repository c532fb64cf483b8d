//! The rule that tells make or ninja which files an output depends on.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::call::{Call, Source};
use crate::execute::receipts::depfile::escaped;
use crate::options::Role;

/// It has nvcc's layout, which FindCUDA takes apart by its spaces.
pub fn rule(call: &Call, source: &Source<'_>, output: &str, headers: &[PathBuf]) -> String {
    let target = call.flags.last(Role::DepfileTarget).map_or_else(|| escaped(output), str::to_owned);
    let mut seen = FxHashSet::default();
    let names = headers.iter().map(|header| header.to_string_lossy()).filter(|name| name != source.path);
    let names: Vec<_> = names.filter(|name| seen.insert(name.clone())).map(|name| escaped(&name)).collect();
    let mut text = format!("{target} : {}", escaped(source.path));
    text.extend(names.iter().map(|name| format!(" \\\n    {name}")));
    text.push('\n');
    text.extend(names.iter().filter(|_| call.flags.has(Role::PhonyHeaders)).map(|name| format!("\n{name}:\n")));
    text
}
