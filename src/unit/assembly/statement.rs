//! The parts of one `asm` statement, as tokens.

use std::ops::Range;

use super::is_keyword;
use crate::sources::file::SourceFile;
use crate::sources::macros::parts;
use crate::sources::segments::{Role, Segment};
use crate::unit::brackets;

/// No statement is longer, in tokens.
const STATEMENT_LIMIT: usize = 8192;

#[derive(Clone, Debug)]
pub struct Operand {
    /// It ends at the parenthesis before the expression.
    pub constraint: Range<usize>,
    pub is_output: bool,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub keyword: usize,
    /// From the opening parenthesis to the first colon, both left out. It may hold directives.
    pub text: Range<usize>,
    /// `None` if a macro hides them, or one is of a kind that is not translated.
    pub operands: Option<Vec<Operand>>,
    /// The colons, commas and clobbers.
    pub punctuation: Vec<usize>,
}

fn is_qualifier(word: &[u8]) -> bool {
    matches!(word, b"volatile" | b"__volatile" | b"__volatile__")
}

/// Whether a macro is the keyword, or passes its one parameter to it.
pub fn is_alias(file: &SourceFile, define: &Segment) -> bool {
    let (parameters, body) = parts(file, define);
    let words: Vec<_> = body.map(|token| file.word(token)).filter(|word| !is_qualifier(word)).collect();
    match (parameters, &words[..]) {
        (None, [keyword]) => is_keyword(keyword),
        (Some(parameters), [keyword, b"(", passed, b")"]) => {
            is_keyword(keyword)
                && (parameters.len() == 1 || (*passed == b"__VA_ARGS__" && !file.is_identifier(parameters.start)))
        }
        _ => false,
    }
}

impl Statement {
    pub fn at(file: &SourceFile, keyword: usize, takes_arguments: &dyn Fn(&[u8]) -> bool) -> Option<Self> {
        let open = (keyword + 1..keyword + 5).find(|&token| !file.is_identifier(token))?;
        let limit = file.tokens.len().min(keyword + STATEMENT_LIMIT);
        let close = file.closing_parenthesis(Some(open).filter(|&open| file.word(open) == b"(")?, limit)?;
        let home = &file.segments[file.segment_of(keyword)];
        let segment = |token: usize| &file.segments[file.segment_of(token)];
        let is_code = |&token: &usize| segment(token).role == home.role && segment(token).tokens.contains(&token);
        let tokens: Vec<_> = brackets::level(file, open + 1..close).filter(is_code).collect();
        let is_colon = |&token: &usize| matches!(file.word(token), b":" | b"::");
        let text_end = tokens.iter().copied().find(is_colon).unwrap_or(close);

        let mut is_plain = matches!(home.role, Role::Code | Role::Define) && segment(close).depth == home.depth;
        let (mut operands, mut punctuation, mut colons, mut start) = (Vec::new(), Vec::new(), 0, None);
        for token in tokens.into_iter().filter(|&token| token >= text_end) {
            if is_colon(&token) || file.word(token) == b"," || colons > 2 {
                colons += if is_colon(&token) { file.word(token).len() } else { 0 };
                is_plain &= start.is_none() && (!is_colon(&token) || segment(token).depth == home.depth);
                punctuation.push(token);
            } else if file.word(token) == b"(" {
                let constraint = start.take().unwrap_or(token)..token;
                // A digit ties an input to an output, and "C" puts its operand into the text.
                let is_odd = |token| file.word(token).get(1).is_some_and(|&c| c == b'C' || c.is_ascii_digit());
                is_plain &= !constraint.is_empty()
                    && !constraint.clone().any(|token| !file.is_identifier(token) && is_odd(token))
                    && !takes_arguments(file.word(token - 1));
                operands.push(Operand { constraint, is_output: colons == 1 });
            } else {
                start.get_or_insert(token);
            }
        }
        let operands = Some(operands).filter(|_| is_plain && start.is_none());
        Some(Self { keyword, text: open + 1..text_end, operands, punctuation })
    }
}
