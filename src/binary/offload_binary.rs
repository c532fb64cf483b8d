//! What clang's new offload driver keeps in a relocatable object: one record for each architecture.

use super::amd_layout::{number, slice};
use super::contents::Module;
use super::fault::{FaultKind, Result, damaged};
use super::offload_bundle;
use super::reader::Reader;

const MAGIC: &[u8] = b"\x10\xFF\x10\xAD";
const VERSION: usize = 1;
const HEADER_SIZE: usize = 32;
const ALIGNMENT: usize = 8;
/// A record has two or three short properties.
const MAX_PROPERTIES: usize = 16;
const MAX_PROPERTY_LENGTH: usize = 256;

pub fn read(reader: &mut Reader, mut section: &[u8]) -> Result<Module> {
    let mut module = Module::default();
    while !section.is_empty() {
        if section.starts_with(MAGIC) && number::<4>(section, 4).is_some_and(|version| version > VERSION) {
            return Err(
                FaultKind::Unreadable.because("an offload binary is of a newer version than this release reads")
            );
        }
        let (size, id, code) = record(section).ok_or_else(|| damaged("an offload binary is malformed"))?;
        offload_bundle::add_entry(reader, &id, code, false, &mut module)?;
        section = section.get(size.next_multiple_of(ALIGNMENT)..).unwrap_or_default();
    }
    Ok(module)
}

/// Its size, the name that a bundle would give it, and its code.
fn record(bytes: &[u8]) -> Option<(usize, Vec<u8>, &[u8])> {
    let record = bytes.get(..number::<8>(bytes, 8).filter(|&size| size >= HEADER_SIZE && bytes.starts_with(MAGIC))?)?;
    let entry = record.get(number::<8>(record, 16)?..)?;
    let (properties, count) = (record.get(number::<8>(entry, 8)?..)?, number::<8>(entry, 16)?.min(MAX_PROPERTIES));
    let string = |index: usize| {
        let rest = record.get(number::<8>(properties, 8 * index)?..)?;
        rest.get(..rest.iter().take(MAX_PROPERTY_LENGTH).position(|&byte| byte == 0)?)
    };
    let property = |key: &[u8]| string(2 * (0..count).find(|index| string(2 * index) == Some(key))? + 1);
    let id = [b"offload", property(b"triple")?, property(b"arch").unwrap_or_default()].join(&b'-');
    Some((record.len(), id, slice(record, number::<8>(entry, 24)?, number::<8>(entry, 32)?)?))
}
