//! AMD's code objects. The numbers are those of LLVM's AMDGPU ELF header.

use super::contents::{Form, Module};
use super::elf::Elf;
use super::fault::Result;
use super::reader::Reader;
use crate::vocabulary::Backend;

/// The ABI version of code object 4, which gave each feature two bits: unsupported, any, off or on.
const TWO_BIT_FEATURES: u8 = 2;
/// Each feature's place in the flags, from code object 4 on and before it.
const FEATURES: [(&str, u32, u32); 2] = [("sramecc", 10, 9), ("xnack", 8, 8)];
const TARGET_MARK: &[u8] = b"amdgcn-amd-amdhsa--gfx";

pub fn read(reader: &mut Reader, elf: &Elf<'_>) -> Result<Module> {
    let mut module = Module::default();
    module.add_image(Backend::Rocm, arch(elf), Form::MachineCode, false, &mut reader.budget)?;
    add_kernels(reader, elf, &mut module)?;
    Ok(module)
}

/// Each kernel has a descriptor, `NAME.kd`.
pub fn add_kernels(reader: &mut Reader, elf: &Elf<'_>, module: &mut Module) -> Result<()> {
    let symbols = elf.symbols(&mut reader.budget)?;
    module.add_kernels(symbols.iter().filter_map(|symbol| symbol.name.strip_suffix(b".kd")), &mut reader.budget)
}

fn arch(elf: &Elf<'_>) -> Option<String> {
    let listed = super::amd_layout::processor_of(elf.flags as usize);
    let mut arch = format!("gfx{}", listed.or_else(|| processor_in_metadata(elf))?);
    for (feature, two_bits, one_bit) in FEATURES {
        let setting = if elf.abi_version >= TWO_BIT_FEATURES {
            ["", "", "-", "+"][(elf.flags >> two_bits) as usize & 3]
        } else {
            ["", "+"][(elf.flags >> one_bit) as usize & 1]
        };
        arch.extend([":", feature, setting].into_iter().filter(|_| !setting.is_empty()));
    }
    Some(arch)
}

/// For processors that are newer than our table.
fn processor_in_metadata<'a>(elf: &Elf<'a>) -> Option<&'a str> {
    let notes = elf.section(".note")?;
    let rest = &notes[memchr::memmem::find(notes, TARGET_MARK)? + TARGET_MARK.len()..];
    str::from_utf8(rest.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-').next()?).ok()
}
