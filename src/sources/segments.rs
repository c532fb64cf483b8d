//! Cuts a file's tokens into directives and the runs of code between them.

use std::ops::Range;

use super::lexer::{Kind, Lexer, Token};

/// How a conditional directive decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Expression,
    Defined,
    NotDefined,
    /// `#else`.
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Code,
    If(Test),
    /// `#elif` and `#else`.
    Else(Test),
    EndIf,
    Define,
    Undefine,
    Include,
    IncludeNext,
    Pragma,
    Error,
    Other,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub role: Role,
    /// Token indices; for a directive, those after its name.
    pub tokens: Range<usize>,
    /// For `If` and `Else`, the segment that starts the next branch or ends the chain.
    pub next_branch: usize,
    /// How many conditionals enclose it.
    pub depth: usize,
}

/// The tokens that mean something, and the segments that they form.
pub fn split(text: &[u8]) -> (Vec<Token>, Vec<Segment>) {
    let mut splitter = Splitter { text, tokens: Vec::with_capacity(text.len() / 5), ..Splitter::default() };
    let (mut at_line_start, mut in_directive) = (true, false);
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next_after_spaces() {
        match token.kind {
            Kind::Space | Kind::Comment => {}
            Kind::Newline => {
                if std::mem::take(&mut in_directive) {
                    splitter.end_directive();
                }
                at_line_start = true;
            }
            _ => {
                if std::mem::take(&mut at_line_start) && &text[token.range()] == b"#" {
                    splitter.end_code();
                    in_directive = true;
                }
                splitter.tokens.push(token);
            }
        }
    }
    if in_directive {
        splitter.end_directive()
    } else {
        splitter.end_code()
    }
    for unclosed in splitter.open_branches {
        splitter.segments[unclosed].next_branch = splitter.segments.len();
    }
    (splitter.tokens, splitter.segments)
}

#[derive(Default)]
struct Splitter<'a> {
    text: &'a [u8],
    tokens: Vec<Token>,
    segments: Vec<Segment>,
    /// The first token that is in no segment yet.
    start: usize,
    open_branches: Vec<usize>,
}

impl Splitter<'_> {
    fn push(&mut self, role: Role, first_token: usize) {
        let tokens = first_token.min(self.tokens.len())..self.tokens.len();
        self.segments.push(Segment { role, tokens, next_branch: 0, depth: self.open_branches.len() });
        self.start = self.tokens.len();
    }

    fn end_code(&mut self) {
        if self.start < self.tokens.len() {
            self.push(Role::Code, self.start);
        }
    }

    fn end_directive(&mut self) {
        let name = self.tokens.get(self.start + 1).map(|token| &self.text[token.range()]);
        let mut role = directive_role(name.unwrap_or_default());
        let index = self.segments.len();
        if matches!(role, Role::Else(_) | Role::EndIf) {
            match self.open_branches.pop() {
                Some(branch) => self.segments[branch].next_branch = index,
                None => role = Role::Other,
            }
        }
        self.push(role, self.start + 2);
        if matches!(role, Role::If(_) | Role::Else(_)) {
            self.open_branches.push(index);
        }
    }
}

fn directive_role(name: &[u8]) -> Role {
    match name {
        b"if" => Role::If(Test::Expression),
        b"ifdef" => Role::If(Test::Defined),
        b"ifndef" => Role::If(Test::NotDefined),
        b"elif" => Role::Else(Test::Expression),
        b"elifdef" => Role::Else(Test::Defined),
        b"elifndef" => Role::Else(Test::NotDefined),
        b"else" => Role::Else(Test::Always),
        b"endif" => Role::EndIf,
        b"define" => Role::Define,
        b"undef" => Role::Undefine,
        b"include" | b"import" => Role::Include,
        b"include_next" => Role::IncludeNext,
        b"pragma" => Role::Pragma,
        b"error" => Role::Error,
        _ => Role::Other,
    }
}
