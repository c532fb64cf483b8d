//! The loops, conditions, calls and assignments around a word of code.

use std::ops::Range;

use crate::unit::code::Code;

/// How far a statement is followed, in words.
const REACH: usize = 4096;

/// An `if` without its `else`, or a loop.
pub struct Control {
    pub keyword: usize,
    pub condition: Range<usize>,
    /// The third part of a `for`; otherwise empty.
    pub step: Range<usize>,
    pub body: Range<usize>,
}

impl Control {
    pub fn at(code: &Code<'_>, keyword: usize) -> Option<Self> {
        let inside = |open| Some(open + 1..code.partner(open).filter(|_| code.word(open) == b"(")?);
        match code.word(keyword) {
            b"do" => {
                let body = keyword + 1..statement_end(code, keyword + 1);
                let condition = inside(body.end + 1).filter(|_| code.word(body.end) == b"while")?;
                Some(Self { keyword, condition, step: 0..0, body })
            }
            b"if" | b"while" | b"for" => {
                let head = inside(keyword + 1)?;
                let body = head.end + 1..statement_end(code, head.end + 1);
                let (condition, step) = match (code.word(keyword), split(code, head.clone(), b";").as_slice()) {
                    (b"for", [_, condition, step]) => (condition.clone(), step.clone()),
                    // A loop over a range steps through it.
                    (b"for", _) => (0..0, head),
                    _ => (head, 0..0),
                };
                Some(Self { keyword, condition, step, body })
            }
            _ => None,
        }
    }

    pub fn is_loop(&self, code: &Code<'_>) -> bool {
        code.word(self.keyword) != b"if"
    }

    /// All that a loop repeats.
    pub fn repeated(&self) -> impl Iterator<Item = usize> + use<> {
        self.condition.clone().chain(self.step.clone()).chain(self.body.clone())
    }
}

/// The controls that hold `at` or come before it in a block that does, nearest first.
pub fn controls_before(code: &Code<'_>, mut at: usize, start: usize) -> Vec<Control> {
    let mut found: Vec<Control> = Vec::new();
    for _ in 0..REACH {
        if at <= start {
            break;
        }
        at -= 1;
        at = code.partner(at).unwrap_or(at).min(at);
        if let Some(control) = Control::at(code, at) {
            // The `while` that ends a `do` looked like a loop of its own.
            if code.word(at) == b"do" {
                found.retain(|other| other.condition != control.condition);
            }
            found.push(control);
        }
    }
    found
}

/// The place after the statement that starts at `at`.
fn statement_end(code: &Code<'_>, mut at: usize) -> usize {
    for _ in 0..REACH {
        match code.word(at) {
            b"{" => return code.next(at),
            b"if" | b"while" | b"for" if code.word(at + 1) == b"(" => at = code.next(at + 1),
            _ if code.is_directive(at) => at += 1,
            _ => break,
        }
    }
    // A macro's last statement may lack its semicolon.
    let end = code.level(at).take(REACH).find(|&at| matches!(code.word(at), b";" | b"}"));
    end.map_or(code.len().min(at + REACH), |end| end + usize::from(code.word(end) == b";"))
}

/// The parts of some words between the separators that are in no further bracket.
pub fn split(code: &Code<'_>, words: Range<usize>, separator: &[u8]) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), words.start);
    for at in code.level(words.start).take_while(|&at| at < words.end).filter(|&at| code.word(at) == separator) {
        parts.push(start..at);
        start = at + 1;
    }
    parts.push(start..words.end);
    parts
}

/// The arguments of the call whose name is at `name`; none if it is no call.
pub fn arguments(code: &Code<'_>, name: usize) -> Vec<Range<usize>> {
    match code.partner(name + 1) {
        Some(close) if code.word(name + 1) == b"(" && close > name + 2 => split(code, name + 2..close, b","),
        _ => Vec::new(),
    }
}

/// Whether the name at `at` is incremented, decremented or the left side of an operator such as `+=`.
pub fn is_stepped(code: &Code<'_>, at: usize) -> bool {
    let is_doubled = |first: usize| matches!(code.word(first), b"+" | b"-") && code.word(first) == code.word(first + 1);
    let is_compound = matches!(code.word(at + 1), b"+" | b"-" | b"*" | b"/" | b"%" | b"^" | b"|" | b"&")
        && code.word(at + 2) == b"="
        || matches!((code.word(at + 1), code.word(at + 2)), (b"<", b"<=") | (b">", b">="));
    is_compound || is_doubled(at + 1) || at >= 2 && is_doubled(at - 2)
}

/// The value last given to the name at `at`, looking back no further than `start`.
pub fn last_value(code: &Code<'_>, at: usize, start: usize) -> Option<Range<usize>> {
    let mut earlier = (start..at).rev().take(REACH);
    let first = earlier.find(|&other| code.word(other) == code.word(at) && code.word(other + 1) == b"=")? + 2;
    Some(first..code.level(first).take(REACH).find(|&end| matches!(code.word(end), b";" | b"," | b")"))?)
}

/// Whether a name holds any of these parts, in any letter case.
pub fn says(name: &[u8], parts: &[&str]) -> bool {
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    parts.iter().any(|part| name.contains(part))
}
