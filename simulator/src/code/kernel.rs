//! What a code object says of each kernel, in its metadata and its descriptor.

use std::collections::HashMap;
use std::sync::Arc;

use object::read::elf::SectionHeader;
use object::{LittleEndian as Le, Object, ObjectSection, ObjectSymbol};
use serde::Deserialize;

use super::Elf;
use super::listing::Listing;
use crate::amd_layout::number;

const METADATA_NOTE: u32 = 32;
const DESCRIPTOR_SIZE: u64 = 64;

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<Metadata>,
}

#[derive(Deserialize)]
pub struct Metadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub arguments_size: usize,
    #[serde(rename = ".group_segment_fixed_size")]
    pub shared_size: usize,
    #[serde(rename = ".private_segment_fixed_size")]
    pub stack_size: usize,
    #[serde(rename = ".uses_dynamic_stack", default)]
    pub has_dynamic_stack: bool,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_threads: u32,
    #[serde(rename = ".vgpr_count")]
    pub vector_registers: u32,
    #[serde(rename = ".wavefront_size")]
    pub lanes: usize,
    /// `init` or `fini` for the constructors and destructors of variables.
    #[serde(rename = ".kind", default)]
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Argument {
    #[serde(rename = ".offset")]
    pub offset: usize,
    #[serde(rename = ".size")]
    pub size: usize,
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

impl Argument {
    /// The name of one that the runtime supplies.
    pub fn hidden(&self) -> Option<&str> {
        self.kind.strip_prefix("hidden_")
    }
}

/// The registers that the hardware sets up.
pub struct Descriptor {
    pub entry: u64,
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    pub resources: [u32; 2],
    /// A bit for each kind of user register.
    pub properties: u32,
    /// The first word of the arguments that goes straight into registers, and how many do.
    pub preloaded: (usize, usize),
}

pub struct Kernel {
    pub name: String,
    pub metadata: Metadata,
    pub descriptor: Descriptor,
    pub listing: Arc<Listing>,
}

pub fn read_all(elf: &Elf<'_>, base: u64, listing: &Arc<Listing>) -> Result<Vec<Kernel>, String> {
    let symbols: HashMap<_, _> =
        elf.dynamic_symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
    let descriptor = |name: &str| {
        let symbol = symbols.get(name)?;
        let section = elf.section_by_index(symbol.section_index()?).ok()?;
        let bytes = section.data_range(symbol.address(), DESCRIPTOR_SIZE).ok()??;
        let preload = number::<2>(bytes, 58)?;
        Some(Descriptor {
            entry: (base + symbol.address()).wrapping_add(number::<8>(bytes, 16)? as u64),
            resources: [number::<4>(bytes, 48)? as u32, number::<4>(bytes, 52)? as u32],
            properties: number::<2>(bytes, 56)? as u32,
            preloaded: (preload >> 7, preload & 127),
        })
    };
    let mut kernels = Vec::new();
    for section in elf.elf_section_table().iter() {
        let Ok(Some(mut notes)) = section.notes(Le, elf.data()) else { continue };
        while let Ok(Some(note)) = notes.next() {
            if note.name() != b"AMDGPU" || note.n_type(Le).0 != METADATA_NOTE {
                continue;
            }
            let document: Document =
                rmp_serde::from_slice(note.desc()).map_err(|cause| format!("its metadata cannot be read ({cause})"))?;
            for metadata in document.kernels {
                let is_inside =
                    |argument: &Argument| argument.offset.saturating_add(argument.size) <= metadata.arguments_size;
                let is_sound = matches!(metadata.lanes, 32 | 64) && metadata.arguments.iter().all(is_inside);
                let descriptor = descriptor(&metadata.symbol).filter(|_| is_sound);
                let descriptor =
                    descriptor.ok_or_else(|| format!("the description of {} is damaged", metadata.name))?;
                kernels.push(Kernel {
                    name: metadata.name.clone(),
                    metadata,
                    descriptor,
                    listing: Arc::clone(listing),
                });
            }
        }
    }
    Ok(kernels)
}
