//! Whether a use of a name declares it.

use std::ops::Range;

use crate::sources::file::SourceFile;
use crate::sources::segments::Role;

/// How far a declaration is followed, in tokens.
pub const STATEMENT_LIMIT: usize = 256;

/// A place that gives a name a meaning, and the tokens that say which.
#[derive(Clone, Debug)]
pub enum Declaration {
    /// A macro, type alias or variable outside functions.
    Alias(Range<usize>),
    /// A function or type with its body.
    Definition(Range<usize>),
    /// A variable or parameter, with its scope.
    Local(Range<usize>),
}

/// Prototypes and forward declarations do not count: they speak of the vendor's own.
pub fn declaration(file: &SourceFile, token: usize) -> Option<Declaration> {
    let segment = &file.segments[file.segment_of(token)];
    let (before, after) = (file.word_before(token, 1), file.word(token + 1));
    let rest = || {
        token + 1..(token..segment.tokens.end).take(STATEMENT_LIMIT).find(|&t| file.word(t) == b";").unwrap_or(token)
    };
    if segment.role != Role::Code {
        return (segment.role == Role::Define && segment.tokens.start == token)
            .then_some(Declaration::Alias(token + 1..segment.tokens.end));
    }
    match (before, after) {
        (_, b"(") => {
            let function = file.free_function_named(token)?;
            function.body.clone().map(Declaration::Definition)
        }
        (b"struct" | b"class" | b"union" | b"enum", b"{") => Some(Declaration::Definition(token..token)),
        (b"using", b"=") => Some(Declaration::Alias(rest())),
        (_, b";" | b"=" | b"," | b")" | b"[" | b"{") => {
            let earlier = (segment.tokens.start..token).rev().take(STATEMENT_LIMIT);
            let statement = earlier.take_while(|&t| !matches!(file.word(t), b";" | b"{" | b"}"));
            if let Some(keyword) = statement.into_iter().find(|&t| after == b";" && file.word(t) == b"typedef") {
                return Some(Declaration::Alias(keyword..token));
            }
            if !is_type(file.word_before(token, 1 + usize::from(matches!(before, b"*" | b"&")))) {
                return None;
            }
            let scope =
                file.function_before(token).and_then(|function| function.body.clone()).filter(|body| token < body.end);
            Some(scope.map_or_else(|| Declaration::Alias(rest()), |body| Declaration::Local(token..body.end)))
        }
        _ => None,
    }
}

pub fn is_type(word: &[u8]) -> bool {
    matches!(
        word,
        b"auto"
            | b"bool"
            | b"char"
            | b"double"
            | b"float"
            | b"int"
            | b"long"
            | b"short"
            | b"unsigned"
            | b"void"
            | b"cudaError"
            | b"CUresult"
    ) || word.ends_with(b"_t")
}
