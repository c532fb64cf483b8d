//! Wheels, and other zip files. Only the members that start like a binary are unpacked, one at a time.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::contents::Format;
use super::fault::{Fault, FaultKind, Result, damaged};
use super::file_kind::{FileKind, ReadMember};
use super::reader::Reader;
use super::symbol::text;
use super::unpack::{corrupt, read_all};

/// Enough to pass the comments at the start of PTX.
const START_SIZE: usize = 4096;
const BINARY_SUFFIXES: [&str; 5] = [".so", ".a", ".cubin", ".fatbin", ".hsaco"];

fn malformed(cause: ZipError) -> Fault {
    match cause {
        ZipError::InvalidArchive(_) | ZipError::Io(_) => damaged(format!("its zip directory is malformed ({cause})")),
        _ => FaultKind::Unreadable.because(cause),
    }
}

pub fn read(reader: &mut Reader, bytes: &[u8], read: ReadMember<'_>) -> Result<Format> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(malformed)?;
    // What is left of a cut wheel may end with a whole zip file that was stored in it.
    if zip.offset() != 0 {
        return Err(damaged("its zip directory is missing"));
    }
    for index in 0..zip.len() {
        let member = zip.by_index(index).map_err(malformed)?;
        let (name, size) = (text(member.name_raw()), usize::try_from(member.size()).unwrap_or(usize::MAX));
        // Members may overlap, and a stream may take long to yield nothing.
        reader.budget.spend(usize::try_from(member.compressed_size()).unwrap_or(usize::MAX).min(bytes.len()))?;
        read_member(reader, &name, member, size, read).map_err(|fault| fault.within(&name))?;
    }
    Ok(Format::Wheel)
}

fn read_member(
    reader: &mut Reader,
    name: &str,
    mut stream: impl Read,
    size: usize,
    read: ReadMember<'_>,
) -> Result<()> {
    let mut start = Vec::new();
    stream.by_ref().take(START_SIZE as u64).read_to_end(&mut start).map_err(corrupt)?;
    match FileKind::of(&start) {
        // Checkpoints and test data are zip files too.
        Some(FileKind::Zip) if !name.ends_with(".whl") => Ok(()),
        Some(kind) => {
            let bytes = read_all(start.chain(stream), size, &mut reader.budget)?;
            read(reader, name, kind, &bytes)
        }
        // A linker script has such a name too, but is text.
        None if start.contains(&0) && BINARY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) => {
            Err(damaged("the data is not what the name says"))
        }
        None => Ok(()),
    }
}
