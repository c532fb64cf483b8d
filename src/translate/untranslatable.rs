//! Sets aside what HIP lacks, wherever the rest of the code can do without it.

use crate::sources::file::SourceFile;
use crate::unit::edits::Edits;
use crate::unit::mentions::Mentions;
use crate::unit::obstacles::case_to_drop;
use crate::vocabulary::Version;

pub fn set_aside(
    file: &SourceFile,
    mentions: &Mentions,
    hip: Version,
    is_vendors: &dyn Fn(usize) -> bool,
    edits: &mut Edits<'_>,
) {
    for &(token, name) in &mentions.names {
        if !name.support.includes(hip) && is_vendors(token) {
            case_to_drop(file, token).into_iter().for_each(|tokens| edits.erase(tokens));
        }
    }
}
