//! `ar` archives, whose members are in them or, if they are thin, beside them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::archive::{ArchiveFile, ArchiveMember};
use rustc_hash::FxHashSet;

use super::contents::Format;
use super::fault::{Fault, FaultKind, Result, damaged};
use super::file_kind::{FileKind, ReadMember};
use super::reader::Reader;
use super::symbol::text;
use super::unpack::map;

fn malformed(cause: object::Error) -> Fault {
    damaged(format!("the archive is malformed ({cause})"))
}

pub fn read(reader: &mut Reader, bytes: &[u8], folder: Option<&Path>, read: ReadMember<'_>) -> Result<Format> {
    let archive = ArchiveFile::parse(bytes).map_err(malformed)?;
    // Only its index shows that an archive was cut between two members.
    for symbol in archive.symbols().map_err(malformed)?.into_iter().flatten() {
        let symbol = symbol.map_err(malformed)?;
        reader.budget.spend(symbol.name().len())?;
        if symbol.offset().0 >= bytes.len() as u64 {
            return Err(damaged("the archive's index lists a member past its end"));
        }
    }
    let mut files = FxHashSet::default();
    for member in archive.members() {
        let member = member.map_err(malformed)?;
        reader.budget.spend(member.name().len())?;
        let name = text(member.name());
        let mut attempt = || {
            if !member.is_thin() {
                return read_member(reader, &name, member.data(bytes).map_err(malformed)?, read);
            }
            let (path, data) = open(&member, folder)?;
            if files.insert(path) {
                reader.budget.add_input(data.len());
            }
            read_member(reader, &name, &data, read)
        };
        attempt().map_err(|fault| fault.within(&name))?;
    }
    Ok(Format::Archive)
}

fn open(member: &ArchiveMember<'_>, folder: Option<&Path>) -> Result<(PathBuf, super::unpack::Bytes)> {
    let unreadable = |why: &dyn std::fmt::Display| {
        FaultKind::Unreadable.because(format!("a thin archive only names the file, and that cannot be read: {why}"))
    };
    let path = folder.ok_or_else(|| unreadable(&"it is not packed with the archive"))?;
    let path = path.join(OsStr::from_bytes(member.name())).canonicalize().map_err(|cause| unreadable(&cause))?;
    let data = map(&path).map_err(|cause| unreadable(&cause))?;
    Ok((path, data))
}

fn read_member(reader: &mut Reader, name: &str, data: &[u8], read: ReadMember<'_>) -> Result<()> {
    reader.budget.spend(data.len())?;
    match FileKind::of(data) {
        Some(kind) => read(reader, name, kind, data),
        None if name.ends_with(".o") => Err(damaged("the data is not that of an object")),
        None => Ok(()),
    }
}
