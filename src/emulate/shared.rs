//! `__shared__ T name[N];` becomes a type, and a static reference to memory that the runtime manages.

use std::ops::Range;

use crate::unit::code::Code;
use crate::unit::edits::Edits;
use crate::unit::qualifiers::{QualifierWords, Qualifiers};

pub struct Declaration {
    /// Without the `;`.
    words: Range<usize>,
    keyword: usize,
    /// A name is several words if a macro pastes it.
    pub variables: Vec<Range<usize>>,
}

fn is_alignment(word: &[u8]) -> bool {
    matches!(word, b"__align__" | b"__builtin_align__" | b"alignas" | b"__attribute__")
}

pub fn declarations(code: &Code<'_>, qualifiers: &QualifierWords<'_>) -> Vec<Declaration> {
    let keywords = code.find(|word| qualifiers.get(word).has(Qualifiers::SHARED));
    keywords.filter_map(|keyword| read(code, keyword)).collect()
}

fn read(code: &Code<'_>, keyword: usize) -> Option<Declaration> {
    let mut start = keyword;
    while let Some(before) = start.checked_sub(1) {
        start = match code.partner(before).filter(|&open| is_alignment(code.word_before(open))) {
            Some(open) => open - 1,
            None if code.is_name(before) => before,
            None => break,
        };
    }
    let (mut variables, mut name, mut angles, mut end) = (Vec::new(), None::<Range<usize>>, 0, code.len());
    for at in code.level(keyword + 1) {
        match code.word(at) {
            b";" | b")" | b"}" => {
                end = at;
                break;
            }
            b"<" => angles += 1,
            b">" => angles -= 1,
            _ if angles > 0 => {}
            b"," => variables.push(name.take()?),
            b"(" if code.word(at + 1) == b"*" && code.is_name(at + 2) => name = Some(at + 2..at + 3),
            _ if code.word_before(at) == b"##" => name = Some(name?.start..at + 1),
            word if code.is_name(at) && !is_alignment(word) => name = Some(at..at + 1),
            _ if code.is_directive(at) => return None,
            _ => {}
        }
    }
    variables.push(name?);
    let is_specifier =
        |word: &[u8]| matches!(word, b"extern" | b"static" | b"volatile" | b"__device__" | b"__shared__");
    let has_type = (start..variables[0].start).any(|at| at != keyword && !is_specifier(code.word(at)));
    has_type.then_some(Declaration { words: start..end, keyword, variables })
}

pub fn rewrite(code: &Code<'_>, declaration: &Declaration, qualifiers: &QualifierWords<'_>, edits: &mut Edits<'_>) {
    let Declaration { words, keyword, variables } = declaration;
    let mut is_extern = qualifiers.get(code.word(*keyword)).has(Qualifiers::EXTERN);
    edits.replace(code.token(*keyword), "typedef");
    for at in code.level(words.start).take_while(|at| words.contains(at)) {
        is_extern |= code.word(at) == b"extern";
        match code.word(at) {
            b"extern" | b"static" | b"__device__" => code.erase(at..at + 1, edits),
            // The runtime aligns every variable more strictly than any declaration asks.
            word if is_alignment(word) && !matches!(code.word_before(at), b"struct" | b"union") => {
                code.erase(at..code.next(at + 1), edits);
            }
            _ => {}
        }
    }
    let prefix = if code.macro_name.is_some() { "kw_shared_##" } else { "kw_shared_" };
    for variable in variables {
        edits.before(code.token(variable.start), prefix);
        let name = String::from_utf8_lossy(&code.spell(variable.clone())).into_owned();
        let memory = match is_extern {
            true => format!("extern_shared<{prefix}{name}>()"),
            false => format!("shared<{prefix}{name}>(\"`{name}`\")"),
        };
        let reference = format!("; [[maybe_unused]] static auto& {name} = kw_emulator::{memory}");
        edits.after(code.token(words.end - 1), reference);
    }
}
