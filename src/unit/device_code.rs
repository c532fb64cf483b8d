//! Finds the functions and lambdas that run on the device, in a file's code or in a macro's.

use std::ops::Range;

use super::code::Code;
use super::qualifiers::{QualifierWords, Qualifiers};
use crate::sources::declarations::is_attribute;

pub struct Body {
    pub qualifiers: Qualifiers,
    /// From the start of the declaration to the brace.
    pub head: Range<usize>,
    pub close: usize,
}

impl Body {
    pub fn open(&self) -> usize {
        self.head.end
    }

    pub fn tokens(&self, code: &Code<'_>) -> Range<usize> {
        code.token(self.open())..code.token(self.close)
    }
}

/// In order, so each before those within it.
pub fn on_device(code: &Code<'_>, words: &QualifierWords<'_>) -> Vec<Body> {
    let (mut bodies, mut enclosing) = (Vec::<Body>::new(), Vec::<usize>::new());
    for at in 0..code.len() {
        enclosing.retain(|&outer| bodies[outer].close > at);
        let outer = enclosing.iter().map(|&outer| &bodies[outer]).rfind(|outer| outer.open() < at);
        let open = if words.get(code.word(at)).has(Qualifiers::GLOBAL.with(Qualifiers::DEVICE)) {
            function_body(code, at)
        } else {
            outer.and_then(|_| lambda_body(code, at))
        };
        let Some((open, close)) = open.and_then(|open| Some((open, code.partner(open)?))) else { continue };
        if enclosing.iter().all(|&known| bodies[known].open() != open) {
            let head = statement_start(code, at)..open;
            let held = code.level(head.start).take_while(|&at| at < open).map(|at| words.get(code.word(at)));
            let mut qualifiers = held.fold(Qualifiers::default(), Qualifiers::with);
            if outer.is_some_and(|outer| outer.qualifiers.has(Qualifiers::CONSTEXPR)) {
                qualifiers = qualifiers.with(Qualifiers::CONSTEXPR);
            }
            enclosing.push(bodies.len());
            bodies.push(Body { qualifiers, head, close });
        }
    }
    bodies
}

pub fn statement_start(code: &Code<'_>, mut at: usize) -> usize {
    loop {
        match code.word_before(at) {
            b"" | b";" | b"{" | b"}" | b"(" | b"[" => return at,
            b")" | b"]" => match code.partner(at - 1) {
                Some(open) => at = open,
                None => return at,
            },
            _ => at -= 1,
        }
    }
}

/// The brace that opens the body of the function which has a qualifier at `qualifier`.
fn function_body(code: &Code<'_>, qualifier: usize) -> Option<usize> {
    let mut is_function = code.word_before(qualifier) == b"]" || !code.word(qualifier).starts_with(b"__");
    let mut has_initialisers = false;
    for at in code.level(qualifier + 1) {
        match code.word(at) {
            b";" => return None,
            // A macro that takes a whole body says nothing about what follows it.
            b"(" if at == qualifier + 1 && (at..code.next(at)).any(|at| code.word(at) == b"{") => return None,
            b"(" => is_function |= !is_attribute(code.word_before(at)),
            b"operator" => is_function = true,
            b"=" if !is_function => return None,
            b":" => has_initialisers = true,
            b"{" if has_initialisers && (code.is_identifier(at - 1) || code.word_before(at) == b">") => {}
            b"{" => {
                let is_data = matches!(code.word_before(at), b"=" | b"]" | b"struct" | b"union")
                    || matches!(code.word_before(at - 1), b"struct" | b"class" | b"union");
                return (is_function && !is_data).then_some(at);
            }
            _ => {}
        }
    }
    None
}

fn lambda_body(code: &Code<'_>, at: usize) -> Option<usize> {
    let introduces =
        code.word(at) == b"[" && matches!(code.word_before(at), b"=" | b"(" | b"," | b"return" | b";" | b"{");
    let mut rest = code.level(code.next(at));
    if !introduces || code.word(at + 1) == b"[" || code.word_before(at.wrapping_sub(1)) == b"operator" {
        return None;
    }
    rest.find(|&at| matches!(code.word(at), b"{" | b";" | b"=")).filter(|&at| code.word(at) == b"{")
}
