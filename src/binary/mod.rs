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
pub mod fit;
mod host_code;
mod offload_binary;
mod offload_bundle;
pub mod ptx;
mod scan;
pub mod stamp;
pub mod summary;
pub mod symbol;
mod unpack;
mod wheel;

use std::fmt;
use std::path::Path;

use self::amd_layout::{number, slice};
use self::budget::Budget;
use self::contents::{Contents, Format, Member};

pub use self::unpack::map;

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";
/// Windows' and Apple's programs, which are only searched.
const OTHER_PROGRAM_MAGICS: [&[u8]; 2] = [b"MZ\x90\0", b"\xCF\xFA\xED\xFE"];
/// A wheel in a zip may hold an archive; anything deeper is taken for a loop.
const NESTING_LIMIT: usize = 4;

/// Why a binary cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Damaged,
    TooLarge,
    /// Nothing shows it to be damaged, but it is not in a form that we read.
    Unreadable,
}

type Result<T> = std::result::Result<T, Fault>;

impl FaultKind {
    fn because(self, why: impl fmt::Display) -> Fault {
        Fault { kind: self, why: why.to_string() }
    }
}

fn damaged(why: impl fmt::Display) -> Fault {
    FaultKind::Damaged.because(why)
}

impl Fault {
    fn within(self, place: &str) -> Self {
        self.kind.because(format!("in {place}, {}", self.why))
    }
}

/// How far to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// What the vendors' own sections list. This is for our own builds, so it has no limits.
    Architectures,
    /// Kernels' names as well, and device code that is embedded as plain data.
    Everything,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FileKind {
    Elf,
    Archive,
    Zip,
    FatBinary,
    Bundle,
    Ptx,
    Bitcode,
    OtherProgram,
}

impl FileKind {
    fn of(start: &[u8]) -> Option<Self> {
        let magics: [(&[&[u8]], _); 7] = [
            (&[elf::MAGIC], Self::Elf),
            (&archive::MAGICS, Self::Archive),
            (&wheel::MAGICS, Self::Zip),
            (&[fat_binary::MAGIC], Self::FatBinary),
            (&offload_bundle::MAGICS, Self::Bundle),
            (&[BITCODE_MAGIC], Self::Bitcode),
            (&OTHER_PROGRAM_MAGICS, Self::OtherProgram),
        ];
        let known = magics.into_iter().find(|(magics, _)| magics.iter().any(|magic| start.starts_with(magic)));
        known.map(|(_, kind)| kind).or_else(|| ptx::starts(start).then_some(Self::Ptx))
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// Its name in the archives and wheels around it.
    name: Option<&'a str>,
    folder: Option<&'a Path>,
    nesting: usize,
}

struct Reader {
    budget: Budget,
    depth: Depth,
    members: Vec<Member>,
}

impl Reader {
    fn file(&mut self, kind: FileKind, bytes: &[u8], place: Place<'_>) -> Result<Format> {
        self.budget.spend(bytes.len())?;
        let mut contents = Contents::default();
        let format = match kind {
            FileKind::Archive => return archive::read(self, bytes, place),
            FileKind::Zip => return wheel::read(self, bytes, place),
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

    fn wants_kernels(&self) -> bool {
        self.depth == Depth::Everything
    }
}

/// A name from a binary, made safe to print.
fn text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if bytes.iter().all(u8::is_ascii_graphic) { text.into_owned() } else { text.replace(char::is_control, "?") }
}
