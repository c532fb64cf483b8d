//! clang's offload bundles: a table of named code objects, possibly compressed as a whole.

use super::amd_layout::{self, CompressedHeader, Compression, HeaderFlaw};
use super::contents::{Form, Module};
use super::elf::{self, Elf};
use super::fault::{FaultKind, Result, damaged};
use super::reader::Reader;
use super::symbol::text;
use super::unpack::{self, Codec};
use super::{amd_code, cubin};
use crate::vocabulary::Backend;

pub const MAGIC: &[u8] = amd_layout::BUNDLE_MAGIC;
pub const MAGICS: [&[u8]; 2] = [MAGIC, amd_layout::COMPRESSED_MAGIC];
/// The architecture of SPIR-V that any AMD GPU's runtime compiles.
pub const ANY_AMD_GPU: &str = "amdgcnspirv";

/// Reads the bundle that `bytes` starts with, and returns its size.
pub fn read(reader: &mut Reader, bytes: &[u8]) -> Result<(Module, usize)> {
    if bytes.starts_with(MAGIC) {
        return read_table(reader, bytes, false);
    }
    let header = CompressedHeader::parse(bytes).map_err(|flaw| match flaw {
        HeaderFlaw::Version(_) => FaultKind::Unreadable.because(flaw),
        HeaderFlaw::Cut | HeaderFlaw::Compression => damaged(flaw),
    })?;
    let codec = match header.compression {
        Compression::Zlib => Codec::Zlib,
        Compression::Zstd => Codec::Zstd,
    };
    let packed = header.packed(bytes).map_err(damaged)?;
    let (bundle, used) = unpack::decompress(codec, packed, header.unpacked_size, &mut reader.budget)?;
    if !bundle.starts_with(MAGIC) {
        return Err(damaged("a compressed bundle holds no bundle"));
    }
    Ok((read_table(reader, &bundle, true)?.0, header.total_size.unwrap_or(header.size + used)))
}

fn read_table(reader: &mut Reader, bundle: &[u8], is_compressed: bool) -> Result<(Module, usize)> {
    let (mut module, mut end) = (Module::default(), MAGIC.len() + 8);
    for entry in amd_layout::bundle_entries(bundle) {
        let entry = entry.map_err(damaged)?;
        reader.budget.spend(entry.line_size)?;
        if !entry.code.is_empty() {
            add_entry(reader, entry.id.as_bytes(), entry.code, is_compressed, &mut module)?;
        }
        end = end.max(entry.end);
    }
    Ok((module, end))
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

pub const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";
