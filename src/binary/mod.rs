//! Reads the device code and the stamp in any binary, with no vendor tool.
//!
//! Every input is untrusted: sizes are checked before they are used, and all work is paid for from a budget.

mod amd_code;
mod amd_layout;
mod archive;
mod ascend_code;
mod budget;
pub mod contents;
mod cubin;
mod elf;
mod fat_binary;
mod fault;
mod file_kind;
pub mod fit;
mod host_code;
mod offload_binary;
mod offload_bundle;
pub mod ptx;
mod reader;
mod scan;
pub mod stamp;
pub mod summary;
pub mod symbol;
mod unpack;
mod wheel;

use std::path::Path;

use self::budget::Budget;
use self::contents::{Contents, Format, Member};
pub use self::fault::{Fault, FaultKind};
use self::fault::{Result, damaged};
use self::file_kind::FileKind;
pub use self::reader::Depth;
use self::reader::Reader;
pub use self::unpack::map;

/// A wheel in a zip may hold an archive; anything deeper is taken for a loop.
const NESTING_LIMIT: usize = 4;

/// Reads a file. `folder` is where a thin archive's members are.
pub fn read(bytes: &[u8], folder: Option<&Path>, depth: Depth) -> Result<(Format, Vec<Member>)> {
    let budget = if depth == Depth::Everything { Budget::for_input(bytes.len()) } else { Budget::unlimited() };
    let mut reader = Reader { budget, depth, members: Vec::new() };
    let Some(kind) = FileKind::of(bytes) else {
        return Err(match bytes.len() {
            0 => damaged("it is empty"),
            _ => FaultKind::Unreadable.because("it is no object, archive, library, program, wheel or GPU module"),
        });
    };
    let format = reader.file(kind, bytes, Place { name: None, folder, nesting: 0 })?;
    Ok((format, reader.members))
}

#[cfg(feature = "simulator")]
pub fn is_program(path: &Path) -> bool {
    let Ok(bytes) = map(path) else { return false };
    elf::Elf::parse(&bytes, &mut Budget::unlimited()).is_ok_and(|elf| elf.format == Format::Executable)
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// Its name in the archives and wheels around it.
    name: Option<&'a str>,
    folder: Option<&'a Path>,
    nesting: usize,
}

impl Reader {
    fn file(&mut self, kind: FileKind, bytes: &[u8], place: Place<'_>) -> Result<Format> {
        self.budget.spend(bytes.len())?;
        let mut contents = Contents::default();
        let member = |reader: &mut Self, name: &str, kind, bytes: &[u8]| reader.member(name, kind, bytes, place);
        let format = match kind {
            FileKind::Archive => return archive::read(self, bytes, place.folder, &member),
            FileKind::Zip => return wheel::read(self, bytes, &member),
            FileKind::Elf => host_code::read(self, bytes, &mut contents)?,
            FileKind::FatBinary => {
                contents.modules = scan::sequence(self, bytes, &[fat_binary::MAGIC], fat_binary::read)?;
                Format::FatBinary
            }
            FileKind::Bundle => {
                contents.modules = scan::sequence(self, bytes, &offload_bundle::MAGICS, offload_bundle::read)?;
                Format::OffloadBundle
            }
            FileKind::Ptx => {
                contents.modules.push(ptx::read(self, bytes)?);
                Format::Ptx
            }
            FileKind::Bitcode | FileKind::OtherProgram => {
                contents.modules = scan::embedded(self, bytes)?;
                Format::Other
            }
        };
        if place.name.is_none() || contents != Contents::default() {
            self.members.push(Member { name: place.name.map(str::to_owned), contents });
        }
        Ok(format)
    }

    /// Reads a member of the archive or wheel at `around`.
    fn member(&mut self, name: &str, kind: FileKind, bytes: &[u8], around: Place<'_>) -> Result<()> {
        if around.nesting == NESTING_LIMIT {
            return Err(FaultKind::TooLarge.because("its archives are nested too deeply"));
        }
        let full_name = around.name.map_or_else(|| name.to_owned(), |outer| format!("{outer}({name})"));
        self.budget.keep(full_name.len())?;
        self.file(kind, bytes, Place { name: Some(&full_name), folder: None, nesting: around.nesting + 1 }).map(drop)
    }
}
