//! The tokens at which nvcc may be more lenient than clang. Each mend starts from these, so most files cost it nothing.

use crate::sources::file::SourceFile;

/// Each list is sorted by token.
#[derive(Debug, Default)]
pub struct LenientWords {
    /// The first `<` of three.
    pub launches: Vec<usize>,
    /// The `f` of each `::f<`, `.f<` and `->f<`.
    pub member_templates: Vec<usize>,
    /// The `A` of each `A::b` that may be a whole argument of a template.
    pub qualified_arguments: Vec<usize>,
    /// Whether some braces hold a list of values that may narrow.
    pub has_braced_list: bool,
    pub launch_bounds: Vec<usize>,
    pub alignments: Vec<usize>,
    /// The first `[` of two, after a word.
    pub attribute_lists: Vec<usize>,
    pub shared: Vec<usize>,
    /// `__host__` and `__device__`.
    pub sides: Vec<usize>,
    /// `struct`, `class` and `union`.
    pub class_keywords: Vec<usize>,
    /// `typedef` and `using`.
    pub alias_keywords: Vec<usize>,
    /// The `this` of each `this->name`.
    pub own_members: Vec<usize>,
    pub c_bools: Vec<usize>,
    pub registers: Vec<usize>,
    /// The `at` of each `.at(` and `->at(`.
    pub checked_accesses: Vec<usize>,
}

impl LenientWords {
    #[inline]
    pub fn note_identifier(&mut self, token: usize, word: &[u8]) {
        let list = match word {
            b"__launch_bounds__" => &mut self.launch_bounds,
            b"alignas" => &mut self.alignments,
            b"__shared__" => &mut self.shared,
            b"__host__" | b"__device__" => &mut self.sides,
            b"struct" | b"class" | b"union" => &mut self.class_keywords,
            b"typedef" | b"using" => &mut self.alias_keywords,
            b"_Bool" => &mut self.c_bools,
            b"register" => &mut self.registers,
            _ => return,
        };
        list.push(token);
    }

    pub fn note_punctuation(&mut self, file: &SourceFile, token: usize, word: &[u8]) {
        let is = |offset: usize, text: &[u8]| file.word(token + offset) == text;
        if word == b"->" && file.word_before(token, 1) == b"this" && file.is_identifier(token + 1) {
            self.own_members.push(token - 1);
        }
        match word {
            b"}" if !self.has_braced_list => self.has_braced_list = may_narrow(file, token),
            b"::" | b"." | b"->" if is(2, b"<") && file.is_identifier(token + 1) => {
                self.member_templates.push(token + 1)
            }
            b"::" if (is(2, b">") || is(2, b",")) && matches!(file.word_before(token, 2), b"<" | b",") => {
                self.qualified_arguments.extend((file.word_before(token, 1) != b"std").then(|| token - 1))
            }
            b"." | b"->" if is(1, b"at") && is(2, b"(") => self.checked_accesses.push(token + 1),
            b"<" if is(1, b"<") && is(2, b"<") => self.launches.push(token),
            b"[" if is(1, b"[") && file.is_identifier(token.wrapping_sub(1)) => self.attribute_lists.push(token),
            _ => {}
        }
    }
}

/// Whether the brace at `close` ends a list, as in `dim3 grid = {n, m}`, that has more than plain numbers.
fn may_narrow(file: &SourceFile, close: usize) -> bool {
    if file.word_before(close, 1) == b";" {
        return false;
    }
    let inside = (0..close).rev().take_while(|&token| !matches!(file.word(token), b"{" | b"}" | b";" | b"#"));
    let start = inside.last().unwrap_or(close);
    let is_list =
        file.word_before(start, 1) != b";" && !(1..6).any(|distance| file.word_before(start, distance) == b"enum");
    let is_plain = |token| !file.is_identifier(token) && file.word(token) != b"-" && file.word(token).len() < 10;
    is_list && !(start..close).all(is_plain)
}
