//! Getting at a file's bytes, and at compressed ones, without holding much in memory.

use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::{Mmap, MmapMut};
use ruzstd::decoding::StreamingDecoder;

use super::budget::Budget;
use super::fault::{Fault, FaultKind, Result, damaged};

/// Anything larger is unpacked to a temporary file with no name, which is gone when it has been read.
const MEMORY_LIMIT: usize = 64 << 20;
const WRITE_SIZE: usize = 1 << 20;
/// No LZ4 block expands more.
const LZ4_MAX_RATIO: usize = 255;
/// The largest window that zstd takes unasked, and the one that clang asks for.
const ZSTD_WINDOWS: (u64, u64) = (8 << 20, super::amd_layout::LARGEST_WINDOW);

#[derive(Clone, Copy, Debug)]
pub enum Codec {
    Lz4,
    Zlib,
    Zstd,
}

pub enum Bytes {
    InMemory(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::InMemory(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// A regular file's bytes. Opening a pipe or reading a device might never end.
pub fn map(path: &Path) -> io::Result<Bytes> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    map_file(&File::open(path)?)
}

fn map_file(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is only read. As with any tool that maps its input, the file must not change meanwhile.
    Ok(Bytes::Mapped(unsafe { Mmap::map(file) }?))
}

/// Unpacks exactly `size` bytes. Returns them, and how much of `packed` they took.
pub fn decompress(codec: Codec, packed: &[u8], size: usize, budget: &mut Budget) -> Result<(Bytes, usize)> {
    let mut rest = packed;
    let bytes = match codec {
        Codec::Lz4 => return Ok((lz4_block(packed, size, budget)?, packed.len())),
        Codec::Zlib => read_all(flate2::bufread::ZlibDecoder::new(&mut rest), size, budget)?,
        Codec::Zstd => {
            // The decoder fills its window before it yields anything.
            let window = (size as u64).saturating_mul(2).clamp(ZSTD_WINDOWS.0, ZSTD_WINDOWS.1);
            read_all(StreamingDecoder::new_with_max_window_size(&mut rest, window).map_err(corrupt)?, size, budget)?
        }
    };
    Ok((bytes, packed.len() - rest.len()))
}

fn lz4_block(packed: &[u8], size: usize, budget: &mut Budget) -> Result<Bytes> {
    if size > packed.len().saturating_mul(LZ4_MAX_RATIO) {
        return Err(wrong_size(size));
    }
    budget.spend(size)?;
    // Unlike an allocation, a map that is too large fails without ending the process.
    let mut bytes = MmapMut::map_anon(size).map_err(no_room)?;
    if lz4_flex::block::decompress_into(packed, &mut bytes).map_err(corrupt)? != size {
        return Err(wrong_size(size));
    }
    bytes.make_read_only().map(Bytes::Mapped).map_err(no_room)
}

/// Reads a stream that must end after `size` bytes.
pub fn read_all(stream: impl Read, size: usize, budget: &mut Budget) -> Result<Bytes> {
    budget.spend(size)?;
    let mut stream = stream.take((size as u64).saturating_add(1));
    let bytes = if size <= MEMORY_LIMIT {
        let mut bytes = Vec::with_capacity(size + 1);
        stream.read_to_end(&mut bytes).map_err(corrupt)?;
        Bytes::InMemory(bytes)
    } else {
        let mut file = BufWriter::with_capacity(WRITE_SIZE, tempfile::tempfile().map_err(no_room)?);
        // Only the file's errors come from the system.
        io::copy(&mut stream, &mut file)
            .map_err(|cause| if cause.raw_os_error().is_some() { no_room(cause) } else { corrupt(cause) })?;
        map_file(&file.into_inner().map_err(no_room)?).map_err(no_room)?
    };
    if bytes.len() == size { Ok(bytes) } else { Err(wrong_size(size)) }
}

pub fn corrupt(cause: impl std::fmt::Display) -> Fault {
    damaged(format!("compressed data cannot be unpacked ({cause})"))
}

fn wrong_size(size: usize) -> Fault {
    damaged(format!("compressed data does not unpack to the {size} bytes that it claims"))
}

fn no_room(cause: impl std::fmt::Display) -> Fault {
    FaultKind::TooLarge.because(format!("there is no room to unpack it, in memory or in TMPDIR ({cause})"))
}
