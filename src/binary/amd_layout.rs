//! The layout of clang's offload bundles, and LLVM's numbers and names for AMD's processors.
//!
//! The simulator compiles this file too, so it uses nothing else of this crate.

use std::fmt;

pub const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// The zstd window that clang asks for.
pub const LARGEST_WINDOW: u64 = 128 << 20;
/// An offset, a size and the length of the name.
const ENTRY_HEADER_SIZE: usize = 24;

const FIRST_PROCESSOR: usize = 0x20;
/// By their number in the ELF flags; `-` is unused.
const PROCESSORS: &str = "600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 \
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a \
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 \
    1310 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic 1251 12-5-generic 1172 1170 1171 9-4-generic";

/// The processors that run each of LLVM's generic targets.
const GENERIC_TARGETS: [(&str, &str); 7] = [
    ("gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    ("gfx9-4-generic", "gfx940 gfx941 gfx942 gfx950"),
    ("gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"),
    ("gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    ("gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"),
    ("gfx12-generic", "gfx1200 gfx1201"),
    ("gfx12-5-generic", "gfx1250 gfx1251"),
];

/// What follows `gfx` in the name of the processor that a code object's ELF flags tell.
pub fn processor_of(flags: usize) -> Option<&'static str> {
    PROCESSORS.split(' ').nth((flags & 0xFF).checked_sub(FIRST_PROCESSOR)?).filter(|name| *name != "-")
}

/// The processors that run a generic target, with spaces between them.
pub fn family_of(target: &str) -> Option<&'static str> {
    GENERIC_TARGETS.iter().find(|(name, _)| *name == target).map(|(_, family)| *family)
}

/// A little-endian number of `N` bytes, if the data reaches that far.
pub fn number<const N: usize>(bytes: &[u8], offset: usize) -> Option<usize> {
    let field = bytes.get(offset..)?.first_chunk::<N>()?;
    field.iter().rev().fold(0_u64, |value, &byte| value << 8 | u64::from(byte)).try_into().ok()
}

pub fn slice(bytes: &[u8], offset: usize, size: usize) -> Option<&[u8]> {
    bytes.get(offset..)?.get(..size)
}

pub struct Entry<'a> {
    /// Like `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub id: &'a str,
    /// Empty for the host.
    pub code: &'a [u8],
    /// The size of its line in the table.
    #[allow(dead_code, reason = "the simulator has no use for sizes")]
    pub line_size: usize,
    /// How far into the bundle its line and its code reach.
    #[allow(dead_code, reason = "the simulator has no use for sizes")]
    pub end: usize,
}

/// The entries of a bundle that is not compressed. Callers stop at the first error.
pub fn bundle_entries(bundle: &[u8]) -> impl Iterator<Item = Result<Entry<'_>, &'static str>> {
    const CUT: &str = "an offload bundle is longer than the data that holds it";
    let mut at = BUNDLE_MAGIC.len() + 8;
    // With no count, the first entry is found to be missing.
    (0..number::<8>(bundle, BUNDLE_MAGIC.len()).unwrap_or(1)).map(move |_| {
        let field = |index: usize| number::<8>(bundle, at + 8 * index).ok_or(CUT);
        let (offset, size) = (field(0)?, field(1)?);
        let id = slice(bundle, at + ENTRY_HEADER_SIZE, field(2)?).ok_or(CUT)?;
        let id = str::from_utf8(id).ok().filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_graphic()));
        let id = id.ok_or("an entry of an offload bundle has a malformed name")?;
        let line_size = ENTRY_HEADER_SIZE + id.len();
        at += line_size;
        // The host's entry is empty, and may be placed past the end.
        if size == 0 {
            return Ok(Entry { id, code: &[], line_size, end: at });
        }
        Ok(Entry { id, code: slice(bundle, offset, size).ok_or(CUT)?, line_size, end: at.max(offset + size) })
    })
}

#[derive(Clone, Copy)]
pub enum Compression {
    Zlib,
    Zstd,
}

pub struct CompressedHeader {
    pub size: usize,
    pub compression: Compression,
    /// Version 1 does not record it.
    pub total_size: Option<usize>,
    pub unpacked_size: usize,
}

pub enum HeaderFlaw {
    Version(usize),
    Cut,
    Compression,
}

impl fmt::Display for HeaderFlaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => {
                write!(f, "a compressed bundle is of version {version}, and this release reads 1 to 3")
            }
            Self::Cut => f.write_str("a compressed bundle ends in its header"),
            Self::Compression => f.write_str("a bundle is compressed with neither zlib nor zstd"),
        }
    }
}

impl CompressedHeader {
    pub fn parse(bytes: &[u8]) -> Result<Self, HeaderFlaw> {
        let (size, total_size, unpacked_size) = match number::<2>(bytes, 4) {
            Some(1) => (20, None, number::<4>(bytes, 8)),
            Some(2) | None => (24, number::<4>(bytes, 8), number::<4>(bytes, 12)),
            Some(3) => (32, number::<8>(bytes, 8), number::<8>(bytes, 16)),
            Some(version) => return Err(HeaderFlaw::Version(version)),
        };
        let unpacked_size = unpacked_size.ok_or(HeaderFlaw::Cut)?;
        let compression = match number::<2>(bytes, 6) {
            Some(0) => Compression::Zlib,
            Some(1) => Compression::Zstd,
            _ => return Err(HeaderFlaw::Compression),
        };
        Ok(Self { size, compression, total_size, unpacked_size })
    }

    /// The compressed stream in the bundle that this is the header of.
    pub fn packed<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], &'static str> {
        let packed = bytes.get(self.size..self.total_size.unwrap_or(bytes.len()));
        packed.ok_or("a compressed bundle is longer than the data that holds it")
    }
}
