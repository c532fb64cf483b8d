//! Sets aside what HIP lacks, wherever the rest of the code can do without it.

use crate::sources::file::SourceFile;
use crate::unit::edits::Edits;
use crate::unit::mentions::Mentions;
use crate::unit::obstacles::is_case_label;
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
        if !name.support.includes(hip) && is_case_label(file, token) && is_vendors(token) {
            edits.erase(token - 1..token + 2);
        }
    }
    None
}
