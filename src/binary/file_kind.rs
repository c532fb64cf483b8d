//! Tells the kinds of file apart by their first bytes.

use super::fault::Result;
use super::offload_bundle::BITCODE_MAGIC;
use super::reader::Reader;
use super::{elf, fat_binary, offload_bundle, ptx};

/// Reads a named member of an archive or a wheel.
pub type ReadMember<'a> = &'a dyn Fn(&mut Reader, &str, FileKind, &[u8]) -> Result<()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Elf,
    Archive,
    Zip,
    FatBinary,
    Bundle,
    Ptx,
    Bitcode,
    OtherProgram,
}

impl FileKind {
    pub fn of(start: &[u8]) -> Option<Self> {
        let magics: [(&[&[u8]], _); 7] = [
            (&[elf::MAGIC], Self::Elf),
            (&[&object::archive::MAGIC, &object::archive::THIN_MAGIC], Self::Archive),
            (&ZIP_MAGICS, Self::Zip),
            (&[fat_binary::MAGIC], Self::FatBinary),
            (&offload_bundle::MAGICS, Self::Bundle),
            (&[BITCODE_MAGIC], Self::Bitcode),
            (&OTHER_PROGRAM_MAGICS, Self::OtherProgram),
        ];
        let known = magics.into_iter().find(|(magics, _)| magics.iter().any(|magic| start.starts_with(magic)));
        known.map(|(_, kind)| kind).or_else(|| ptx::starts(start).then_some(Self::Ptx))
    }
}

/// The second is an empty one's.
const ZIP_MAGICS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
/// Windows' and Apple's programs, which are only searched.
const OTHER_PROGRAM_MAGICS: [&[u8]; 2] = [b"MZ\x90\0", b"\xCF\xFA\xED\xFE"];
