//! Finds the device code in a library, program, archive, object or module.

use std::collections::BTreeSet;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use super::{fat_binary, number, offload_bundle};

const ELF_MAGIC: &[u8] = b"\x7fELF";
const CUDA_MACHINE: usize = 190;
/// The functions that the driver supplies to PTX.
const DRIVER_FUNCTIONS: [&str; 5] = ["vprintf", "malloc", "free", "__assertfail", "__profile"];

#[derive(Debug, Default)]
pub struct Contents {
    /// `sm_80`, `compute_80` for PTX, `gfx90a:xnack-`.
    pub images: BTreeSet<String>,
    /// Functions that a PTX module calls and lacks; it would fail to load.
    pub undefined: Vec<String>,
}

pub fn read(bytes: &[u8]) -> Result<Contents, String> {
    let mut contents = Contents::default();
    if let Ok(archive) = ArchiveFile::parse(bytes) {
        for member in archive.members() {
            let data = member.and_then(|member| member.data(bytes)).map_err(|cause| cause.to_string())?;
            read_object(data, &mut contents.images)?;
        }
    } else if offload_bundle::starts(bytes) {
        offload_bundle::read(bytes, &mut contents.images).ok_or("its offload bundle is damaged")?;
    } else if !read_ptx(bytes, &mut contents) {
        read_object(bytes, &mut contents.images)?;
    }
    Ok(contents)
}

fn read_object(bytes: &[u8], images: &mut BTreeSet<String>) -> Result<(), String> {
    // With link-time optimisation, clang's host objects are bitcode.
    if bytes.starts_with(b"BC\xC0\xDE") {
        return Ok(());
    }
    let file = object::File::parse(bytes).map_err(|cause| cause.to_string())?;
    if bytes.starts_with(ELF_MAGIC) && number::<2>(bytes, 18) == Some(CUDA_MACHINE) {
        images.extend(cubin_arch(bytes));
    }
    for section in file.sections() {
        let (name, data) = (section.name().unwrap_or_default(), section.data().unwrap_or_default());
        match name {
            ".nv_fatbin" | "__nv_relfatbin" => fat_binary::read(data, images).ok_or("its fat binary is damaged")?,
            ".hip_fatbin" => offload_bundle::read(data, images).ok_or("its offload bundle is damaged")?,
            // A relocatable HIP object has a section for each architecture.
            _ => images.extend(name.strip_prefix(offload_bundle::MAGIC).and_then(offload_bundle::arch)),
        }
    }
    Ok(())
}

/// The ELF flags hold the number; version 8 of NVIDIA's ABI moved it up a byte.
fn cubin_arch(bytes: &[u8]) -> Option<String> {
    let sm = number::<1>(bytes, if *bytes.get(8)? >= 8 { 49 } else { 48 })?;
    // Only the assembler's recorded options tell `sm_90a` from `sm_90` in every version.
    let has = |suffix: &&str| memchr::memmem::find(bytes, format!("sm_{sm}{suffix}").as_bytes()).is_some();
    let is_specific = *bytes.get(8)? < 8 && number::<4>(bytes, 48)? & 0x800 != 0;
    Some(format!("sm_{sm}{}", if is_specific { "a" } else { ["a", "f"].into_iter().find(has).unwrap_or_default() }))
}

/// Returns whether it is PTX.
fn read_ptx(bytes: &[u8], contents: &mut Contents) -> bool {
    let text = std::str::from_utf8(bytes).unwrap_or_default();
    let target = text.lines().take(64).find_map(|line| line.strip_prefix(".target sm_")?.split([',', ' ']).next());
    let externs = text
        .lines()
        .filter_map(|line| line.strip_prefix(".extern .func")?.rsplit(')').next()?.split_whitespace().next());
    let names = externs
        .map(|name| name.trim_end_matches(['(', ';']))
        .filter(|name| !DRIVER_FUNCTIONS.contains(name) && !name.starts_with("cuda") && !name.starts_with("__cuda"));
    contents.undefined.extend(names.map(str::to_owned));
    contents.images.extend(target.map(|number| format!("compute_{number}")));
    target.is_some()
}
