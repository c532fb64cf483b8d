//! clang's offload bundles: a table of named code objects, possibly compressed as a whole.

use super::contents::{Form, Module};
use super::elf::{self, Elf};
use super::unpack::{self, Codec};
use super::{BITCODE_MAGIC, FaultKind, Reader, Result, amd_code, cubin, damaged, number, slice, text};
use crate::vocabulary::Backend;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
pub const MAGICS: [&[u8]; 2] = [MAGIC, COMPRESSED_MAGIC];
/// An offset, a size and the length of the name.
const ENTRY_HEADER_SIZE: usize = 24;
/// The architecture of SPIR-V that any AMD GPU's runtime compiles.
pub const ANY_AMD_GPU: &str = "amdgcnspirv";

/// Reads the bundle that `bytes` starts with, and returns its size.
pub fn read(reader: &mut Reader, bytes: &[u8]) -> Result<(Module, usize)> {
    if bytes.starts_with(MAGIC) {
        return read_table(reader, bytes, false);
    }
    let header = CompressedHeader::parse(bytes)?;
    let packed = bytes.get(header.size..header.total_size.unwrap_or(bytes.len()));
    let packed = packed.ok_or_else(|| damaged("a compressed bundle is longer than the data that holds it"))?;
    let (bundle, used) = unpack::decompress(header.codec, packed, header.unpacked_size, &mut reader.budget)?;
    if !bundle.starts_with(MAGIC) {
        return Err(damaged("a compressed bundle holds no bundle"));
    }
    Ok((read_table(reader, &bundle, true)?.0, header.total_size.unwrap_or(header.size + used)))
}

struct CompressedHeader {
    size: usize,
    codec: Codec,
    /// Version 1 does not record it.
    total_size: Option<usize>,
    unpacked_size: usize,
}

impl CompressedHeader {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let (size, total_size, unpacked_size) = match number::<2>(bytes, 4) {
            Some(1) => (20, None, number::<4>(bytes, 8)),
            Some(2) | None => (24, number::<4>(bytes, 8), number::<4>(bytes, 12)),
            Some(3) => (32, number::<8>(bytes, 8), number::<8>(bytes, 16)),
            Some(version) => {
                let why = format!("a compressed bundle is of version {version}, and this release reads 1 to 3");
                return Err(FaultKind::Unreadable.because(why));
            }
        };
        let unpacked_size = unpacked_size.ok_or_else(|| damaged("a compressed bundle ends in its header"))?;
        let codec = match number::<2>(bytes, 6) {
            Some(0) => Codec::Zlib,
            Some(1) => Codec::Zstd,
            _ => return Err(damaged("a bundle is compressed with neither zlib nor zstd")),
        };
        Ok(Self { size, codec, total_size, unpacked_size })
    }
}

fn read_table(reader: &mut Reader, bundle: &[u8], is_compressed: bool) -> Result<(Module, usize)> {
    let cut = || damaged("an offload bundle is longer than the data that holds it");
    let (mut module, mut at, mut end) = (Module::default(), MAGIC.len() + 8, 0);
    for _ in 0..number::<8>(bundle, MAGIC.len()).ok_or_else(cut)? {
        let field = |index: usize| number::<8>(bundle, at + 8 * index).ok_or_else(cut);
        let (offset, size) = (field(0)?, field(1)?);
        let id = slice(bundle, at + ENTRY_HEADER_SIZE, field(2)?).ok_or_else(cut)?;
        if id.is_empty() || !id.iter().all(u8::is_ascii_graphic) {
            return Err(damaged("an entry of an offload bundle has a malformed name"));
        }
        reader.budget.spend(ENTRY_HEADER_SIZE + id.len())?;
        at += ENTRY_HEADER_SIZE + id.len();
        // The host's entry is empty, and may be placed past the end.
        if size > 0 {
            add_entry(reader, id, slice(bundle, offset, size).ok_or_else(cut)?, is_compressed, &mut module)?;
            end = end.max(offset + size);
        }
    }
    Ok((module, end.max(at)))
}

/// `id` is like `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
pub fn add_entry(reader: &mut Reader, id: &[u8], code: &[u8], is_compressed: bool, module: &mut Module) -> Result<()> {
    let id = text(id);
    let from = |mark| id.find(mark).map(|dash| id[dash + 1..].to_owned());
    let (backend, arch) = match id.split('-').nth(1).unwrap_or_default() {
        "amdgcn" => (Backend::Rocm, from("-gfx")),
        "spirv64" if id.contains("-amd-") => (Backend::Rocm, Some(ANY_AMD_GPU.to_owned())),
        "nvptx" | "nvptx64" => (Backend::Cuda, from("-sm_")),
        _ => return Ok(()),
    };
    let is_intermediate = code.starts_with(BITCODE_MAGIC) || arch.as_deref() == Some(ANY_AMD_GPU);
    let form = if is_intermediate { Form::Intermediate } else { Form::MachineCode };
    module.add_image(backend, arch, form, is_compressed, &mut reader.budget)?;
    if !reader.wants_kernels() || !code.starts_with(elf::MAGIC) {
        return Ok(());
    }
    let add_kernels = if backend == Backend::Rocm { amd_code::add_kernels } else { cubin::add_kernels };
    let read = Elf::parse(code, &mut reader.budget).and_then(|elf| add_kernels(reader, &elf, module));
    read.map_err(|fault| fault.within(&format!("the entry {id}")))
}
