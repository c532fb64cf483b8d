//! The table of instruction forms, `toolchains/hip/ptx-forms.txt`, which describes its own format.

use rustc_hash::FxHashMap;

/// A choice among modifiers.
pub struct Group {
    pub words: Vec<String>,
    pub is_optional: bool,
    pub is_dropped: bool,
}

pub struct Form {
    pub part: &'static str,
    pub function: String,
    pub modifiers: Vec<Group>,
    pub types: Vec<Vec<String>>,
    pub operands: Vec<String>,
}

/// The forms of each instruction, in the table's order.
pub fn read() -> FxHashMap<String, Vec<Form>> {
    let table = include_str!("../../toolchains/hip/ptx-forms.txt");
    let (mut forms, mut part) = (FxHashMap::<_, Vec<_>>::default(), "");
    let mut abbreviations = FxHashMap::<&str, Vec<String>>::default();
    let choices = |list: &str, abbreviations: &FxHashMap<&str, Vec<String>>| -> Vec<String> {
        let words = list.trim_matches(['~', '[', ']']).split('|');
        words.flat_map(|word| abbreviations.get(word).cloned().unwrap_or_else(|| vec![word.to_owned()])).collect()
    };
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        let (line, function) = line.split_once(" -> ").unwrap_or((line, "NAME"));
        if let Some((name, list)) = line.split_once(" = ") {
            abbreviations.insert(name, choices(list, &abbreviations));
        } else if let [head, types, operands] = line.split('/').collect::<Vec<_>>()[..] {
            let (names, modifiers) = head.split_once(' ').unwrap_or_default();
            let group = |list: &str| Group {
                words: choices(list, &abbreviations),
                is_optional: list.ends_with(']'),
                is_dropped: list.starts_with('~'),
            };
            for name in names.split('|') {
                forms.entry(name.to_owned()).or_default().push(Form {
                    part,
                    function: function.replace("NAME", name),
                    modifiers: modifiers.split_whitespace().map(group).collect(),
                    types: types.split_whitespace().map(|list| choices(list, &abbreviations)).collect(),
                    operands: operands.split_whitespace().map(str::to_owned).collect(),
                });
            }
        } else if line.starts_with('[') {
            part = line.trim_matches(['[', ']']);
        }
    }
    forms
}

/// An operand in the table's notation, taken apart.
pub struct Slot<'a> {
    pub is_dropped: bool,
    pub is_written: bool,
    pub is_address: bool,
    pub may_have_second: bool,
    /// For a vector.
    pub length: Option<usize>,
    pub operand_type: &'a str,
}

impl<'a> Slot<'a> {
    pub fn of(notation: &'a str, words: &[&str], types: &[&'a str]) -> Self {
        let inside = notation.trim_matches(['~', '=', '{', '}']).trim_end_matches("|pred");
        let (name, length) = inside.split_once('*').map_or((inside, None), |(name, length)| (name, Some(length)));
        let from_modifier = || words.iter().find_map(|word| word.strip_prefix(['v', 'x'])?.parse().ok());
        Self {
            is_dropped: notation.starts_with('~'),
            is_written: notation.starts_with('='),
            is_address: inside == "[]",
            may_have_second: notation.ends_with("|pred"),
            length: length.map(|length| length.parse().ok().or_else(from_modifier).unwrap_or(1)),
            operand_type: name.parse().ok().and_then(|at: usize| types.get(at).copied()).unwrap_or(name),
        }
    }
}
