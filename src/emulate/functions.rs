//! Rewrites kernels, device functions and device variables.

use crate::sources::declarations::is_attribute;
use crate::unit::code::Code;
use crate::unit::device_code::{Body, statement_start};
use crate::unit::edits::Edits;
use crate::unit::qualifiers::Qualifiers;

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
