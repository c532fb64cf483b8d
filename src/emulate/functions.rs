//! Finds the functions and lambdas that run on the device, and the variables that live there.

use std::ops::Range;

use super::code::Code;
use super::edits::Edits;
use super::names::{Names, Qualifiers};
use crate::sources::declarations::is_attribute;

pub struct Body {
    pub qualifiers: Qualifiers,
    /// From the start of the declaration to the brace.
    pub head: Range<usize>,
    pub close: usize,
}

impl Body {
    pub fn open(&self) -> usize {
        self.head.end
    }

    pub fn tokens(&self, code: &Code<'_>) -> Range<usize> {
        code.token(self.open())..code.token(self.close)
    }
}

/// In order, so each before those within it.
pub fn on_device(code: &Code<'_>, names: &Names<'_>) -> Vec<Body> {
    let (mut bodies, mut enclosing) = (Vec::<Body>::new(), Vec::<usize>::new());
    for at in 0..code.len() {
        enclosing.retain(|&outer| bodies[outer].close > at);
        let outer = enclosing.iter().map(|&outer| &bodies[outer]).rfind(|outer| outer.open() < at);
        let open = if names.qualifiers(code.word(at)).has(Qualifiers::GLOBAL.with(Qualifiers::DEVICE)) {
            function_body(code, at)
        } else {
            outer.and_then(|_| lambda_body(code, at))
        };
        let Some((open, close)) = open.and_then(|open| Some((open, code.partner(open)?))) else { continue };
        if enclosing.iter().all(|&known| bodies[known].open() != open) {
            let head = statement_start(code, at)..open;
            let held = code.level(head.start).take_while(|&at| at < open).map(|at| names.qualifiers(code.word(at)));
            let mut qualifiers = held.fold(Qualifiers::default(), Qualifiers::with);
            if outer.is_some_and(|outer| outer.qualifiers.has(Qualifiers::CONSTEXPR)) {
                qualifiers = qualifiers.with(Qualifiers::CONSTEXPR);
            }
            enclosing.push(bodies.len());
            bodies.push(Body { qualifiers, head, close });
        }
    }
    bodies
}

fn statement_start(code: &Code<'_>, mut at: usize) -> usize {
    loop {
        match code.word_before(at) {
            b"" | b";" | b"{" | b"}" | b"(" | b"[" => return at,
            b")" | b"]" => match code.partner(at - 1) {
                Some(open) => at = open,
                None => return at,
            },
            _ => at -= 1,
        }
    }
}

/// The brace that opens the body of the function which has a qualifier at `qualifier`.
fn function_body(code: &Code<'_>, qualifier: usize) -> Option<usize> {
    let mut is_function = code.word_before(qualifier) == b"]" || !code.word(qualifier).starts_with(b"__");
    let mut has_initialisers = false;
    for at in code.level(qualifier + 1) {
        match code.word(at) {
            b";" => return None,
            // A macro that takes a whole body says nothing about what follows it.
            b"(" if at == qualifier + 1 && (at..code.next(at)).any(|at| code.word(at) == b"{") => return None,
            b"(" => is_function |= !is_attribute(code.word_before(at)),
            b"operator" => is_function = true,
            b"=" if !is_function => return None,
            b":" => has_initialisers = true,
            b"{" if has_initialisers && (code.is_identifier(at - 1) || code.word_before(at) == b">") => {}
            b"{" => {
                let is_data = matches!(code.word_before(at), b"=" | b"]" | b"struct" | b"union")
                    || matches!(code.word_before(at - 1), b"struct" | b"class" | b"union");
                return (is_function && !is_data).then_some(at);
            }
            _ => {}
        }
    }
    None
}

fn lambda_body(code: &Code<'_>, at: usize) -> Option<usize> {
    let introduces =
        code.word(at) == b"[" && matches!(code.word_before(at), b"=" | b"(" | b"," | b"return" | b";" | b"{");
    let mut rest = code.level(code.next(at));
    if !introduces || code.word(at + 1) == b"[" || code.word_before(at.wrapping_sub(1)) == b"operator" {
        return None;
    }
    rest.find(|&at| matches!(code.word(at), b"{" | b";" | b"=")).filter(|&at| code.word(at) == b"{")
}

/// Makes each kernel hand its body, with its parameters, to the launch that is pending.
pub fn wrap_kernels(code: &Code<'_>, bodies: &[Body], edits: &mut Edits<'_>) {
    let mut last_close = None;
    for kernel in bodies.iter().filter(|body| body.qualifiers.has(Qualifiers::GLOBAL)) {
        open_kernel(code, kernel, edits);
        // Each branch of a conditional may have its own head for one body.
        if last_close.replace(kernel.close) != Some(kernel.close) {
            close_kernel(code, kernel, edits);
        }
    }
}

fn open_kernel(code: &Code<'_>, kernel: &Body, edits: &mut Edits<'_>) {
    let head = || code.level(kernel.head.start).take_while(|at| kernel.head.contains(at));
    let bounds = head().filter(|&at| code.word(at) == b"__launch_bounds__").last();
    // Bounds in one branch of a conditional may name what another branch lacks.
    let bounds = bounds.filter(|&at| !(at..kernel.open()).any(|at| code.is_directive(at)));
    let mut text = b" kw_emulator::run_kernel(__func__, {__FILE__, __LINE__}, kw_emulator::launch_bound".to_vec();
    text.extend(bounds.map_or_else(|| b"()".to_vec(), |at| code.spell(at + 1..code.next(at + 1))));
    text.extend(b", [=");
    let parameters = head().filter(|&at| code.word(at) == b"(" && !is_attribute(code.word_before(at))).last();
    for at in parameters.into_iter().flat_map(|open| code.level(open + 1)).filter(|&at| code.word(at) == b"&") {
        let name = at + 1 + usize::from(code.word(at + 1) == b"__restrict__");
        if code.is_name(name) && matches!(code.word(name + 1), b"," | b")") {
            text.extend([b", &", code.word(name)].concat());
        }
    }
    text.extend(b"]() mutable -> void {");
    edits.after(code.token(kernel.open()), text);
}

fn close_kernel(code: &Code<'_>, kernel: &Body, edits: &mut Edits<'_>) {
    let end = kernel.close;
    let ends_in_return = code.word_before(end - 1) == b"return" && matches!(code.word_before(end - 2), b";" | b"}");
    edits.before(code.token(if ends_in_return { end - 2 } else { end }), " kw_emulator::reach_end(); ");
    edits.after(code.token(end), "); }");
    for at in (kernel.open()..end).filter(|&at| matches!(code.word(at), b"__func__" | b"__FUNCTION__")) {
        edits.replace(code.token(at), "kw_emulator::kernel_name()");
    }
}

/// nvcc takes `inline __forceinline__` on a device function, and the host compiler would see `inline` twice.
pub fn drop_second_inline(code: &Code<'_>, body: &Body, edits: &mut Edits<'_>) {
    let words = |wanted: [&'static [u8]; 2]| body.head.clone().filter(move |&at| wanted.contains(&code.word(at)));
    if words([b"inline", b"__inline__"]).next().is_some() && !body.head.clone().any(|at| code.is_directive(at)) {
        words([b"__forceinline__"; 2]).for_each(|at| code.erase(at..at + 1, edits));
    }
}

/// Without relocatable device code, each source has its own `__device__` and `__constant__` variables.
pub fn make_variables_private(code: &Code<'_>, edits: &mut Edits<'_>) {
    let is_space = |word: &[u8]| matches!(word, b"__device__" | b"__constant__" | b"__managed__");
    let mut last_start = None;
    for at in code.find(is_space) {
        let start = statement_start(code, at);
        let is_call = |at: usize| code.word(at) == b"(" && !is_attribute(code.word_before(at));
        let Some(end) = code.level(at).find(|&at| is_call(at) || matches!(code.word(at), b";" | b"=" | b"{")) else {
            continue;
        };
        let decides_linkage = |at| {
            let word = code.word(at);
            matches!(word, b"static" | b"extern" | b"inline" | b"template" | b"operator" | b"__shared__" | b"::")
                || (at < end && code.word(end) == b"{" && matches!(word, b"]" | b"struct"))
        };
        if !is_call(end) && last_start.replace(start) != Some(start) && !(start..end).any(decides_linkage) {
            edits.before(code.token(at), "static ");
        }
    }
}
