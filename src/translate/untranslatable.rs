//! Sets aside what HIP lacks, wherever the rest of the code can do without it.

use crate::sources::file::SourceFile;
use crate::unit::assembly;
use crate::unit::edits::Edits;
use crate::unit::mentions::Mentions;
use crate::unit::obstacles::{Cause, Obstacle, case_to_drop};
use crate::vocabulary::Version;

/// Returns the part that the edits need, if any.
pub fn set_aside(
    file: &SourceFile,
    mentions: &Mentions,
    hip: Version,
    is_vendors: &dyn Fn(usize) -> bool,
    edits: &mut Edits<'_>,
) -> Option<&'static str> {
    for &(token, name) in &mentions.names {
        if !name.support.includes(hip) && is_vendors(token) {
            case_to_drop(file, token).into_iter().for_each(|tokens| edits.erase(tokens));
        }
    }
    let mut part = None;
    for Obstacle { token, .. } in mentions.obstacles.iter().filter(|found| matches!(found.cause, Cause::InlinePtx(_))) {
        if let Some(parentheses) = assembly::statement(file, *token) {
            edits.replace(*token, "KERNELWRIGHT_UNTRANSLATED_PTX");
            edits.erase(token + 1..parentheses.start);
            part = Some("inline_ptx");
        }
    }
    part
}
