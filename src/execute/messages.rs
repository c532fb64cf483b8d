//! Splits the output of gcc, clang and nvcc into messages.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::diagnostic::Level;

/// `file:line:column: level: text`, or nvcc's `file(line): level #number: text`.
static HEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(\S.*?)(?::([0-9]+)(?::[0-9]+)?|\(([0-9]+)\)): (?:fatal |catastrophic )?(error|warning)(?: #[0-9]+(?:-D)?)?: (.*)$",
    )
});
/// What gcc and clang print before a message, to say how they got there.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^In file included from |^ +from .*:[0-9]+[:,]$|: (In |At global scope)|:[0-9]+: +(recursively )?required (from|by)",
    )
});
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^[0-9]+ (catastrophic )?(error|warning)s? (and .*)?(generated|detected)|^[Cc]ompilation terminated|^Remark: The warnings|^failed to execute",
    )
});
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"at line ([0-9]+) of (.+)$|^(?:In file included from | +from )?(\S.*?)(?::([0-9]+)[:,]|\(([0-9]+)\): )")
});

/// What differs when a tool says the same of another architecture, temporary file or instruction.
static INCIDENTAL: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\S*tmpxft_\S*|/tmp/\S*|line [0-9]+|\b(?:sm_|compute_|gfx)[0-9][0-9a-z]*"));
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\b(?:error|fatal) *:"));

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}

#[derive(Debug, PartialEq, Eq)]
pub struct Message<'a> {
    pub level: Level,
    pub file: &'a str,
    pub line: u32,
    pub text: &'a str,
    /// The include chain and instantiations that led to it.
    pub before: Vec<&'a str>,
    /// The excerpt and notes.
    pub after: Vec<&'a str>,
}

impl<'a> Message<'a> {
    /// Its own place, then those of its notes, then the includes that led to it.
    pub fn places(&self) -> impl Iterator<Item = (&'a str, u32)> {
        let mentioned = self.after.iter().chain(self.before.iter().rev()).filter_map(|line| place(line));
        std::iter::once((self.file, self.line)).chain(mentioned)
    }
}

/// The file and line that a note, or a step of an include chain, speaks of.
pub fn place(line: &str) -> Option<(&str, u32)> {
    let found = PLACE.captures(line)?;
    let number = found.get(1).or(found.get(4)).or(found.get(5))?;
    Some((found.get(2).or(found.get(3))?.as_str(), number.as_str().parse().ok()?))
}

/// The architecture that one of nvcc's steps works for. The host's compile has `__CUDA_ARCH__` too, but not `-E`.
pub fn nvcc_pass(step: &str) -> Option<String> {
    static ARCH: LazyLock<Regex> =
        LazyLock::new(|| regex(r" -arch[ =](?:sm|compute)_(\w+)| -D__CUDA_ARCH__=([0-9]+)0 .*-E "));
    let found = ARCH.captures(step)?;
    Some(format!("sm_{}", found.get(1).or(found.get(2))?.as_str()))
}

pub fn parse(output: &str) -> Vec<Message<'_>> {
    let (mut messages, mut before) = (Vec::<Message<'_>>::new(), Vec::new());
    for line in output.lines().filter(|line| !line.trim().is_empty() && !SUMMARY.is_match(line)) {
        if let Some(found) = HEADLINE.captures(line) {
            let part = |group| found.get(group).map_or("", |part| part.as_str());
            messages.push(Message {
                level: if part(4) == "error" { Level::Error } else { Level::Warning },
                file: part(1),
                line: part(2).parse().or_else(|_| part(3).parse()).unwrap_or(1),
                text: part(5),
                before: std::mem::take(&mut before),
                after: Vec::new(),
            });
        } else if PREAMBLE.is_match(line) {
            before.push(line);
        } else if let Some(message) = messages.last_mut() {
            // A preamble that no message followed belonged to a note.
            message.after.append(&mut before);
            message.after.push(line);
        }
    }
    messages
}

/// The lines of output that holds no message with a place: from its first error on, and each once.
pub fn gist(output: &str) -> Vec<&str> {
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_noise = |line: &&str| HEADLINE.is_match(line) || line.starts_with("ptxas info");
    let first = lines.iter().position(|line| COMPLAINT.is_match(line));
    // A linker says why before the line that says `error`, but warnings and statistics explain nothing.
    let start = first.filter(|&first| lines[..first].iter().any(is_noise)).unwrap_or(0);
    let mut seen = FxHashSet::default();
    lines[start..].iter().copied().filter(|line| seen.insert(INCIDENTAL.replace_all(line, ""))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_clang_and_nvcc() {
        let output = "In file included from a b.hip:2:\nh:x.cuh:7:3: fatal error: 'x.h' file not found\n  code\n1 error generated when compiling for gfx90a.\n\
                      /t/v.h(30): warning #177-D: unused\n   detected during instantiation of \"f\" at line 4 of a.cu\n";
        let messages = parse(output);
        assert_eq!(
            messages.iter().map(|m| (m.level, m.text)).collect::<Vec<_>>(),
            [(Level::Error, "'x.h' file not found"), (Level::Warning, "unused")]
        );
        assert_eq!(messages[0].places().collect::<Vec<_>>(), [("h:x.cuh", 7), ("a b.hip", 2)]);
        assert_eq!(messages[1].places().collect::<Vec<_>>(), [("/t/v.h", 30), ("a.cu", 4)]);
    }
}
