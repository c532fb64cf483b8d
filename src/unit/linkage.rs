//! Notices device code that is used across units, and so must be relocatable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::macro_uses::{MacroUsers, defines};
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros;

/// The name of a device function or variable that one of `units` uses and another defines.
pub fn shared_device_symbol(graph: &IncludeGraph, units: &[FileId]) -> Option<String> {
    let markers = device_markers(graph);
    let is_device = |file: &SourceFile, function: &Function| {
        file.word(function.name) != b"operator" && function.has_specifier(file, |word| markers.contains(word))
    };
    let mut exported: FxHashMap<&[u8], Vec<FileId>> = FxHashMap::default();
    for (id, file) in graph.files() {
        let is_local = |function: &Function| function.has_specifier(file, |word| word == b"static");
        for function in file.functions().iter().filter(|f| f.body.is_some() && is_device(file, f) && !is_local(f)) {
            exported.entry(file.word(function.name)).or_default().push(id);
        }
    }
    // For each file, its prototypes whose definitions are in other files, with those files.
    let mut imports: FxHashMap<FileId, Vec<_>> = FxHashMap::default();
    for (id, file) in graph.files() {
        if let Some(name) = extern_variable(file).filter(|_| units.len() > 1) {
            return Some(name);
        }
        for function in file.functions().iter().filter(|f| f.body.is_none() && is_device(file, f)) {
            let name = file.word(function.name);
            if let Some(definers) = exported.get(name).filter(|definers| !definers.contains(&id)) {
                imports.entry(id).or_default().push((name, definers));
            }
        }
    }
    units.iter().filter(|_| !imports.is_empty()).find_map(|&unit| {
        let closure = graph.closure(unit);
        let is_called = |name: &[u8]| closure.iter().any(|&id| mentions_in_a_body(&graph[id], name));
        let mut declared = closure.iter().filter_map(|id| imports.get(id)).flatten();
        let (name, _) =
            declared.find(|(name, definers)| !definers.iter().any(|id| closure.contains(id)) && is_called(name))?;
        Some(String::from_utf8_lossy(name).into_owned())
    })
}

/// `__device__`, and the project's macros that stand for it.
pub fn device_markers(graph: &IncludeGraph) -> FxHashSet<&[u8]> {
    let mut users = MacroUsers::default();
    for (_, file, define) in defines(graph).filter(|(_, file, define)| macros::parts(file, define).0.is_none()) {
        users.add(file, define, |_| true);
    }
    users.leading_to(&[b"__device__"]).into_iter().chain([b"__device__".as_slice()]).collect()
}

/// Without relocatable code, nvcc silently gives each unit its own copy of such a variable.
fn extern_variable(file: &SourceFile) -> Option<String> {
    let is_space = |word: &[u8]| matches!(word, b"__device__" | b"__constant__" | b"__managed__");
    (0..file.tokens.len()).filter(|&token| file.word(token) == b"extern").find_map(|keyword| {
        let mut rest = (keyword..file.tokens.len()).take(32);
        let end = rest.find(|&token| matches!(file.word(token), b";" | b"[" | b"(" | b"{" | b"=" | b"#"))?;
        let mut specifiers = (keyword.saturating_sub(1)..end).map(|token| file.word(token));
        let is_variable =
            matches!(file.word(end), b";" | b"[") && !specifiers.clone().any(|word| word == b"__shared__");
        (is_variable && specifiers.any(is_space)).then(|| file.name(end - 1))
    })
}

fn mentions_in_a_body(file: &SourceFile, name: &[u8]) -> bool {
    let bodies = file.functions().iter().filter_map(|function| function.body.clone());
    bodies.chain(file.defines().map(|define| define.tokens.clone())).flatten().any(|token| file.word(token) == name)
}
