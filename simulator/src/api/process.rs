//! What has to be asked of the process that the simulator is in.

use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::sync::LazyLock;

use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

/// A run of readable addresses, and the file that is mapped there.
struct Mapping {
    start: usize,
    end: usize,
    file: Option<PathBuf>,
}

fn mappings() -> Vec<Mapping> {
    let text = std::fs::read("/proc/self/maps").unwrap_or_default();
    let parse = |line: &str| {
        let (range, rest) = line.split_once(' ').filter(|(_, rest)| rest.starts_with('r'))?;
        let (start, end) = range.split_once('-')?;
        let address = |digits: &str| usize::from_str_radix(digits, 16).ok();
        Some(Mapping { start: address(start)?, end: address(end)?, file: rest.find('/').map(|at| rest[at..].into()) })
    };
    String::from_utf8_lossy(&text).lines().filter_map(parse).collect()
}

/// All that can be read from an address on, and the file that it is part of. HIP is given images with no size.
///
/// # Safety
///
/// The caller must read only the image that starts there, and only while the program keeps it.
pub unsafe fn readable_from<'a>(address: usize) -> (&'a [u8], Option<PathBuf>) {
    let mut rest = mappings().into_iter().skip_while(|mapping| mapping.end <= address);
    let Some(first) = rest.next().filter(|first| first.start <= address) else { return (&[], None) };
    let end = rest.fold(first.end, |end, next| if next.start == end { next.end } else { end });
    // SAFETY: the kernel has just listed these addresses as readable.
    (unsafe { std::slice::from_raw_parts(address as *const u8, end - address) }, first.file)
}

fn major_in(library: &[u8]) -> Option<u32> {
    str::from_utf8(library).ok()?.strip_prefix("libamdhip64.so.")?.parse().ok()
}

/// The release of HIP that the program was linked with, which the same call can mean different things in.
pub fn hip_major() -> u32 {
    static MAJOR: LazyLock<Option<u32>> = LazyLock::new(|| {
        let mut files: Vec<_> = mappings().into_iter().filter_map(|mapping| mapping.file).collect();
        files.dedup();
        files.iter().find_map(|path| {
            let cache = object::ReadCache::new(std::fs::File::open(path).ok()?);
            let elf = ElfFile64::<object::Endianness, _>::parse(&cache).ok()?;
            // A program that a toolkit has built opens the runtime itself, and lists its libraries in this section.
            let opened = elf.section_by_name(".kernelwright.needs").and_then(|section| section.data().ok());
            if let Some(major) = opened.into_iter().flat_map(|names| names.split(|&byte| byte == 0)).find_map(major_in)
            {
                return Some(major);
            }
            let (mut needs, index) = elf.elf_section_table().gnu_verneed(elf.endian(), &cache).ok()??;
            let names = elf.elf_section_table().strings(elf.endian(), &cache, index).ok()?;
            std::iter::from_fn(|| needs.next().ok()?)
                .find_map(|(need, _)| major_in(need.file(elf.endian(), names).ok()?))
        })
    });
    MAJOR.unwrap_or(6)
}

/// # Safety
///
/// `text` must be null or end in a zero.
pub unsafe fn string(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}
