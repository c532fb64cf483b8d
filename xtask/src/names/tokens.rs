//! Splits a C or C++ header into directives and code tokens, without preprocessing it.

/// A header with its comments removed and each literal emptied to `""`.
pub struct Header {
    lines: String,
}

impl Header {
    pub fn new(source: &str) -> Self {
        let joined = source.replace("\\\r\n", " ").replace("\\\n", " ");
        Self { lines: without_comments_and_literals(&joined) }
    }

    /// Each directive as its keyword and the rest of its line.
    pub fn directives(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines.lines().filter_map(directive)
    }

    /// The tokens of every `#if` branch. Where a branch leaves a bracket open, its alternatives
    /// are dropped, because they would open the same bracket again.
    pub fn code(&self) -> Vec<&str> {
        struct Conditional {
            depth_at_start: isize,
            dropping: bool,
        }
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut depth = 0;
        let mut code = Vec::new();
        for line in self.lines.lines() {
            match directive(line) {
                Some(("if" | "ifdef" | "ifndef", _)) => {
                    conditionals.push(Conditional { depth_at_start: depth, dropping: false });
                }
                Some(("else" | "elif", _)) => {
                    if let Some(innermost) = conditionals.last_mut() {
                        innermost.dropping = depth != innermost.depth_at_start;
                    }
                }
                Some(("endif", _)) => drop(conditionals.pop()),
                Some(_) => {}
                None if conditionals.iter().any(|conditional| conditional.dropping) => {}
                None => {
                    for token in split(line) {
                        depth += nesting_change(token);
                        code.push(token);
                    }
                }
            }
        }
        code
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_word_character)
}

pub fn nesting_change(token: &str) -> isize {
    match token {
        "(" | "{" | "[" => 1,
        ")" | "}" | "]" => -1,
        _ => 0,
    }
}

/// The leading word of `text`, and what follows it.
pub fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()))
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn directive(line: &str) -> Option<(&str, &str)> {
    let (keyword, rest) = split_word(line.trim_start().strip_prefix('#')?.trim_start());
    Some((keyword, rest.trim()))
}

/// Words, and every other character alone.
fn split(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let length = split_word(line).0.len().max(first.len_utf8());
        let (token, rest) = line.split_at(length);
        line = rest;
        Some(token)
    })
}

fn without_comments_and_literals(mut rest: &str) -> String {
    let mut kept = String::with_capacity(rest.len());
    while let Some(start) = rest.find(['/', '"', '\'']) {
        kept.push_str(&rest[..start]);
        rest = &rest[start..];
        let (replacement, length) = if rest.starts_with("//") {
            (" ", rest.find('\n').unwrap_or(rest.len()))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (" ", comment.find("*/").map_or(rest.len(), |end| end + 4))
        } else if rest.starts_with('/') {
            ("/", 1)
        } else {
            ("\"\"", literal_length(rest.as_bytes()))
        };
        kept.push_str(replacement);
        rest = &rest[length..];
    }
    kept + rest
}

/// A quote that its line never closes, such as an apostrophe in `#error`, stands alone.
fn literal_length(text: &[u8]) -> usize {
    let mut index = 1;
    while let Some(&byte) = text.get(index) {
        match byte {
            b'\n' => break,
            b'\\' => index += 2,
            _ if byte == text[0] => return index + 1,
            _ => index += 1,
        }
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(source: &str) -> String {
        Header::new(source).code().join(" ")
    }

    #[test]
    fn comments_and_literals_hide_their_contents() {
        assert_eq!(code("a /* b\n */ c // d\n\"e\\\"{\" '{' / f"), "a c \" \" \" \" / f");
    }

    #[test]
    fn balanced_branches_are_all_kept() {
        assert_eq!(code("#if A\nf();\n#else\ng();\n#endif"), "f ( ) ; g ( ) ;");
    }

    #[test]
    fn a_bracket_opened_in_each_branch_counts_once() {
        assert_eq!(code("#if A\na {\n#elif B\nb {\n#else\nc {\n#endif\n}"), "a { }");
    }

    #[test]
    fn a_continued_directive_is_not_code() {
        assert_eq!(code("# define A \\\r\n  b\n#error don't\nc"), "c");
    }
}
