//! Code objects: finding the one for the device, loading it, and reading its kernels.

mod bundle;
pub mod kernel;
pub mod listing;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use object::elf::{PT_LOAD, SHT_RELA, STT_FUNC, STT_OBJECT};
use object::read::elf::{ElfFile64, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as Le, Object, ObjectSection, ObjectSymbol};

pub use self::bundle::{Absent, code_object};
use self::kernel::Kernel;
use self::listing::Listing;
use crate::machine::allocations::{self, Kind};
use crate::session;

type Elf<'a> = ElfFile64<'a, Le>;

const ABSOLUTE_64: u32 = 3;
const RELATIVE_64: u32 = 13;

/// A code object in device memory.
pub struct Module {
    pub kernels: HashMap<String, Arc<Kernel>>,
    /// Each variable's address and size.
    pub variables: HashMap<String, (u64, u64)>,
    base: u64,
}

impl Module {
    /// `origin` is the program or library that it came from.
    pub fn load(bytes: &[u8], origin: Option<PathBuf>) -> Result<Self, String> {
        let elf = Elf::parse(bytes).map_err(|cause| cause.to_string())?;
        let segments = elf.elf_program_headers().iter().filter(|segment| segment.p_type(Le) == PT_LOAD);
        let size = segments.clone().map(|segment| segment.p_vaddr(Le).saturating_add(segment.p_memsz(Le))).max();
        let size = size.ok_or("it has not been linked")?;
        let base = allocations::allocate(size as usize, 4096, Kind::Module, 0).ok_or("there is no room for it")?;
        let mut module = Self { kernels: HashMap::new(), variables: HashMap::new(), base };
        for segment in segments {
            let data = segment.data(Le, bytes).ok();
            data.and_then(|data| allocations::write(base + segment.p_vaddr(Le), data)).ok_or("it is cut short")?;
        }
        relocate(&elf, base)?;

        let mut functions = Vec::new();
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            match symbol.elf_symbol().st_type() {
                STT_FUNC => functions.push(symbol.address()),
                STT_OBJECT if symbol.address().saturating_add(symbol.size()) <= size => {
                    let name = symbol.name().unwrap_or_default().to_owned();
                    module.variables.insert(name, (base + symbol.address(), symbol.size()));
                }
                _ => {}
            }
        }
        let text = elf.section_by_name(".text").map_or(0..0, |text| text.address()..text.address() + text.size());
        let listing = Arc::new(Listing::new(session::keep_file(bytes)?, origin, base, text, functions));
        for kernel in kernel::read_all(&elf, base, &listing)? {
            module.kernels.insert(kernel.name.clone(), Arc::new(kernel));
        }
        Ok(module)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        allocations::free(self.base, &[Kind::Module]);
    }
}

fn relocate(elf: &Elf<'_>, base: u64) -> Result<(), String> {
    for section in elf.elf_section_table().iter().filter(|section| section.sh_type(Le) == SHT_RELA) {
        let (relocations, _) = section.rela(Le, elf.data()).ok().flatten().ok_or("its relocations are damaged")?;
        for relocation in relocations {
            let target = match relocation.r_type(Le, false).0 {
                RELATIVE_64 => 0,
                ABSOLUTE_64 => {
                    let index = object::SymbolIndex(relocation.r_sym(Le, false) as usize);
                    let symbol =
                        elf.dynamic_symbols().find(|symbol| symbol.index() == index).ok_or("it lacks a symbol")?;
                    if symbol.elf_symbol().is_undefined(Le) {
                        return Err(format!("`{}` is not defined", symbol.name().unwrap_or_default()));
                    }
                    symbol.address()
                }
                other => return Err(format!("relocations of type {other} are not simulated")),
            };
            let value = base.wrapping_add(target).wrapping_add_signed(relocation.r_addend.get(Le));
            let place = base.wrapping_add(relocation.r_offset.get(Le));
            allocations::write(place, &value.to_le_bytes()).ok_or("a relocation is out of range")?;
        }
    }
    Ok(())
}
