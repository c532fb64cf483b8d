//! What the emulator cannot run: inline PTX, and the toolkit's other headers.

use super::code::Code;
use super::edits::Edits;
use super::functions::Body;
use super::toolkit;
use crate::diagnostic::Diagnostic;
use crate::sources::file::Reference;
use crate::sources::file::SourceFile;
use crate::sources::lexer::Kind;
use crate::sources::segments::Role;
use crate::vendor::headers;

const USE_A_BRANCH: &str = "write a portable version, and select it with `#ifdef KERNELWRIGHT_EMULATOR`";

/// An obstacle, and the token that it starts at.
pub type Obstacle = (usize, Diagnostic);

/// Puts a call that cannot be compiled in place of each, so that one in a function that nothing uses is harmless.
pub fn inline_ptx(code: &Code<'_>, on_device: &[Body], edits: &mut Edits<'_>) -> Vec<Obstacle> {
    let mut found = Vec::new();
    for at in code.find(|word| matches!(word, b"asm" | b"__asm" | b"__asm__")) {
        let open = at + 1 + usize::from(code.is_identifier(at + 1));
        let Some(close) = code.partner(open).filter(|_| code.word(open) == b"(") else { continue };
        let template = (open + 1..close).take_while(|&at| !matches!(code.word(at), b":" | b"::"));
        let is_empty = |at| code.file.tokens[code.token(at)].kind == Kind::Literal && code.word(at) == b"\"\"";
        // Outside a device function it may be the host's, whose instructions have no dots and end in no semicolon.
        let looks_like_ptx = |at| code.word(at).contains(&b';') && code.word(at).contains(&b'.');
        let is_ptx = match on_device.iter().any(|body| (body.open()..body.close).contains(&at)) {
            true => !template.clone().all(is_empty),
            false => template.clone().any(looks_like_ptx),
        };
        if is_ptx {
            let token = code.token(at);
            edits.replace(token, "kw_emulator::inline_ptx()");
            code.erase(at + 1..close + 1, edits);
            let obstacle =
                Diagnostic::warning("inline-ptx", "inline PTX cannot run in the emulator").hint(USE_A_BRANCH);
            found.push((token, code.file.locate(obstacle, token)));
        }
    }
    found
}

/// An installed toolkit's header would not work with the emulator's, so its `#include` becomes an `#error`.
pub fn missing_header(file: &SourceFile, reference: &Reference, edits: &mut Edits<'_>) -> Option<Obstacle> {
    let (name, token) = (&reference.name.path, reference.tokens.start);
    headers::lookup(name).filter(|_| !toolkit::has_header(name))?;
    if file.segments[reference.segment].role != Role::Include {
        return None;
    }
    edits.replace(token - 1, "error the emulator lacks");
    let obstacle = Diagnostic::warning("not-emulated", format!("the emulator does not have `{}`", name.display()))
        .hint("guard what needs it with `#ifndef KERNELWRIGHT_EMULATOR`, or leave this source out with --exclude");
    Some((token, file.locate(obstacle, token)))
}
