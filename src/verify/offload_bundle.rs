//! clang's offload bundles: a table of named code objects, possibly compressed as a whole.

use std::collections::BTreeSet;
use std::io::Read;

use super::number;

pub const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// Only the table at the start of a compressed bundle is unpacked.
const TABLE_LIMIT: usize = 64 * 1024;

pub fn starts(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes()) || bytes.starts_with(COMPRESSED_MAGIC)
}

/// `gfx90a:xnack-` in `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
pub fn arch(entry: &str) -> Option<String> {
    entry.find("-gfx").map(|dash| entry[dash + 1..].to_owned())
}

/// Reads the bundles that follow each other, with padding, in a section. `None` means that one is damaged.
pub fn read(mut section: &[u8], images: &mut BTreeSet<String>) -> Option<()> {
    while let Some(start) = memchr::memchr2_iter(b'_', b'C', section).find(|&at| starts(&section[at..])) {
        let bundle = &section[start..];
        let size = if bundle.starts_with(COMPRESSED_MAGIC) {
            read_compressed(bundle, images)?
        } else {
            read_table(bundle, images)?
        };
        section = bundle.get(size.max(1)..)?;
    }
    Some(())
}

/// Returns the bundle's size.
fn read_table(bundle: &[u8], images: &mut BTreeSet<String>) -> Option<usize> {
    let (mut at, mut end) = (MAGIC.len() + 8, 0_usize);
    for _ in 0..number::<8>(bundle, MAGIC.len())? {
        let (offset, size, name_length) =
            (number::<8>(bundle, at)?, number::<8>(bundle, at + 8)?, number::<8>(bundle, at + 16)?);
        let name = bundle.get(at + 24..)?.get(..name_length)?;
        images.extend(arch(&String::from_utf8_lossy(name)).filter(|_| size > 0));
        (at, end) = (at + 24 + name_length, end.max(offset.checked_add(size)?));
    }
    Some(end.max(at))
}

/// Returns the bundle's size. Version 1 does not record it, and is alone in its section.
fn read_compressed(bundle: &[u8], images: &mut BTreeSet<String>) -> Option<usize> {
    let (header_size, size) = match number::<2>(bundle, 4)? {
        1 => (20, bundle.len()),
        2 => (24, number::<4>(bundle, 8)?),
        _ => (32, number::<8>(bundle, 8)?),
    };
    let packed = bundle.get(header_size..size)?;
    let mut table = Vec::new();
    if number::<2>(bundle, 6)? == 0 {
        table = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, TABLE_LIMIT)
            .unwrap_or_else(|cut| cut.output);
    } else {
        ruzstd::decoding::StreamingDecoder::new(packed).ok()?.take(TABLE_LIMIT as u64).read_to_end(&mut table).ok()?;
    }
    read_table(&table, images).map(|_| size)
}
