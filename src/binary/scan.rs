//! Finds device code among other bytes.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::amd_layout::number;
use super::contents::{Format, Module};
use super::elf::{self, AMD_MACHINE, ASCEND_MACHINE, Elf, NVIDIA_MACHINE};
use super::fault::{FaultKind, Result, damaged};
use super::ptx::bytes_regex;
use super::reader::Reader;
use super::{amd_code, ascend_code, cubin, fat_binary, offload_bundle, ptx};

/// What trying a candidate costs, so that a file full of false ones ends in good time.
const ATTEMPT_COST: usize = 4096;
const PTX_HEADING: &str = r"\.version [0-9]+\.[0-9]+\r?\n\.target sm_";

static MAGICS: LazyLock<Regex> = LazyLock::new(|| {
    let containers = r"\x50\xED\x55\xBA\x01\x00|__CLANG_OFFLOAD_BUNDLE__|CCOB[\x01-\x03]\x00[\x00\x01]\x00";
    bytes_regex(&format!(r"\x7FELF|{containers}|{PTX_HEADING}"))
});
static PTX_END: LazyLock<Regex> = LazyLock::new(|| bytes_regex(&format!(r"[^\t\n\r -~]|{PTX_HEADING}")));

/// Reads one container at the start of some bytes, and returns its size.
type ReadOne = fn(&mut Reader, &[u8]) -> Result<(Module, usize)>;

/// Reads the containers that a linker put end to end, with only zeros between them.
pub fn sequence(reader: &mut Reader, mut bytes: &[u8], magics: &[&[u8]], read: ReadOne) -> Result<Vec<Module>> {
    if !bytes.is_empty() && bytes.iter().all(|&byte| byte == 0) {
        return Err(damaged("there are only zeros where device code belongs"));
    }
    let mut modules = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        if !magics.iter().any(|magic| bytes[start..].starts_with(magic)) {
            return Err(damaged("there are unknown bytes where device code belongs"));
        }
        let (module, size) = read(reader, &bytes[start..])?;
        modules.extend(Some(module).filter(|module| !module.images.is_empty()));
        bytes = &bytes[start + size..];
    }
    Ok(modules)
}

/// Reads each ELF file for a device in `bytes`. A damaged one is an error.
pub fn device_files(reader: &mut Reader, mut bytes: &[u8]) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    while let Some(start) = memmem::find(bytes, elf::MAGIC) {
        let (module, size) = device_file(reader, &bytes[start..])?;
        modules.extend(Some(module).filter(|module| !module.images.is_empty()));
        bytes = &bytes[start + size..];
    }
    Ok(modules)
}

/// Reads the device code that a program keeps as plain data, to load it itself.
///
/// Any loader holds the magic numbers too, so what does not read as device code is passed over.
pub fn embedded(reader: &mut Reader, mut bytes: &[u8]) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    while let Some(found) = reader.wants_kernels().then(|| MAGICS.find(bytes)).flatten() {
        reader.budget.spend(ATTEMPT_COST)?;
        let read: ReadOne = match found.as_bytes() {
            elf::MAGIC => device_file,
            magic if magic.starts_with(fat_binary::MAGIC) => fat_binary::read,
            magic if magic.starts_with(b".") => ptx_string,
            _ => offload_bundle::read,
        };
        let size = match read(reader, &bytes[found.start()..]) {
            Ok((module, size)) => {
                modules.extend(Some(module).filter(|module| !module.images.is_empty()));
                size
            }
            Err(fault) if fault.kind == FaultKind::TooLarge => return Err(fault),
            Err(_) => found.len(),
        };
        bytes = &bytes[found.start() + size..];
    }
    Ok(modules)
}

/// `None` if the file is for the host.
pub fn device_module(reader: &mut Reader, elf: &Elf<'_>) -> Result<Option<(Format, Module)>> {
    Ok(match elf.machine {
        NVIDIA_MACHINE => Some((Format::Cubin, cubin::read(reader, elf)?)),
        AMD_MACHINE => Some((Format::Hsaco, amd_code::read(reader, elf)?)),
        ASCEND_MACHINE => Some((Format::AscendImage, ascend_code::read(reader, elf)?)),
        _ => None,
    })
}

fn device_file(reader: &mut Reader, bytes: &[u8]) -> Result<(Module, usize)> {
    let is_for = |machine: u16| number::<2>(bytes, 18) == Some(machine.into());
    if ![NVIDIA_MACHINE, AMD_MACHINE, ASCEND_MACHINE].into_iter().any(is_for) {
        return Ok((Module::default(), elf::MAGIC.len()));
    }
    let elf = Elf::parse(bytes, &mut reader.budget)?;
    reader.budget.spend(elf.bytes.len())?;
    Ok((device_module(reader, &elf)?.map(|(_, module)| module).unwrap_or_default(), elf.bytes.len()))
}

/// A string need not end in a zero, so other text may follow its last brace.
fn ptx_string(reader: &mut Reader, bytes: &[u8]) -> Result<(Module, usize)> {
    let text = &bytes[..PTX_END.find_at(bytes, 1).map_or(bytes.len(), |end| end.start())];
    reader.budget.spend(text.len())?;
    let code = &text[..memmem::rfind(text, b"\n}").map_or(text.len(), |brace| brace + 2)];
    // With no kernel it is a compiler's template, not a program's code.
    Ok((Some(ptx::read(reader, code)?).filter(|module| !module.kernels.is_empty()).unwrap_or_default(), code.len()))
}
