//! NVIDIA's machine code.

use super::contents::{Form, Module};
use super::elf::Elf;
use super::fault::Result;
use super::reader::Reader;
use crate::vocabulary::Backend;

/// The ABI that moved the architecture up a byte in the ELF flags.
const SECOND_LAYOUT: u8 = 8;
const FIRST_LAYOUT_ARCH_SPECIFIC: u32 = 0x800;
/// In a symbol's `st_other`.
const ENTRY: u8 = 0x10;

pub fn read(reader: &mut Reader, elf: &Elf<'_>) -> Result<Module> {
    let mut module = Module::default();
    module.add_image(Backend::Cuda, Some(arch(elf)), Form::MachineCode, false, &mut reader.budget)?;
    add_kernels(reader, elf, &mut module)?;
    Ok(module)
}

pub fn add_kernels(reader: &mut Reader, elf: &Elf<'_>, module: &mut Module) -> Result<()> {
    let symbols = elf.symbols(&mut reader.budget)?;
    let entries = symbols.iter().filter(|symbol| symbol.is_function && symbol.other & ENTRY != 0);
    module.add_kernels(entries.map(|symbol| symbol.name), &mut reader.budget)
}

fn arch(elf: &Elf<'_>) -> String {
    if elf.abi_version < SECOND_LAYOUT {
        let suffix = if elf.flags & FIRST_LAYOUT_ARCH_SPECIFIC == 0 { "" } else { "a" };
        return format!("sm_{}{suffix}", elf.flags & 0xFF);
    }
    // Only the tool's recorded options tell `sm_100a` and `sm_100f` from `sm_100` in every release.
    let (number, options) = ((elf.flags >> 8) & 0xFF, elf.section(".note.nv.tkinfo").unwrap_or_default());
    let mut specific = ["a", "f"].into_iter().map(|suffix| format!("sm_{number}{suffix}"));
    specific.find(|name| memchr::memmem::find(options, name.as_bytes()).is_some()).unwrap_or(format!("sm_{number}"))
}
