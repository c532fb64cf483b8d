//! `kernel<<<configuration>>>(arguments)` becomes `Launch(configuration) ? void() : kernel(arguments)`.

use rustc_hash::FxHashSet;

use crate::unit::code::Code;
use crate::unit::edits::Edits;

pub fn opens_at(code: &Code<'_>, at: usize) -> bool {
    (at..at + 3).all(|at| code.word(at) == b"<") && code.word_before(at) != b"operator"
}

fn is_launcher(word: &[u8]) -> bool {
    matches!(word, b"cudaLaunchKernel" | b"cudaLaunchCooperativeKernel")
}

/// What cannot be followed stays as it is, and the compiler reports it.
pub fn rewrite(code: &Code<'_>, configurations: &FxHashSet<&[u8]>, kernels: &FxHashSet<&[u8]>, edits: &mut Edits<'_>) {
    for at in 0..code.len() {
        if opens_at(code, at) {
            rewrite_chevrons(code, at, edits);
        } else if configurations.contains(code.word(at))
            && let Some(callee) = callee_before(code, at)
        {
            let end = if code.word(at + 1) == b"(" { code.next(at + 1) } else { at + 1 };
            // The last parentheses hold the kernel's arguments.
            let end = if code.word(end) == b"(" { end } else { at + 1 };
            edits.before(code.token(callee), [&code.spell(at..end)[..], b" "].concat());
            code.erase(at..end, edits);
        } else if is_launcher(code.word(at)) {
            // The cast would lose the types of the parameters, which a launch needs.
            void_cast(code, at + 2).into_iter().for_each(|end| code.erase(at + 2..end, edits));
        } else if let Some(end) = void_cast(code, at)
            && !is_launcher(code.word(at.wrapping_sub(2)))
            && names_kernel(code, end, kernels)
        {
            let constant = if code.word(end - 4) == b"const" { "const " } else { "" };
            edits.replace(code.token(at), format!("({constant}void*)(kw_emulator::KernelAddress)").into_bytes());
            code.erase(at + 1..end, edits);
        }
    }
}

fn rewrite_chevrons(code: &Code<'_>, open: usize, edits: &mut Edits<'_>) -> Option<()> {
    let closes = |&at: &usize| (at..at + 3).all(|at| code.word(at) == b">") && code.word(at + 3) != b">";
    let close = code.level(open + 3).take_while(|&at| code.word(at) != b";").find(closes)?;
    let callee = if open == 0 { 0..0 } else { callee_before(code, open)?..open };
    edits.replace(code.token(open), " kw_emulator::Launch({__FILE__, __LINE__}, ");
    edits.replace(code.token(close), [b") ? void() : ", &code.spell(callee.clone())[..]].concat());
    [callee, open + 1..open + 3, close + 1..close + 3].into_iter().for_each(|words| code.erase(words, edits));
    Some(())
}

/// The start of the expression that ends before `end`: `a::b<T>`, `table[i]`, `(*pointer)` and the like.
fn callee_before(code: &Code<'_>, end: usize) -> Option<usize> {
    let ends_operand = |at: usize| code.is_name(at.wrapping_sub(1)) || matches!(code.word_before(at), b">" | b"]");
    let mut at = end;
    loop {
        match code.word_before(at) {
            b">" => at = template_arguments_before(code, at)?,
            b")" | b"]" => {
                at = code.partner(at - 1)?;
                if code.word(at) == b"(" && !ends_operand(at) {
                    return Some(at);
                }
            }
            _ if code.is_name(at.wrapping_sub(1)) => {
                at -= 1 + usize::from(code.word_before(at - 1) == b"template");
                match code.word_before(at) {
                    b"::" if !ends_operand(at - 1) => return Some(at - 1),
                    b"::" | b"." | b"->" | b"##" => at -= 1,
                    _ => return Some(at),
                }
            }
            _ => return None,
        }
    }
}

/// The `<` that matches the `>` before `end`.
fn template_arguments_before(code: &Code<'_>, end: usize) -> Option<usize> {
    let (mut at, mut depth) = (end, 0);
    loop {
        at = at.checked_sub(1)?;
        match code.word(at) {
            b">" => depth += 1,
            // A shift or a comparison with a number opens nothing.
            b"<" if code.word(at + 1) == b"<" || !code.is_identifier(at.wrapping_sub(1)) => {}
            b"<" if depth == 1 => return Some(at),
            b"<" => depth -= 1,
            b")" | b"]" | b"}" => at = code.partner(at)?,
            b";" | b"{" | b"(" => return None,
            _ => {}
        }
    }
}

/// The end of `(void*)` or `reinterpret_cast<void*>`, if one starts at `start`.
fn void_cast(code: &Code<'_>, start: usize) -> Option<usize> {
    let open = start + usize::from(code.word(start) == b"reinterpret_cast");
    let close: &[u8] = if open == start { b")" } else { b">" };
    let void = open + 1 + usize::from(code.word(open + 1) == b"const");
    let is_cast =
        (open > start || code.word(open) == b"(") && code.word(void) == b"void" && code.word(void + 1) == b"*";
    (is_cast && code.word(void + 2) == close).then_some(void + 3)
}

/// Whether the operand that starts here is a kernel's name, perhaps with `&`, namespaces or parentheses.
fn names_kernel(code: &Code<'_>, start: usize, kernels: &FxHashSet<&[u8]>) -> bool {
    let leads_on = |&at: &usize| matches!(code.word(at), b"(" | b"&" | b"::") || code.word(at + 1) == b"::";
    let name = start + (start..code.len()).take_while(leads_on).count();
    kernels.contains(code.word(name)) && matches!(code.word(name + 1), b"<" | b")" | b"," | b";" | b"}" | b":" | b"")
}
