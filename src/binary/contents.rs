//! What is found in a binary.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::budget::Budget;
use super::fault::Result;
use super::stamp::Stamp;
use super::symbol::text;
use crate::vocabulary::Backend;

/// What kind of file a binary is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// An ELF object for the host.
    Object,
    /// An ELF shared library.
    Library,
    /// An ELF program.
    Executable,
    /// An `ar` archive, which may be thin.
    Archive,
    /// A Python wheel, or any zip file.
    Wheel,
    /// NVIDIA's container of machine code and PTX.
    FatBinary,
    /// clang's container of code objects.
    OffloadBundle,
    /// Machine code for one NVIDIA architecture.
    Cubin,
    /// PTX text.
    Ptx,
    /// Machine code for one AMD architecture.
    Hsaco,
    /// Machine code for an Ascend core.
    AscendImage,
    /// LLVM bitcode, or another system's program. Device code in it is found only if it is stored as it is.
    Other,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Object => "object",
            Self::Library => "shared library",
            Self::Executable => "executable",
            Self::Archive => "archive",
            Self::Wheel => "wheel",
            Self::FatBinary => "fat binary",
            Self::OffloadBundle => "offload bundle",
            Self::Cubin => "cubin",
            Self::Ptx => "PTX",
            Self::Hsaco => "AMD code object",
            Self::AscendImage => "Ascend image",
            Self::Other => "binary that is not ELF",
        })
    }
}

/// How far device code has been compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Form {
    /// The device runs it as it is.
    MachineCode,
    /// NVIDIA's driver compiles it when it is loaded.
    Ptx,
    /// Bitcode, NVVM or SPIR-V, which a later link or the loader compiles.
    Intermediate,
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MachineCode => "machine code",
            Self::Ptx => "PTX",
            Self::Intermediate => "intermediate code",
        })
    }
}

/// Device code for one architecture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Image {
    /// Whose devices it is for.
    pub backend: Backend,
    /// `sm_80`, `compute_80` for PTX, or `gfx90a:xnack-`. An Ascend image may not say.
    pub arch: Option<String>,
    /// How far it has been compiled.
    pub form: Form,
    /// Whether it is stored compressed.
    #[serde(rename = "compressed")]
    pub is_compressed: bool,
}

/// The same device code, usually one source's, for each architecture that it was built for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    /// In the file's order.
    pub images: Vec<Image>,
    /// The kernels' symbols, in any of the images.
    pub kernels: BTreeSet<String>,
    /// Whether `kernels` comes from an image that lists them all, as intermediate code does not.
    pub lists_kernels: bool,
}

impl Module {
    pub(super) fn add_image(
        &mut self,
        backend: Backend,
        arch: Option<String>,
        form: Form,
        is_compressed: bool,
        budget: &mut Budget,
    ) -> Result<()> {
        budget.keep(arch.as_ref().map_or(0, String::len))?;
        self.images.push(Image { backend, arch, form, is_compressed });
        Ok(())
    }

    pub(super) fn add_kernels<'a>(&mut self, names: impl Iterator<Item = &'a [u8]>, budget: &mut Budget) -> Result<()> {
        self.lists_kernels = true;
        for name in names {
            if !str::from_utf8(name).is_ok_and(|name| self.kernels.contains(name)) {
                budget.keep(name.len())?;
                self.kernels.insert(text(name));
            }
        }
        Ok(())
    }
}

/// The device code and the stamps of one object, library or program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contents {
    /// Empty for host code alone.
    pub modules: Vec<Module>,
    /// One for each of kernelwright's builds that went into it.
    pub stamps: Vec<Stamp>,
}

/// A file, or one in an archive or a wheel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// `None` for the file itself. An archive in a wheel gives `lib.a(unit.o)`.
    pub name: Option<String>,
    /// What it holds.
    pub contents: Contents,
}
