//! Reads PTX's text into blocks, declarations, labels and instructions.

use std::sync::LazyLock;

use regex::Regex;

use super::Untranslatable;

/// `.reg .b32 r<N>` declares no more than this.
const REGISTER_LIMIT: usize = 256;

#[derive(Debug)]
pub enum Item<'a> {
    Open,
    Close,
    Register { name: String, is_predicate: bool },
    Label(&'a str),
    Instruction(Instruction<'a>),
}

#[derive(Debug)]
pub struct Instruction<'a> {
    /// The predicate after `@`, with its `!` if it has one.
    pub guard: Option<Vec<&'a str>>,
    /// With its modifiers and types.
    pub name: &'a str,
    pub operands: Vec<Operand<'a>>,
}

/// Each value is the words of a register or of an expression.
#[derive(Debug)]
pub enum Operand<'a> {
    Value(Vec<&'a str>),
    Address(Vec<&'a str>),
    Vector(Vec<Vec<&'a str>>),
}

fn words(text: &str) -> Vec<&str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//[^\n]*|/\*(?s:.*?)\*/";
        let decimal = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][-+][0-9]+";
        let name = r"(?:[0-9A-Za-z_$.]|%=|%|::)+";
        Regex::new(&format!(r#"{comment}|{decimal}|{name}|"[^"]*"|<<|>>|[<>=!]=|&&|\|\||[^ \t\r\n]"#))
            .expect("the pattern is valid")
    });
    let words = WORD.find_iter(text).map(|found| found.as_str());
    let words = words.filter(|word| !word.starts_with("//") && !word.starts_with("/*"));
    // In an `asm` statement's text, `%%` stands for `%`.
    words.map(|word| word.strip_prefix('%').filter(|rest| rest.starts_with('%')).unwrap_or(word)).collect()
}

pub fn parse(text: &str) -> Result<Vec<Item<'_>>, Untranslatable> {
    let (words, mut items) = (words(text), Vec::new());
    let mut rest = words.as_slice();
    while let [first, ..] = rest {
        let length = match rest {
            ["{", ..] | ["}", ..] => {
                items.push(if *first == "{" { Item::Open } else { Item::Close });
                1
            }
            [label, ":", ..] => {
                items.push(Item::Label(label));
                2
            }
            _ => {
                let end = rest.iter().position(|word| *word == ";").ok_or_else(|| refuse(first))?;
                match &rest[..end] {
                    [] | [".pragma", ..] => {}
                    declaration if first.starts_with(".reg") => declare(declaration, &mut items)?,
                    words => items.push(Item::Instruction(instruction(words)?)),
                }
                end + 1
            }
        };
        rest = &rest[length..];
    }
    Ok(items)
}

pub fn refuse(word: &str) -> Untranslatable {
    Untranslatable(word.to_owned())
}

fn declare(words: &[&str], items: &mut Vec<Item<'_>>) -> Result<(), Untranslatable> {
    let (kind, names) = words.split_at(words.iter().take_while(|word| word.starts_with('.')).count());
    let kind = kind.concat();
    // A register holds 64 bits at most.
    if kind.contains(".v") || kind.contains("128") {
        return Err(refuse(&kind));
    }
    let is_predicate = kind.ends_with(".pred");
    for declared in names.split(|word| *word == ",") {
        match declared {
            [name] => items.push(Item::Register { name: (*name).to_owned(), is_predicate }),
            [stem, "<", count, ">"] => {
                let count = count.parse().ok().filter(|&count| count <= REGISTER_LIMIT).ok_or_else(|| refuse(count))?;
                items.extend((0..count).map(|number| Item::Register { name: format!("{stem}{number}"), is_predicate }));
            }
            _ => return Err(refuse(&kind)),
        }
    }
    Ok(())
}

fn instruction<'a>(words: &[&'a str]) -> Result<Instruction<'a>, Untranslatable> {
    let (guard, words) = match words {
        ["@", "!", predicate, rest @ ..] => (Some(vec!["!", *predicate]), rest),
        ["@", predicate, rest @ ..] => (Some(vec![*predicate]), rest),
        _ => (None, words),
    };
    let (&name, words) = words.split_first().ok_or_else(|| refuse("@"))?;
    let mut depth = 0;
    let is_separator = |word: &&str| {
        depth += i32::from(matches!(*word, "{" | "[")) - i32::from(matches!(*word, "}" | "]"));
        depth == 0 && *word == ","
    };
    let operand = |words: &[&'a str]| match words {
        ["[", inside @ .., "]"] => Operand::Address(inside.to_vec()),
        ["{", inside @ .., "}"] => Operand::Vector(inside.split(|word| *word == ",").map(<[_]>::to_vec).collect()),
        _ => Operand::Value(words.to_vec()),
    };
    let operands = if words.is_empty() { Vec::new() } else { words.split(is_separator).map(operand).collect() };
    Ok(Instruction { guard, name, operands })
}
