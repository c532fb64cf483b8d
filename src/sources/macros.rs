//! Macro definitions and their expansion.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::file::SourceFile;
use super::lexer::{Kind, Lexer};
use super::segments::{Role, Segment};

/// Bounds on one expansion, so that macros which double at each level end quickly.
const PIECE_BUDGET: usize = 1 << 20;
const NESTING_LIMIT: usize = 64;

/// A token that may have been made by expansion.
#[derive(Clone, Debug)]
pub struct Piece<'a> {
    pub kind: Kind,
    pub text: Cow<'a, [u8]>,
}

impl Piece<'_> {
    pub fn is(&self, text: &[u8]) -> bool {
        *self.text == *text
    }

    fn made(text: Vec<u8>) -> Self {
        let kind = Lexer::new(&text).next().map_or(Kind::Space, |token| token.kind);
        Self { kind, text: Cow::Owned(text) }
    }
}

pub fn pieces(file: &SourceFile, tokens: Range<usize>) -> impl DoubleEndedIterator<Item = Piece<'_>> {
    tokens.map(|token| Piece { kind: file.tokens[token].kind, text: file.joined_word(token) })
}

#[derive(Clone, Copy, Debug)]
pub enum Definition<'a> {
    Directive(&'a SourceFile, &'a Segment),
    Integer(i64),
}

/// The parameters, if it takes any, and the body of a `#define`.
pub fn parts(file: &SourceFile, define: &Segment) -> (Option<Range<usize>>, Range<usize>) {
    let Range { start: name, end } = define.tokens;
    if name + 1 < end && file.word(name + 1) == b"(" && file.touches_next(name) {
        let close = file.closing_parenthesis(name + 1, end).unwrap_or(end);
        (Some(name + 2..close), (close + 1).min(end)..end)
    } else {
        (None, (name + 1).min(end)..end)
    }
}

/// The macros in force at some point of a unit.
#[derive(Clone, Debug, Default)]
pub struct Macros<'a>(FxHashMap<&'a [u8], Definition<'a>>);

impl<'a> Macros<'a> {
    pub fn with_room_for(count: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(count, Default::default()))
    }

    pub fn define(&mut self, name: &'a [u8], definition: Definition<'a>) {
        self.0.insert(name, definition);
    }

    /// Carries out a segment, if it is a `#define` or an `#undef`.
    pub fn obey(&mut self, file: &'a SourceFile, segment: &'a Segment) {
        match segment.role {
            Role::Define => self.define(file.macro_name(segment), Definition::Directive(file, segment)),
            Role::Undefine => _ = self.0.remove(file.macro_name(segment)),
            _ => {}
        }
    }

    /// Defines all that a file does, in any branch.
    pub fn define_all(&mut self, file: &'a SourceFile) {
        file.defines().for_each(|define| self.obey(file, define));
    }

    pub fn get(&self, name: &[u8]) -> Option<Definition<'a>> {
        self.0.get(name).copied()
    }

    /// Expands tokens of `file`, answering `defined X` on the way. `hidden` macros count as undefined.
    /// `None` means that the expansion is unreasonably large.
    pub fn expand(&self, file: &'a SourceFile, tokens: Range<usize>, hidden: &[&[u8]]) -> Option<Vec<Piece<'a>>> {
        let budget = PIECE_BUDGET + tokens.len();
        Expander { macros: self, hidden, open: Vec::new(), budget }.expand(pieces(file, tokens), 0)
    }
}

enum Pending<'a> {
    Piece(Piece<'a>),
    /// The end of a macro's replacement, after which it may expand again.
    Close,
}

struct Expander<'m, 'a> {
    macros: &'m Macros<'a>,
    hidden: &'m [&'m [u8]],
    open: Vec<Cow<'a, [u8]>>,
    budget: usize,
}

impl<'a> Expander<'_, 'a> {
    fn lookup(&self, name: &[u8]) -> Option<Definition<'a>> {
        self.macros.get(name).filter(|_| !self.hidden.contains(&name))
    }

    fn spend(&mut self, amount: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(amount)?;
        Some(())
    }

    fn next(&mut self, pending: &mut Vec<Pending<'a>>) -> Option<Piece<'a>> {
        loop {
            match pending.pop()? {
                Pending::Piece(piece) => return Some(piece),
                Pending::Close => drop(self.open.pop()),
            }
        }
    }

    fn take(&mut self, pending: &mut Vec<Pending<'a>>, wanted: &[u8]) -> bool {
        let upcoming = pending.iter().rev().find(|item| matches!(item, Pending::Piece(_)));
        matches!(upcoming, Some(Pending::Piece(piece)) if piece.is(wanted)) && self.next(pending).is_some()
    }

    fn expand(&mut self, input: impl DoubleEndedIterator<Item = Piece<'a>>, nesting: usize) -> Option<Vec<Piece<'a>>> {
        let mut pending: Vec<_> = input.rev().map(Pending::Piece).collect();
        let mut output = Vec::with_capacity(pending.len());
        while let Some(piece) = self.next(&mut pending) {
            self.spend(1)?;
            if piece.is(b"defined") {
                let parenthesised = self.take(&mut pending, b"(");
                let is_defined = self.next(&mut pending).is_some_and(|name| self.lookup(&name.text).is_some());
                if parenthesised {
                    self.take(&mut pending, b")");
                }
                output.push(Piece { kind: Kind::Number, text: Cow::Borrowed(if is_defined { b"1" } else { b"0" }) });
                continue;
            }
            let definition = (piece.kind == Kind::Identifier).then(|| self.lookup(&piece.text)).flatten();
            match definition.filter(|_| !self.open.contains(&piece.text)) {
                None => output.push(piece),
                Some(Definition::Integer(value)) => output.push(Piece::made(value.to_string().into_bytes())),
                Some(Definition::Directive(file, define)) => {
                    let (parameters, body) = parts(file, define);
                    let bindings = match parameters {
                        None => Vec::new(),
                        Some(parameters) if self.take(&mut pending, b"(") => self.bind(file, parameters, &mut pending),
                        Some(_) => {
                            output.push(piece);
                            continue;
                        }
                    };
                    if nesting > NESTING_LIMIT || self.open.len() > NESTING_LIMIT * 4 {
                        return None;
                    }
                    let replacement = self.substitute(file, body, &bindings, nesting)?;
                    self.open.push(piece.text);
                    pending.push(Pending::Close);
                    pending.extend(replacement.into_iter().rev().map(Pending::Piece));
                }
            }
        }
        Some(output)
    }

    /// Reads a call's arguments, up to its `)`, and pairs them with the parameters' names.
    fn bind(
        &mut self,
        file: &'a SourceFile,
        parameters: Range<usize>,
        pending: &mut Vec<Pending<'a>>,
    ) -> Vec<(&'a [u8], Vec<Piece<'a>>)> {
        let is_variadic = !parameters.is_empty() && file.word(parameters.end - 1) == b".";
        let mut names: Vec<&[u8]> =
            parameters.clone().filter(|&t| file.is_identifier(t)).map(|t| file.word(t)).collect();
        if is_variadic && matches!(file.word_before(parameters.end, 4), b"," | b"(") {
            names.push(b"__VA_ARGS__");
        }
        let mut bindings: Vec<_> = names.into_iter().map(|name| (name, Vec::new())).collect();
        let (mut index, mut depth) = (0, 0_usize);
        while let Some(piece) = self.next(pending) {
            match &*piece.text {
                b")" if depth == 0 => break,
                b"," if depth == 0 && !(is_variadic && index + 1 >= bindings.len()) => {
                    index += 1;
                    continue;
                }
                b"(" => depth += 1,
                b")" => depth -= 1,
                _ => {}
            }
            if let Some((_, argument)) = bindings.get_mut(index) {
                argument.push(piece);
            }
        }
        bindings
    }

    fn substitute(
        &mut self,
        file: &'a SourceFile,
        body: Range<usize>,
        bindings: &[(&'a [u8], Vec<Piece<'a>>)],
        nesting: usize,
    ) -> Option<Vec<Piece<'a>>> {
        let argument = |token| bindings.iter().find(|(name, _)| *name == file.word(token)).map(|(_, pieces)| pieces);
        let is = |token: usize, text: &[u8]| body.contains(&token) && file.word(token) == text;
        let mut output: Vec<Piece<'a>> = Vec::new();
        let mut left_is_empty = true;
        for token in body.clone() {
            if is(token, b"##") || (is(token, b"#") && body.contains(&(token + 1)) && argument(token + 1).is_some()) {
                continue;
            }
            let pastes_left = is(token.wrapping_sub(1), b"##");
            let mut made = match argument(token) {
                Some(argument) if is(token.wrapping_sub(1), b"#") => {
                    vec![Piece::made([b"\"", joined(argument).as_slice(), b"\""].concat())]
                }
                Some(argument) if pastes_left || is(token + 1, b"##") => argument.clone(),
                Some(argument) => self.expand(argument.iter().cloned(), nesting + 1)?,
                None => pieces(file, token..token + 1).collect(),
            };
            let joins = pastes_left && !left_is_empty && output.last().is_some_and(|left| !left.is(b","));
            left_is_empty = made.is_empty() && (left_is_empty || !pastes_left);
            if joins && let Some(right) = made.first_mut() {
                *right = Piece::made([&*output.pop()?.text, &*right.text].concat());
            }
            self.spend(made.iter().map(|piece| 1 + piece.text.len() / 16).sum::<usize>().max(1))?;
            output.append(&mut made);
        }
        Some(output)
    }
}

/// The pieces' texts with nothing between them, as in a computed header name.
pub fn joined(pieces: &[Piece<'_>]) -> Vec<u8> {
    pieces.iter().flat_map(|piece| piece.text.iter().copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Expands the last segment under the `#define`s before it.
    fn expanded(text: &str) -> Option<String> {
        let file = SourceFile::from_text(text);
        let mut macros = Macros::default();
        macros.define_all(&file);
        let pieces = macros.expand(&file, file.segments.last()?.tokens.clone(), &[])?;
        Some(pieces.iter().map(|piece| String::from_utf8_lossy(&piece.text)).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn pastes_stringifies_and_forwards_arguments() {
        let defines = "#define N 4\n#define CAT(a, b) a##b\n#define X(a, b) CAT(a, b)\n#define S(a) #a\n\
                       #define V(f, ...) f(__VA_ARGS__)\n#define R R + 1\n";
        let check = |code, wanted| assert_eq!(expanded(&format!("{defines}{code}")).unwrap(), wanted);
        check("CAT(k, N) X(k, N) a CAT(, b)", "kN k4 a b");
        check("S(a/b.h) V(CAT, x, y) CAT", "\"a/b.h\" xy CAT");
        check("R defined(N) defined M", "R + 1 1 0");
    }

    #[test]
    fn an_exploding_macro_is_given_up_on() {
        let defines: String = (0..60).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect();
        assert_eq!(expanded(&format!("{defines}M0")), None);
    }
}
