//! Ascend's images: ELF files inside the host's, with a section of metadata for each kernel.

use super::contents::{Form, Module};
use super::elf::Elf;
use super::fault::Result;
use super::reader::Reader;
use crate::vocabulary::Backend;

pub const LINKED_SECTION: &str = ".aicore_binary";
pub const UNLINKED_SECTION: &str = "__aicore_rel_binary";
/// Older builds: `.ascend.kernel.SOC.TARGET`.
pub const SOC_SECTION: &[u8] = b".ascend.kernel.";
const KERNEL_SECTION: &[u8] = b".ascend.meta.";
/// A kernel that uses both kinds of core has a half for each.
const HALVES: [&[u8]; 2] = [b"_mix_aic", b"_mix_aiv"];

pub fn is_section(name: &[u8]) -> bool {
    name == LINKED_SECTION.as_bytes() || name == UNLINKED_SECTION.as_bytes() || name.starts_with(SOC_SECTION)
}

pub fn read(reader: &mut Reader, elf: &Elf<'_>) -> Result<Module> {
    let mut module = Module::default();
    module.add_image(Backend::Ascend, None, Form::MachineCode, false, &mut reader.budget)?;
    let names = elf.sections.iter().filter_map(|section| section.name.strip_prefix(KERNEL_SECTION));
    let kernels = names.map(|name| HALVES.iter().find_map(|half| name.strip_suffix(*half)).unwrap_or(name));
    module.add_kernels(kernels, &mut reader.budget)?;
    Ok(module)
}
