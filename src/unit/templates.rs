//! The parameters of the templates that a function is part of.

use super::brackets;
use super::scopes::{Head, Scopes};
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Type,
    Value,
    Pack,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: usize,
    pub kind: ParameterKind,
}

/// The named parameters in the list that opens at `open`, but for those that are templates themselves.
fn parameters_at(file: &SourceFile, open: usize) -> Vec<Parameter> {
    let Some(close) = brackets::closing_angle(file, open) else { return Vec::new() };
    let mut parameters = Vec::new();
    for item in brackets::items(file, open + 1..close) {
        let end = brackets::level(file, item.clone()).find(|&token| file.word(token) == b"=").unwrap_or(item.end);
        let name = end - 1;
        let is_named = name > item.start && file.is_identifier(name) && file.word(name - 1) != b"::";
        if !is_named || file.word(item.start) == b"template" {
            continue;
        }
        let kind = match file.word(name - 1) {
            b"class" | b"typename" => ParameterKind::Type,
            b"..." | b"." => ParameterKind::Pack,
            _ => ParameterKind::Value,
        };
        parameters.push(Parameter { name, kind });
    }
    parameters
}

/// The parameters that are written before a function, its class's among them if it is defined outside that.
pub fn own_parameters(file: &SourceFile, function: &Function) -> Vec<Parameter> {
    let heads = brackets::level(file, function.specifiers.clone()).filter(|&token| file.word(token) == b"template");
    heads.flat_map(|keyword| parameters_at(file, keyword + 1)).collect()
}

pub fn class_parameters(file: &SourceFile, class: Head) -> Vec<Parameter> {
    match brackets::opening_angle(file, class.keyword.wrapping_sub(1)) {
        Some(open) if file.word_before(open, 1) == b"template" => parameters_at(file, open),
        _ => Vec::new(),
    }
}

/// All the template parameters that a function's body can name.
pub fn parameters_in_force(file: &SourceFile, scopes: &Scopes, function: &Function) -> Vec<Parameter> {
    let mut parameters = own_parameters(file, function);
    parameters.extend(scopes.around(function.name).flat_map(|scope| class_parameters(file, scope.head)));
    parameters
}
