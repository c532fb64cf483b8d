//! Evaluates the expression of an `#if`, after its macros have been expanded.

use super::file::HeaderName;
use super::lexer::Kind;
use super::macros::{Piece, joined};

const NESTING_LIMIT: usize = 256;

/// The expression's truth; `None` if it is malformed, which is the compiler's to report.
pub fn evaluate(pieces: &[Piece<'_>], has_include: &dyn Fn(&HeaderName) -> bool) -> Option<bool> {
    let mut parser = Parser { rest: pieces, has_include, nesting: 0 };
    let value = parser.ternary()?;
    parser.rest.is_empty().then_some(value.is_true())
}

/// The value of an integer expression that holds no names.
pub fn value(pieces: &[Piece<'_>]) -> Option<i64> {
    let mut parser = Parser { rest: pieces, has_include: &|_| false, nesting: 0 };
    let value = parser.ternary()?;
    parser.rest.is_empty().then_some(value.bits)
}

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    is_unsigned: bool,
}

impl Value {
    fn signed(bits: impl Into<i64>) -> Self {
        Self { bits: bits.into(), is_unsigned: false }
    }

    fn is_true(self) -> bool {
        self.bits != 0
    }
}

struct Parser<'p, 'a> {
    rest: &'p [Piece<'a>],
    has_include: &'p dyn Fn(&HeaderName) -> bool,
    nesting: usize,
}

impl<'p, 'a> Parser<'p, 'a> {
    fn take(&mut self, text: &[u8]) -> Option<()> {
        let (first, rest) = self.rest.split_first()?;
        first.is(text).then(|| self.rest = rest)
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Option<Value>) -> Option<Value> {
        self.nesting += 1;
        let value = (self.nesting < NESTING_LIMIT).then(|| parse(self))?;
        self.nesting -= 1;
        value
    }

    fn ternary(&mut self) -> Option<Value> {
        let condition = self.binary(0)?;
        if self.take(b"?").is_none() {
            return Some(condition);
        }
        let yes = self.nested(Self::ternary)?;
        self.take(b":")?;
        let no = self.nested(Self::ternary)?;
        let bits = if condition.is_true() { yes.bits } else { no.bits };
        Some(Value { bits, is_unsigned: yes.is_unsigned || no.is_unsigned })
    }

    /// The next operator, its precedence, and how many pieces spell it.
    fn operator(&self) -> Option<(&'p [u8], u8, usize)> {
        let first: &'p [u8] = &self.rest.first()?.text;
        let is_doubled = self.rest.get(1).is_some_and(|second| second.is(first));
        Some(match first {
            b"<" if is_doubled => (b"<<", 8, 2),
            b">" if is_doubled => (b">>", 8, 2),
            b"||" | b"or" => (b"||", 1, 1),
            b"&&" | b"and" => (b"&&", 2, 1),
            b"|" => (first, 3, 1),
            b"^" => (first, 4, 1),
            b"&" => (first, 5, 1),
            b"==" | b"!=" => (first, 6, 1),
            b"<" | b">" | b"<=" | b">=" => (first, 7, 1),
            b"+" | b"-" => (first, 9, 1),
            b"*" | b"/" | b"%" => (first, 10, 1),
            _ => return None,
        })
    }

    fn binary(&mut self, weakest: u8) -> Option<Value> {
        let mut left = self.unary()?;
        while let Some((operator, precedence, length)) = self.operator().filter(|found| found.1 > weakest) {
            self.rest = &self.rest[length..];
            left = apply(operator, left, self.binary(precedence)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Value> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        match (first.kind, &*first.text) {
            (_, b"!" | b"not") => self.nested(Self::unary).map(|value| Value::signed(!value.is_true())),
            (_, b"-") => self.nested(Self::unary).map(|value| Value { bits: value.bits.wrapping_neg(), ..value }),
            (_, b"~") => self.nested(Self::unary).map(|value| Value { bits: !value.bits, ..value }),
            (_, b"+") => self.nested(Self::unary),
            (_, b"(") => self.nested(Self::ternary).filter(|_| self.take(b")").is_some()),
            (Kind::Number, text) => integer(text),
            (Kind::Literal, [b'\'', letter, b'\'']) => Some(Value::signed(*letter)),
            (Kind::Identifier, name) => {
                let arguments = self.arguments();
                let header = || HeaderName::parse(&joined(arguments));
                let is_present = name.starts_with(b"__has_include") && header().is_some_and(|h| (self.has_include)(&h));
                Some(Value::signed(name == b"true" || is_present))
            }
            _ => None,
        }
    }

    /// Skips the arguments of a builtin, or of a macro from a header that we do not read.
    fn arguments(&mut self) -> &'p [Piece<'a>] {
        if self.take(b"(").is_none() {
            return &[];
        }
        let mut depth = 1_isize;
        let length = self.rest.iter().position(|piece| {
            depth += isize::from(piece.is(b"(")) - isize::from(piece.is(b")"));
            depth == 0
        });
        let (arguments, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest.get(1..).unwrap_or_default();
        arguments
    }
}

/// Division by zero gives 0: it is legal on the side of `&&` or `?:` that is not evaluated.
fn apply(operator: &[u8], left: Value, right: Value) -> Value {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let widen = |value: Value, unsigned| if unsigned { i128::from(value.bits as u64) } else { i128::from(value.bits) };
    let (a, b) = (widen(left, is_unsigned), widen(right, is_unsigned));
    let number = |bits: i128| Value { bits: bits as i64, is_unsigned };
    let distance = right.bits.clamp(0, 64);
    match operator {
        b"||" => Value::signed(a != 0 || b != 0),
        b"&&" => Value::signed(a != 0 && b != 0),
        b"==" => Value::signed(a == b),
        b"!=" => Value::signed(a != b),
        b"<" => Value::signed(a < b),
        b">" => Value::signed(a > b),
        b"<=" => Value::signed(a <= b),
        b">=" => Value::signed(a >= b),
        b"<<" => Value { bits: (a << distance) as i64, ..left },
        b">>" => Value { bits: (widen(left, left.is_unsigned) >> distance) as i64, ..left },
        b"|" => number(a | b),
        b"^" => number(a ^ b),
        b"&" => number(a & b),
        b"+" => number(a + b),
        b"-" => number(a - b),
        b"*" => number(a.wrapping_mul(b)),
        b"/" => number(a.checked_div(b).unwrap_or(0)),
        _ => number(a.checked_rem(b).unwrap_or(0)),
    }
}

fn integer(text: &[u8]) -> Option<Value> {
    let text = std::str::from_utf8(text).ok()?.replace('\'', "").to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l', 'z']);
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Value { bits, is_unsigned: text.contains('u') || bits < 0 })
}

#[cfg(test)]
mod tests {
    use super::super::file::SourceFile;
    use super::super::macros::pieces;
    use super::*;

    fn truth(expression: &str) -> Option<bool> {
        let file = SourceFile::from_text(expression);
        evaluate(&pieces(&file, 0..file.tokens.len()).collect::<Vec<_>>(), &|header| header.path.ends_with("here.h"))
    }

    #[test]
    fn follows_the_rules_of_c() {
        for expression in [
            "1 + 2 * 3 == 7 && 10 - 3 - 2 == 5",
            "1 << 4 >> 2 == 4 and not 0",
            "-1 < 0 && -1 > 0u",
            "0x1F == 31 && 010 == 8 && 1'000L == 1000 && 'a' == 97",
            "(0 ? 1 / 0 : 2) == 2",
            "!UNKNOWN && !UNKNOWN(1, (2)) && true",
            "__has_include(<a/here.h>) && !__has_include(\"gone.h\")",
        ] {
            assert_eq!(truth(expression), Some(true), "{expression}");
            assert_eq!(truth(&format!("!({expression})")), Some(false), "{expression}");
        }
    }

    #[test]
    fn malformed_expressions_have_no_value() {
        for expression in ["", "1 +", "(1", "1 2", "1.5", &"(".repeat(100_000)] {
            assert_eq!(truth(expression), None);
        }
    }
}
