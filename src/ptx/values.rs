//! PTX's literals, special registers and constant expressions, in C++.

const PARTS_OF_AN_INDEX: [&str; 3] = ["x", "y", "z"];

/// The call that reads a special register.
pub fn special_register(word: &str) -> Option<String> {
    let name = word.strip_prefix('%')?;
    let is_known = match name.split_once(['.', '_']) {
        Some(("tid" | "ntid" | "ctaid" | "nctaid", part)) => PARTS_OF_AN_INDEX.contains(&part),
        Some(("lanemask", which)) => ["eq", "lt", "le", "gt", "ge"].contains(&which),
        _ => ["laneid", "warpid", "clock", "clock64"].contains(&name),
    };
    is_known.then(|| format!("kw_ptx_{}()", name.replace('.', "_")))
}

pub fn integer(word: &str) -> Option<String> {
    if word == "WARP_SZ" {
        return integer("32");
    }
    let digits = word.strip_suffix('U').unwrap_or(word).to_ascii_lowercase();
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (digits.as_str(), if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let suffix = if word.ends_with('U') || i64::try_from(value).is_err() { "ull" } else { "ll" };
    Some(if radix == 16 { format!("{value:#x}{suffix}") } else { format!("{value}{suffix}") })
}

/// The bits of a floating-point literal, as an operand of the given type.
pub fn real(words: &[&str], operand_type: &str) -> Option<String> {
    let (sign, word) = match words {
        ["-", word] => (-1.0, word.to_ascii_lowercase()),
        [word] | ["+", word] => (1.0, word.to_ascii_lowercase()),
        _ => return None,
    };
    let is_single = match operand_type {
        "f32" | "b32" => true,
        "f64" | "b64" => false,
        _ => return None,
    };
    let value = match word.split_at_checked(2) {
        // The bits of a NaN are kept.
        Some((prefix @ ("0f" | "0d"), digits)) if sign > 0.0 && is_single == (prefix == "0f") => {
            return integer(&format!("0x{digits}U"));
        }
        Some(("0f", digits)) => f32::from_bits(u32::from_str_radix(digits, 16).ok()?).into(),
        Some(("0d", digits)) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        _ => word.parse::<f64>().ok().filter(|_| word.contains(['.', 'e']))?,
    };
    let bits = if is_single { ((sign * value) as f32).to_bits().into() } else { (sign * value).to_bits() };
    Some(format!("{bits:#x}ull"))
}

/// The first word that keeps some from being an expression. PTX's operators are C's.
pub fn fault_in_expression<'a>(words: &[&'a str]) -> Option<&'a str> {
    const BINARY: [&str; 18] =
        ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||"];
    let (mut wants_value, mut depth) = (true, 0_usize);
    for &word in words {
        match word {
            "+" | "-" | "!" | "~" if wants_value => {}
            "(" if wants_value => depth += 1,
            ")" if !wants_value && depth > 0 => depth -= 1,
            _ if !wants_value && BINARY.contains(&word) => wants_value = true,
            _ if wants_value && !is_operator(word) => wants_value = false,
            _ => return Some(word),
        }
    }
    (wants_value || depth > 0).then(|| words.last().copied().unwrap_or(","))
}

pub fn is_operator(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_punctuation() && !"_$".contains(c))
}
