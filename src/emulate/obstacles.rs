//! What the emulator cannot run: PTX that is not translated, and the toolkit's other headers.

use crate::diagnostic::Diagnostic;
use crate::sources::file::{HeaderName, SourceFile};
use crate::unit::edits::Edits;
use crate::unit::obstacles::{Cause, Obstacle};
use crate::vendor::emulator;

/// Makes a missing header fail only where it is included, and by name.
pub fn set_aside(file: &SourceFile, obstacle: &Obstacle, edits: &mut Edits<'_>) {
    if missing_header(file, obstacle).is_some() {
        // An installed toolkit's header would not work with the emulator's.
        edits.replace(obstacle.token - 1, "error the emulator lacks");
    }
}

/// Other obstacles only steer the choice of `__CUDA_ARCH__`. The compiler reports them, if the emulator lacks them too.
pub fn diagnostic(file: &SourceFile, obstacle: &Obstacle) -> Option<Diagnostic> {
    let diagnostic = if let Cause::InlinePtx(_) = obstacle.cause {
        Diagnostic::warning("inline-ptx", format!("{} cannot run in the emulator", obstacle.subject(file)))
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
