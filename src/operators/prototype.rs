//! An operator's parameters, read from its prototype in the target's header.

use std::collections::BTreeMap;
use std::ops::Range;

use super::definitions::entry_point;
use crate::diagnostic::{Diagnostic, Result, nearest};
use crate::manifest::operators::{Interface, Operator};
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;
use crate::unit::possible;

/// Words that can end a parameter that has no name.
const TYPE_WORDS: [&str; 11] =
    ["bool", "char", "const", "double", "float", "int", "long", "short", "signed", "unsigned", "void"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Handed on as it is.
    Plain,
    /// `const kw_tensor*`.
    Input,
    /// `kw_tensor*`.
    Output,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub declaration: String,
    pub passing: Passing,
}

/// The functions that a header declares, by name.
pub type Prototypes<'a> = BTreeMap<String, &'a Function>;

pub fn all(header: &SourceFile) -> Prototypes<'_> {
    let (is_live, mut prototypes) = (possible::segments(header, &|_| None), Prototypes::new());
    for function in header.functions() {
        if function.body.is_none() && is_live[header.segment_of(function.name)] {
            prototypes.entry(header.name(function.name)).or_insert(function);
        }
    }
    prototypes
}

/// The first is the `kw_context`.
pub fn parameters(
    header: &SourceFile,
    prototypes: &Prototypes<'_>,
    interface: &Interface,
    operator: &Operator,
) -> Result<Vec<Parameter>> {
    let name = entry_point(&operator.name);
    let Some(function) = prototypes.get(&name) else {
        let is_free = |other: &&str| interface.operators.iter().all(|listed| listed.name != *other);
        let others = prototypes.keys().filter_map(|name| name.strip_prefix("kw_")).filter(is_free);
        let hint = nearest(&operator.name, others).map_or_else(
            || format!("add `kw_status {name}(kw_context context, …);` to it"),
            |other| format!("did you mean `{other}`?"),
        );
        let missing = Diagnostic::error("bad-operator", format!("the target's header does not declare `{name}`"));
        return Err(interface.locate(missing.hint(hint), operator).misuse());
    };
    let wrong = |problem: &str, hint: &str| {
        let diagnostic = Diagnostic::error("bad-operator", format!("`{name}` {problem}")).hint(hint);
        header.locate(diagnostic, function.name).misuse()
    };
    let open = function.name + 1;
    let close = header.closing_parenthesis(open, header.tokens.len()).unwrap_or(open);
    let starts_with_context = (open + 1..close).take(2).any(|token| header.word(token) == b"kw_context");
    if header.word_before(function.name, 1) != b"kw_status" || !starts_with_context {
        let hint = format!("write `kw_status {name}(kw_context context, …)`");
        return Err(wrong("must return a `kw_status` and take a `kw_context` first", &hint));
    }

    let ends = (open + 1..=close).filter(|&token| token == close || header.word(token) == b",");
    let ranges = ends.scan(open, |start, end| Some(std::mem::replace(start, end) + 1..end));
    let parameters: Vec<_> =
        ranges.map(|tokens| parameter(header, tokens)).collect::<Option<_>>().ok_or_else(|| {
            let hint = "name every parameter, give a function pointer a typedef, and pass each tensor as \
                    `const kw_tensor*` or `kw_tensor*`";
            wrong("has a parameter that cannot be handed on", hint)
        })?;
    match (parameters.iter().any(|parameter| parameter.passing != Passing::Plain), operator.tensors) {
        (true, None) => Err(wrong("takes a `kw_tensor`, but has no rank", "give it a `rank` in the manifest")),
        (false, Some(_)) => Err(wrong("has a `rank`, but takes no `kw_tensor`", "remove its `rank` from the manifest")),
        _ => Ok(parameters),
    }
}

fn parameter(header: &SourceFile, tokens: Range<usize>) -> Option<Parameter> {
    let words: Vec<_> = tokens.clone().map(|token| header.name(token)).collect();
    let at = words.iter().position(|word| word == "[").unwrap_or(words.len()).checked_sub(1)?;
    let (name, type_words) = (&words[at], words[..at].iter().map(String::as_str).collect::<Vec<_>>());
    let is_named = header.is_identifier(tokens.start + at)
        && !TYPE_WORDS.contains(&name.as_str())
        && type_words.iter().any(|word| !matches!(*word, "const" | "struct" | "enum"));
    let passing = match type_words.as_slice() {
        _ if !is_named || words.iter().any(|word| word == "(" || word == "#") => return None,
        _ if !type_words.contains(&"kw_tensor") => Passing::Plain,
        _ if at + 1 < words.len() => return None,
        ["const", "kw_tensor", "*"] | ["kw_tensor", "const", "*"] => Passing::Input,
        ["kw_tensor", "*"] => Passing::Output,
        _ => return None,
    };
    Some(Parameter { name: name.clone(), declaration: words.join(" ").replace(" *", "*"), passing })
}
