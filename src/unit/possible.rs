//! Which parts of a file may be compiled, when most of its macros are unknown.

use super::preprocess::reached;
use crate::sources::file::SourceFile;
use crate::sources::segments::{Role, Segment, Test};

const NESTING_LIMIT: usize = 64;

/// Whether a macro is defined and nonzero, if that is known.
pub type Known<'a> = &'a dyn Fn(&[u8]) -> Option<bool>;

/// For each segment, whether it may be compiled. A branch is ruled out only if no value of the unknown macros takes it.
pub fn segments(file: &SourceFile, known: Known<'_>) -> Vec<bool> {
    reached(file, |branch| holds(file, &file.segments[branch], known))
}

fn holds(file: &SourceFile, segment: &Segment, known: Known<'_>) -> Option<bool> {
    let (Role::If(test) | Role::Else(test)) = segment.role else { return None };
    match test {
        Test::Always => Some(true),
        Test::Defined => known(file.macro_name(segment)),
        Test::NotDefined => known(file.macro_name(segment)).map(|is_defined| !is_defined),
        Test::Expression => truth(&segment.tokens.clone().map(|token| file.word(token)).collect::<Vec<_>>(), known, 0),
    }
}

/// Three-valued logic over `||`, `&&` and `!`. Anything else is unknown.
fn truth(words: &[&[u8]], known: Known<'_>, nesting: usize) -> Option<bool> {
    if nesting > NESTING_LIMIT || outside_parentheses(words, b"?").len() > 1 {
        return None;
    }
    for (operator, decisive) in [(b"||", true), (b"&&", false)] {
        let parts = outside_parentheses(words, operator);
        if parts.len() > 1 {
            let values: Vec<_> = parts.iter().map(|part| truth(part, known, nesting + 1)).collect();
            let is_decided = values.contains(&Some(decisive));
            return (is_decided || !values.contains(&None)).then_some(is_decided == decisive);
        }
    }
    match words {
        [b"0" | b"false"] => Some(false),
        [b"1" | b"true"] => Some(true),
        [name] | [b"defined", name] | [b"defined", b"(", name, b")"] => known(name),
        [b"!", rest @ ..] => truth(rest, known, nesting + 1).map(|value| !value),
        [b"(", inside @ .., b")"] if is_balanced(inside) => truth(inside, known, nesting + 1),
        _ => None,
    }
}

fn step(word: &[u8]) -> isize {
    isize::from(word == b"(") - isize::from(word == b")")
}

fn is_balanced(words: &[&[u8]]) -> bool {
    words.iter().try_fold(0, |depth, word| Some(depth + step(word)).filter(|&depth| depth >= 0)) == Some(0)
}

fn outside_parentheses<'w>(words: &'w [&'w [u8]], separator: &[u8]) -> Vec<&'w [&'w [u8]]> {
    let mut depth = 0;
    let separates = |word: &&[u8]| {
        depth += step(word);
        depth == 0 && *word == separator
    };
    words.split(separates).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn live_code(text: &str) -> String {
        let file = SourceFile::from_text(text);
        let is_live = segments(&file, &|name| (name == b"ON").then_some(true));
        let code =
            file.segments.iter().zip(is_live).filter(|(segment, is_live)| *is_live && segment.role == Role::Code);
        code.map(|(segment, _)| file.name(segment.tokens.start)).collect()
    }

    #[test]
    fn only_branches_that_cannot_be_taken_are_dead() {
        for (condition, live) in [
            ("0", "b"),
            ("(1)", "a"),
            ("X", "ab"),
            ("X >= 800", "ab"),
            ("defined(X) && 0", "b"),
            ("X || defined ON", "a"),
            ("!defined(ON) && X", "b"),
            ("0 && X || Y", "ab"),
            ("0 && X ? 0 : 1", "ab"),
            ("(0) + (1)", "ab"),
            ("", "ab"),
        ] {
            assert_eq!(live_code(&format!("#if {condition}\na\n#else\nb\n#endif")), live, "{condition}");
        }
        assert_eq!(live_code("#if X\na\n#elif 1\nb\n#else\nc\n#endif\n#ifndef ON\n#if 1\nd\n#endif\ne"), "ab");
    }
}
