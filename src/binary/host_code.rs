//! ELF files: the sections in which each vendor's compiler keeps device code.

use rustc_hash::FxHashSet;

use super::contents::{Contents, Format, Module};
use super::elf::Elf;
use super::fault::{Fault, FaultKind, Result, damaged};
use super::reader::Reader;
use super::stamp::Stamp;
use super::symbol::text;
use super::{ascend_code, fat_binary, offload_binary, offload_bundle, scan};

/// clang puts this in the name of the host function that launches a kernel.
const STUB_MARK: &str = "__device_stub__";
const MAX_LENGTH_DIGITS: usize = 5;

enum Holds<'a> {
    FatBinaries,
    Bundles,
    /// A relocatable HIP object has a section for each entry of its bundle.
    BundleEntry(&'a [u8]),
    OffloadBinaries,
    AscendImages,
}

impl<'a> Holds<'a> {
    fn of(section: &'a [u8]) -> Option<Self> {
        match section {
            b".nv_fatbin" | b"__nv_relfatbin" => Some(Self::FatBinaries),
            b".hip_fatbin" => Some(Self::Bundles),
            b".llvm.offloading" => Some(Self::OffloadBinaries),
            _ if ascend_code::is_section(section) => Some(Self::AscendImages),
            _ => section.strip_prefix(offload_bundle::MAGIC).map(Self::BundleEntry),
        }
    }
}

pub fn read(reader: &mut Reader, bytes: &[u8], contents: &mut Contents) -> Result<Format> {
    let elf = Elf::parse(bytes, &mut reader.budget)?;
    if let Some((format, module)) = scan::device_module(reader, &elf)? {
        contents.modules.push(module);
        return Ok(format);
    }
    contents.stamps = elf.stamps.iter().map(|descriptor| Stamp::parse(descriptor)).collect::<Result<_>>()?;

    let (mut relocatable, mut known) = (Module::default(), Vec::new());
    let has_linked_images = elf.section(ascend_code::LINKED_SECTION).is_some();
    for (section, holds) in elf.sections.iter().filter_map(|section| Some((section, Holds::of(section.name)?))) {
        let in_section = |fault: Fault| fault.within(&format!("the section {}", text(section.name)));
        let absent = || FaultKind::Unreadable.because("the device code has been moved to another file");
        let range = section.range.clone().ok_or_else(absent).map_err(in_section)?;
        let data = &bytes[range.clone()];
        reader.budget.spend(data.len())?;
        let modules = match holds {
            Holds::FatBinaries => scan::sequence(reader, data, &[fat_binary::MAGIC], fat_binary::read),
            Holds::Bundles => scan::sequence(reader, data, &offload_bundle::MAGICS, offload_bundle::read),
            Holds::BundleEntry(id) => {
                offload_bundle::add_entry(reader, id, data, false, &mut relocatable).map(|()| Vec::new())
            }
            Holds::OffloadBinaries => offload_binary::read(reader, data).map(|module| vec![module]),
            // These are the same images before they were linked.
            Holds::AscendImages if has_linked_images && section.name == ascend_code::UNLINKED_SECTION.as_bytes() => {
                Ok(Vec::new())
            }
            Holds::AscendImages => read_ascend_section(reader, section.name, data),
        };
        contents.modules.extend(modules.map_err(in_section)?);
        known.push(range);
    }
    contents.modules.push(relocatable);
    contents.modules.retain(|module| !module.images.is_empty());
    if let [module] = contents.modules.as_mut_slice()
        && reader.wants_kernels()
        && !module.lists_kernels
    {
        add_launched_kernels(reader, &elf, module)?;
    }

    known.sort_by_key(|range| range.start);
    let mut start = super::elf::MAGIC.len();
    for range in known.into_iter().chain(std::iter::once(bytes.len()..bytes.len())) {
        contents.modules.extend(scan::embedded(reader, bytes.get(start..range.start).unwrap_or_default())?);
        start = start.max(range.end);
    }
    Ok(elf.format)
}

/// The images in a host's section, which may have headers of its own between them.
fn read_ascend_section(reader: &mut Reader, name: &[u8], data: &[u8]) -> Result<Vec<Module>> {
    let soc =
        name.strip_prefix(ascend_code::SOC_SECTION).and_then(|rest| rest.split(|&byte| byte == b'.').next()).map(text);
    let mut modules = scan::device_files(reader, data)?;
    if modules.is_empty() && !data.is_empty() {
        return Err(damaged("there is no Ascend image"));
    }
    for image in modules.iter_mut().flat_map(|module| &mut module.images).filter(|image| image.arch.is_none()) {
        reader.budget.keep(name.len())?;
        image.arch.clone_from(&soc);
    }
    Ok(modules)
}

/// Bitcode is not read, but the host has a stub and a symbol for each of its kernels.
fn add_launched_kernels(reader: &mut Reader, elf: &Elf<'_>, module: &mut Module) -> Result<()> {
    let symbols = elf.symbols(&mut reader.budget)?;
    let names: FxHashSet<_> = symbols.iter().map(|symbol| symbol.name).collect();
    let kernels = names.iter().filter_map(|name| {
        let (before, after) = str::from_utf8(name).ok()?.split_once(STUB_MARK)?;
        // A mangled name has its length before it, and that may follow a name which ends in a digit.
        let shortened = (1..=MAX_LENGTH_DIGITS).filter_map(|digits| {
            let (scope, length) = before.split_at_checked(before.len().checked_sub(digits)?)?;
            Some(format!("{scope}{}{after}", length.parse::<usize>().ok()?.checked_sub(STUB_MARK.len())?))
        });
        shortened.chain([format!("{before}{after}")]).find_map(|kernel| names.get(kernel.as_bytes()).copied())
    });
    module.add_kernels(kernels, &mut reader.budget)?;
    module.lists_kernels = !module.kernels.is_empty();
    Ok(())
}
