//! The little of LLVM's text that the pass reads. It is as clang prints it, so its spacing is known.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The places of the names that start with `%`: values, labels and types.
pub fn locals(text: &str) -> Vec<Range<usize>> {
    let after_string = |start: usize| text[start + 1..].find('"').map_or(text.len(), |length| start + length + 2);
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(start) = memchr::memchr2(b'%', b'"', &text.as_bytes()[next..]).map(|offset| next + offset) {
        if text[start..].starts_with('"') {
            next = after_string(start);
            continue;
        }
        let rest = &text[start + 1..];
        let is_past_name = |c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c);
        next = match rest.starts_with('"') {
            true => after_string(start + 1),
            false => start + 1 + rest.find(is_past_name).unwrap_or(rest.len()),
        };
        found.push(start..next);
    }
    found
}

/// `text` with another name for each local to which `rename` gives one.
pub fn renamed(text: &str, mut rename: impl FnMut(&str) -> Option<String>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for place in locals(text) {
        if let Some(name) = rename(&text[place.clone()]) {
            result.extend([&text[copied..place.start], &name]);
            copied = place.end;
        }
    }
    result + &text[copied..]
}

/// Splits at the commas outside brackets, up to a bracket that closes nothing. Also returns what follows that bracket.
pub fn pieces(text: &str) -> (Vec<&str>, &str) {
    let (mut found, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (at, byte) in text.bytes().chain([b')']).enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth > 0 => depth -= 1,
            b',' | b')' | b']' | b'}' | b'>' if depth == 0 => {
                found.extend(Some(text[start..at].trim()).filter(|piece| !piece.is_empty()));
                start = at + 1;
                if byte != b',' {
                    break;
                }
            }
            _ => {}
        }
    }
    (found, text.get(start..).unwrap_or_default())
}

/// A call of a named function, or the first line of a function.
pub struct Call<'a> {
    pub function: &'a str,
    pub arguments: Vec<&'a str>,
    /// Its attributes and metadata.
    pub rest: &'a str,
}

pub fn call(text: &str) -> Option<Call<'_>> {
    let (function, arguments) = text.split_once(" @")?.1.split_once('(')?;
    let (arguments, rest) = pieces(arguments);
    Some(Call { function, arguments, rest })
}

/// The function that a line of a function's body calls.
pub fn callee(line: &str) -> Option<&str> {
    (line.starts_with("  ") && line.contains(" call ")).then(|| call(line))?.map(|call| call.function)
}

pub fn always_inlined(call_line: &str) -> String {
    let rest = call(call_line).map_or("", |call| call.rest);
    format!("{} alwaysinline{rest}", &call_line[..call_line.len() - rest.len()])
}

/// The first type in `text` that is no aggregate.
pub fn first_type(text: &str) -> Option<&str> {
    static TYPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:^| )(<\d+ x [\w ()]+>|ptr addrspace\(\d+\)|i\d+|half|bfloat|float|double|ptr) ")
            .expect("the pattern is valid")
    });
    Some(TYPE.captures(text)?.get(1)?.as_str())
}
