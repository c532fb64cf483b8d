//! NVIDIA's fat binaries: a header, then an entry for each architecture's PTX or machine code.

use super::amd_layout::{number, slice};
use super::contents::{Form, Module};
use super::elf::Elf;
use super::fault::{Result, damaged};
use super::reader::Reader;
use super::unpack::{self, Codec};
use super::{cubin, ptx};
use crate::vocabulary::Backend;

pub const MAGIC: &[u8] = b"\x50\xED\x55\xBA";
const HEADER_SIZE: usize = 16;
const SHORTEST_ENTRY_HEADER: usize = 48;
const ARCHS: std::ops::Range<usize> = 10..1000;
// Kinds of entry.
const PTX: usize = 1;
const CUBIN: usize = 2;
const NVVM: usize = 8;
// An entry's flags.
const LZ4: usize = 0x2000;
const ZSTD: usize = 0x8000;
/// Packed in ways that NVIDIA does not document.
const OPAQUE: usize = 0x1000 | 0x4000 | 0x1_0000;
const SUFFIXES: [(usize, &str); 2] = [(1 << 20, "a"), (1 << 21, "f")];

struct Entry<'a> {
    header: &'a [u8],
    payload: &'a [u8],
    kind: usize,
    arch: usize,
    flags: usize,
}

/// Reads the fat binary that `bytes` starts with, and returns its size.
pub fn read(reader: &mut Reader, bytes: &[u8]) -> Result<(Module, usize)> {
    let header_size = number::<2>(bytes, 6).filter(|&size| size >= HEADER_SIZE);
    let sized = header_size.and_then(|start| Some((start, slice(bytes, start, number::<8>(bytes, 8)?)?)));
    let (start, mut entries) = sized.ok_or_else(|| damaged("a fat binary is longer than the data that holds it"))?;
    let (mut module, size) = (Module::default(), start + entries.len());
    while !entries.is_empty() {
        let entry = Entry::parse(entries).ok_or_else(|| damaged("a fat binary has a malformed entry"))?;
        entries = &entries[entry.header.len() + entry.payload.len()..];
        let (arch, is_compressed) = (entry.arch_name(), entry.flags & (LZ4 | ZSTD) != 0);
        if reader.wants_kernels() {
            entry.add_kernels(reader, &mut module).map_err(|fault| fault.within(&format!("the code for {arch}")))?;
        }
        module.add_image(Backend::Cuda, Some(arch), entry.form(), is_compressed, &mut reader.budget)?;
    }
    Ok((module, size))
}

impl<'a> Entry<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header = bytes.get(..number::<4>(bytes, 4).filter(|&size| size >= SHORTEST_ENTRY_HEADER)?)?;
        Some(Self {
            header,
            payload: slice(bytes, header.len(), number::<8>(header, 8)?)?,
            kind: number::<2>(header, 0).filter(|kind| kind.is_power_of_two())?,
            arch: number::<4>(header, 28).filter(|arch| ARCHS.contains(arch))?,
            flags: number::<8>(header, 40)?,
        })
    }

    fn form(&self) -> Form {
        match self.kind {
            PTX => Form::Ptx,
            NVVM => Form::Intermediate,
            _ => Form::MachineCode,
        }
    }

    fn arch_name(&self) -> String {
        let suffix = SUFFIXES.into_iter().find(|(bit, _)| self.flags & bit != 0).map_or("", |(_, suffix)| suffix);
        format!("{}_{}{suffix}", if self.kind == PTX { "compute" } else { "sm" }, self.arch)
    }

    fn add_kernels(&self, reader: &mut Reader, module: &mut Module) -> Result<()> {
        let has_key = number::<8>(self.header, 48).is_some_and(|key| key != 0);
        if !matches!(self.kind, PTX | CUBIN) || self.flags & OPAQUE != 0 || has_key {
            return Ok(());
        }
        let unpacked;
        let code = if self.flags & (LZ4 | ZSTD) == 0 {
            reader.budget.spend(self.payload.len())?;
            self.payload
        } else {
            let packed = number::<4>(self.header, 16).and_then(|size| self.payload.get(..size));
            let (packed, size) =
                packed.zip(number::<8>(self.header, 56)).ok_or_else(|| damaged("its compressed size is wrong"))?;
            let codec = if self.flags & ZSTD == 0 { Codec::Lz4 } else { Codec::Zstd };
            unpacked = unpack::decompress(codec, packed, size, &mut reader.budget)?.0;
            &unpacked
        };
        if self.kind == PTX {
            return module.add_kernels(ptx::kernels(code), &mut reader.budget);
        }
        let elf = Elf::parse(code, &mut reader.budget)?;
        cubin::add_kernels(reader, &elf, module)
    }
}
