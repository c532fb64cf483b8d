//! A device function that returns a view of its own variable. nvcc inlines it and keeps the variable; clang may not.

use super::tree::{Place, Tree};
use crate::diagnostic::Diagnostic;
use crate::sources::file::SourceFile;
use crate::unit::assembly::is_for_device_only;
use crate::unit::brackets;

/// How far back a statement or a declaration is looked for, in tokens.
const REACH: usize = 512;

pub fn find(tree: &Tree<'_>) -> Vec<Diagnostic> {
    let report = |(id, maker): Place| {
        let variable = escaping_variable(&tree.graph[id], maker)?;
        let message =
            format!("this returns the address of `{}`, which ends with the function", tree.graph[id].name(variable));
        let warning = Diagnostic::warning("dangling-pointer", message).hint("return the values themselves");
        Some(tree.locate(warning, (id, variable)))
    };
    tree.words_starting_with(b"make_").into_iter().filter_map(report).collect()
}

/// The tokens of a statement that come before `token`, nearest first.
fn earlier_in_statement(file: &SourceFile, token: usize) -> impl Iterator<Item = usize> {
    (0..token).rev().take(REACH).take_while(|&token| !matches!(file.word(token), b";" | b"{" | b"}"))
}

/// The `x` of `return make_view(&x)`, if it is an ordinary variable of the function.
fn escaping_variable(file: &SourceFile, maker: usize) -> Option<usize> {
    let open = if file.word(maker + 1) == b"<" { brackets::closing_angle(file, maker + 1)? + 1 } else { maker + 1 };
    let name = open + 2;
    if (file.word(open), file.word(open + 1)) != (b"(", b"&") || !matches!(file.word(name + 1), b")" | b",") {
        return None;
    }
    let start = earlier_in_statement(file, maker).last()?;
    let is_returned = file.word(start) == b"return" && file.word(start + 1).starts_with(b"make_");
    let body = file.function_around(maker)?.body.clone().filter(|_| is_returned && is_for_device_only(file, maker))?;
    let declared =
        (body.start.max(maker.saturating_sub(REACH))..maker).find(|&token| file.word(token) == file.word(name))?;
    let is_lasting = |token| matches!(file.word(token), b"static" | b"extern" | b"__shared__" | b"return" | b"else");
    let has_type = file.is_identifier(declared - 1) || file.word(declared - 1) == b">";
    (has_type && !earlier_in_statement(file, declared).any(is_lasting)).then_some(name)
}
