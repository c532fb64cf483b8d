//! Puts what the simulator reports into words.

use std::path::Path;

use super::protocol::{Problem, ProblemKind};
use super::source_lines;
use crate::binary::symbol::demangled;
use crate::diagnostic::Diagnostic;
use crate::host::environment::Environment;

/// A recursion may have thousands.
const CALLERS_SHOWN: usize = 8;

pub fn describe(problem: &Problem, sources: Option<&Path>, environment: &Environment) -> Diagnostic {
    let (code, hint) = match problem.kind {
        ProblemKind::OutOfBounds => ("out-of-bounds", None),
        ProblemKind::Misaligned => ("misaligned-atomic", None),
        ProblemKind::Trap => ("trap", None),
        ProblemKind::Hang => ("hang", Some("if the block only needs longer, raise --instruction-limit")),
        ProblemKind::RefusedLaunch => ("launch-refused", Some("if that is meant, pass --allow-refused-launches")),
        ProblemKind::UnsupportedInstruction => ("unsupported-instruction", Some("this kernel needs a real GPU")),
        ProblemKind::UnsupportedCall => ("unsupported-call", Some("this program needs a real GPU")),
        ProblemKind::WrongArch => ("no-code-for-arch", Some("build for that architecture, or pass another as --arch")),
        ProblemKind::BadCode => ("bad-code-object", None),
        ProblemKind::Disassembler => ("no-disassembler", Some("point ROCM_PATH at the ROCm that built the code")),
    };
    let hint = hint.filter(|_| problem.kind != ProblemKind::Hang || problem.message.contains("instructions"));
    let mut message = problem.message.clone();
    if let Some(kernel) = &problem.kernel {
        message += &format!(", in kernel {}", demangled(kernel));
    }
    let mut detail = Vec::new();
    let mut diagnostic = Diagnostic { hint: hint.map(str::to_owned), ..Diagnostic::error(code, "") };
    if let Some(thread) = &problem.thread {
        let coordinates = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
        message += &format!(", block {}, thread {}", coordinates(thread.block), coordinates(thread.thread));
        detail.extend(thread.instruction.iter().map(|text| format!("at `{text}`")));
        let lines = source_lines::of(thread, sources, environment);
        if let Some(((file, line), callers)) = lines.split_first() {
            diagnostic = diagnostic.at(file, *line);
            let caller = |(file, line): &(_, u32)| {
                format!("called from {}:{line}", environment.display_path(Path::new(file)).display())
            };
            detail.extend(callers.iter().take(CALLERS_SHOWN).map(caller));
        } else if diagnostic.hint.is_none() {
            diagnostic = diagnostic.hint("build with --debug to see the file and line");
        }
    }
    detail.push(format!("in the program {}", environment.display_path(Path::new(&problem.program)).display()));
    Diagnostic { message, ..diagnostic.detail(detail.join("\n")) }
}
