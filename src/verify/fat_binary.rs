//! NVIDIA's fat binaries: a header, then an entry for each architecture's PTX or machine code.

use std::collections::BTreeSet;

use super::number;

const MAGIC: usize = 0xBA55_ED50;
const ALIGNMENT: usize = 8;
const PTX_KIND: usize = 1;
const ARCH_SPECIFIC: usize = 1 << 20;
const FAMILY_SPECIFIC: usize = 1 << 21;

/// Reads the fat binaries that follow each other in a section. `None` means that one is damaged.
pub fn read(mut section: &[u8], images: &mut BTreeSet<String>) -> Option<()> {
    while section.len() >= ALIGNMENT {
        if number::<4>(section, 0)? != MAGIC {
            section = &section[ALIGNMENT..];
            continue;
        }
        let (header_size, size) = (number::<2>(section, 6)?.max(ALIGNMENT), number::<8>(section, 8)?);
        let (mut entries, rest) = section.get(header_size..)?.split_at_checked(size)?;
        while !entries.is_empty() {
            let flags = number::<8>(entries, 40)?;
            let prefix = if number::<2>(entries, 0)? == PTX_KIND { "compute" } else { "sm" };
            let suffix = [(ARCH_SPECIFIC, "a"), (FAMILY_SPECIFIC, "f")].into_iter().find(|(bit, _)| flags & bit != 0);
            images.insert(format!("{prefix}_{}{}", number::<4>(entries, 28)?, suffix.map_or("", |(_, suffix)| suffix)));
            entries = entries.get(number::<4>(entries, 4)?.max(1).checked_add(number::<8>(entries, 8)?)?..)?;
        }
        section = rest;
    }
    Some(())
}
