//! An ELF file of either width and byte order, checked to be whole.

use std::ops::Range;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, SectionIndex};

use super::budget::Budget;
use super::contents::Format;
use super::fault::{Fault, Result, damaged};
use super::stamp;

pub const MAGIC: &[u8] = &elf::ELFMAG;
pub const NVIDIA_MACHINE: u16 = 190;
pub const AMD_MACHINE: u16 = 224;
pub const ASCEND_MACHINE: u16 = 0x1029;

pub struct Elf<'a> {
    /// Ends where the last table, section or segment does.
    pub bytes: &'a [u8],
    pub machine: u16,
    pub abi_version: u8,
    pub flags: u32,
    pub format: Format,
    pub sections: Vec<Section<'a>>,
    /// The descriptors of our notes.
    pub stamps: Vec<&'a [u8]>,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    /// `None` if it has a size but is not in the file.
    pub range: Option<Range<usize>>,
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub is_function: bool,
    pub other: u8,
}

impl<'a> Elf<'a> {
    /// `bytes` may go on past the file's end.
    pub fn parse(bytes: &'a [u8], budget: &mut Budget) -> Result<Self> {
        if is_32_bit(bytes) { parse::<FileHeader32<_>>(bytes, budget) } else { parse::<FileHeader64<_>>(bytes, budget) }
    }

    /// The symbols that it defines.
    pub fn symbols(&self, budget: &mut Budget) -> Result<Vec<Symbol<'a>>> {
        let read = if is_32_bit(self.bytes) { symbols::<FileHeader32<_>> } else { symbols::<FileHeader64<_>> };
        read(self.bytes, budget)
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.bytes.get(self.sections.iter().find(|section| section.name == name.as_bytes())?.range.clone()?)
    }
}

fn is_32_bit(bytes: &[u8]) -> bool {
    bytes.get(MAGIC.len()) == Some(&1)
}

fn malformed(cause: object::Error) -> Fault {
    damaged(format!("its ELF tables are malformed ({cause})"))
}

fn parse<'a, H: FileHeader<Endian = Endianness>>(bytes: &'a [u8], budget: &mut Budget) -> Result<Elf<'a>> {
    let mut end = 0;
    let mut claim = |(offset, size): (u64, u64)| match offset.saturating_add(size) {
        _ if size == 0 => Ok(0..0),
        last if last > bytes.len() as u64 => {
            Err(damaged(format!("it has {} bytes, and its ELF headers call for {last}", bytes.len())))
        }
        last => {
            end = end.max(last as usize);
            Ok(offset as usize..last as usize)
        }
    };
    claim((0, size_of::<H>() as u64))?;
    let header = H::parse(bytes).map_err(malformed)?;
    let endian = header.endian().map_err(malformed)?;
    let (section_table, segment_table) = (header.e_shoff(endian).into(), header.e_phoff(endian).into());
    // The count itself may be in the table's first entry, so the plain one is checked first.
    claim((section_table, u64::from(header.e_shnum(endian)) * size_of::<H::SectionHeader>() as u64))?;
    let table = header.sections(endian, bytes).map_err(malformed)?;
    let segments = header.program_headers(endian, bytes).map_err(malformed)?;
    budget.spend(claim((section_table, size_of_val(table.iter().as_slice()) as u64))?.len())?;
    budget.spend(claim((segment_table, size_of_val(segments) as u64))?.len())?;

    let (mut sections, mut notes) = (Vec::new(), Vec::new());
    for (_, section) in table.enumerate().filter(|(index, _)| *index != SectionIndex(0)) {
        let name = table.section_name(endian, section).map_err(malformed)?;
        budget.spend(name.len())?;
        let is_empty = section.sh_size(endian).into() == 0;
        let range = section.file_range(endian).or(is_empty.then_some((0, 0))).map(&mut claim).transpose();
        // The devices' own kinds of section, such as shared memory's, need not be in the file.
        let range = if section.sh_type(endian).0 >= elf::SHT_LOPROC { range.unwrap_or(None) } else { range? };
        if name == stamp::SECTION.as_bytes() {
            notes.extend(range.clone().map(|range| (range, section.sh_addralign(endian))));
        }
        sections.push(Section { name, range });
    }
    for segment in segments {
        let range = claim(segment.file_range(endian))?;
        if sections.is_empty() && segment.p_type(endian) == elf::PT_NOTE {
            notes.push((range, segment.p_align(endian)));
        }
    }
    let mut stamps = Vec::new();
    for (range, alignment) in notes {
        budget.spend(range.len())?;
        for note in NoteIterator::<H>::new(endian, alignment, &bytes[range]).map_err(malformed)? {
            let note = note.map_err(malformed)?;
            if note.name() == stamp::OWNER.as_bytes() && note.n_type(endian).0 == stamp::NOTE_TYPE {
                budget.keep(note.desc().len())?;
                stamps.push(note.desc());
            }
        }
    }

    let has_interpreter = segments.iter().any(|segment| segment.p_type(endian) == elf::PT_INTERP);
    let format = match header.e_type(endian) {
        elf::ET_DYN if !has_interpreter => Format::Library,
        elf::ET_DYN | elf::ET_EXEC => Format::Executable,
        _ => Format::Object,
    };
    let (machine, flags) = (header.e_machine(endian).0, header.e_flags(endian).0);
    Ok(Elf {
        bytes: &bytes[..end],
        machine,
        abi_version: header.e_ident().abi_version,
        flags,
        format,
        sections,
        stamps,
    })
}

fn symbols<'a, H: FileHeader<Endian = Endianness>>(bytes: &'a [u8], budget: &mut Budget) -> Result<Vec<Symbol<'a>>> {
    let header = H::parse(bytes).map_err(malformed)?;
    let endian = header.endian().map_err(malformed)?;
    let sections = header.sections(endian, bytes).map_err(malformed)?;
    let mut symbols = Vec::new();
    for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
        let table = sections.symbols(endian, bytes, kind).map_err(malformed)?;
        budget.spend(size_of_val(table.symbols()))?;
        for symbol in table.iter().filter(|symbol| !symbol.is_undefined(endian)) {
            let name = table.symbol_name(endian, symbol).map_err(malformed)?;
            budget.spend(name.len())?;
            symbols.push(Symbol { name, is_function: symbol.st_type() == elf::STT_FUNC, other: symbol.st_other().0 });
        }
    }
    Ok(symbols)
}
