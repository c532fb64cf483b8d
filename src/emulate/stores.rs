//! Assignments to shared and volatile memory, which the lanes of a warp make in step.

use super::names::Names;
use crate::unit::code::Code;
use crate::unit::device_code::Body;
use crate::unit::edits::Edits;

/// A statement that assigns through a pointer, to an element, or to a shared or volatile variable.
pub struct Store {
    start: usize,
    /// The name that the target starts from, or a parenthesis.
    pub root: usize,
    /// The end of the part of the target that is surely no bit-field.
    end: usize,
}

impl Store {
    pub fn at<'a>(code: &Code<'a>, start: usize, names: &Names<'a>) -> Option<Self> {
        let is_pointee = code.word(start) == b"*";
        let root = start + usize::from(is_pointee);
        (code.is_name(root) || code.word(root) == b"(").then_some(())?;
        let (mut at, mut object) = (code.next(root), names.is_common(code, root).then_some(root + 1));
        loop {
            let follows_cast = is_pointee && code.word(at - 1) == b")" && (code.is_name(at) || code.word(at) == b"(");
            match code.word(at) {
                b"[" => {
                    at = code.next(at);
                    object = Some(at);
                }
                b"." | b"->" if code.is_name(at + 1) => at += 2,
                _ if follows_cast => at = code.next(at),
                _ => break,
            }
        }
        let assigns = match [at, at + 1, at + 2].map(|at| code.word(at)) {
            [b"=", ..] | [b"<", b"<=", _] | [b">", b">=", _] => true,
            [b"+" | b"-" | b"*" | b"/" | b"%" | b"^" | b"&" | b"|", b"=", _] => true,
            [b"+", b"+", b";"] | [b"-", b"-", b";"] => !is_pointee,
            _ => false,
        };
        let end = if is_pointee { at } else { object? };
        assigns.then_some(Self { start, root, end })
    }

    /// The runtime then sees from the address whether the lanes need to meet.
    pub fn wrap(&self, code: &Code<'_>, edits: &mut Edits<'_>) {
        edits.before(code.token(self.start), " kw_emulator::Store{}(");
        edits.after(code.token(self.end - 1), ")");
    }
}

/// For a macro of statements, such as one step of a reduction. Those in its own functions are found with them.
pub fn wrap_in_macro<'a>(code: &Code<'a>, bodies: &[Body], names: &Names<'a>, edits: &mut Edits<'_>) {
    if !bodies.is_empty() || !code.macro_name.is_some_and(|name| names.is_common_macro(name)) {
        return;
    }
    let starts_statement = |&at: &usize| match code.word_before(at) {
        b")" => code.partner(at - 1).is_some_and(|open| matches!(code.word_before(open), b"if" | b"for" | b"while")),
        before => matches!(before, b"" | b";" | b"{" | b"}" | b"else"),
    };
    for store in (0..code.len()).filter(starts_statement).filter_map(|at| Store::at(code, at, names)) {
        store.wrap(code, edits);
    }
}
