//! What the emulator cannot run: inline PTX, and the toolkit's other headers.

use crate::diagnostic::Diagnostic;
use crate::sources::file::{HeaderName, SourceFile};
use crate::unit::assembly;
use crate::unit::edits::Edits;
use crate::unit::obstacles::{Cause, Obstacle};
use crate::vendor::emulator;

/// Makes an obstacle fail only where it is used, and by name.
pub fn set_aside(file: &SourceFile, obstacle: &Obstacle, edits: &mut Edits<'_>) {
    let token = obstacle.token;
    if let Cause::InlinePtx(_) = obstacle.cause
        && let Some(statement) = assembly::statement(file, token)
    {
        edits.replace(token, "kw_emulator::inline_ptx()");
        let is_code = |&token: &usize| {
            file.segments[file.segment_of(token)].role == file.segments[file.segment_of(obstacle.token)].role
        };
        (token + 1..statement.end).filter(is_code).for_each(|token| edits.replace(token, ""));
    } else if missing_header(file, obstacle).is_some() {
        // An installed toolkit's header would not work with the emulator's.
        edits.replace(token - 1, "error the emulator lacks");
    }
}

/// Other obstacles only steer the choice of `__CUDA_ARCH__`. The compiler reports them, if the emulator lacks them too.
pub fn diagnostic(file: &SourceFile, obstacle: &Obstacle) -> Option<Diagnostic> {
    let diagnostic = if let Cause::InlinePtx(_) = obstacle.cause {
        Diagnostic::warning("inline-ptx", "inline PTX cannot run in the emulator")
            .hint("write a portable version, and select it with `#ifdef KERNELWRIGHT_EMULATOR`")
    } else {
        let header = missing_header(file, obstacle)?.path;
        Diagnostic::warning("not-emulated", format!("the emulator does not have `{}`", header.display()))
            .hint("guard what needs it with `#ifndef KERNELWRIGHT_EMULATOR`, or leave this source out with --exclude")
    };
    Some(file.locate(diagnostic, obstacle.token))
}

fn missing_header(file: &SourceFile, obstacle: &Obstacle) -> Option<HeaderName> {
    let name = HeaderName::parse(&file.joined_word(obstacle.token))?;
    (matches!(obstacle.cause, Cause::Header(..)) && !emulator::has_header(&name.path)).then_some(name)
}
