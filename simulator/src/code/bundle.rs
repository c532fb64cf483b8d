//! Picks the code object for the simulated device from what a program hands over.

use std::borrow::Cow;
use std::io::Read;

use crate::amd_layout::{BUNDLE_MAGIC, COMPRESSED_MAGIC, CompressedHeader, Compression, bundle_entries, processor_of};
use crate::amd_layout::{family_of, number};
use crate::session;

const ELF_MAGIC: &[u8] = b"\x7fELF";

pub enum Absent {
    /// There is code only for these.
    OtherArchs(Vec<String>),
    Damaged(String),
}

/// `bytes` starts with a code object or a bundle. HIP's calls give no size, so it may go on past their end.
pub fn code_object(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Absent> {
    let damaged = |why: &str| Absent::Damaged(why.to_owned());
    if bytes.starts_with(COMPRESSED_MAGIC) {
        let bundle = decompress(bytes).map_err(Absent::Damaged)?;
        return Ok(Cow::Owned(from_bundle(&bundle)?.to_vec()));
    }
    if bytes.starts_with(BUNDLE_MAGIC) {
        return from_bundle(bytes).map(Cow::Borrowed);
    }
    if !bytes.starts_with(ELF_MAGIC) {
        return Err(damaged("it is neither an AMD code object nor an offload bundle"));
    }
    // The table of sections comes last.
    let size = || number::<8>(bytes, 40)?.checked_add(number::<2>(bytes, 58)? * number::<2>(bytes, 60)?);
    let code = size().and_then(|size| bytes.get(..size)).ok_or_else(|| damaged("it is cut short"))?;
    let processor =
        number::<4>(code, 48).and_then(processor_of).ok_or_else(|| damaged("it is for no known AMD GPU"))?;
    let arch = format!("gfx{processor}");
    if misfit(&arch).is_some() { Ok(Cow::Borrowed(code)) } else { Err(Absent::OtherArchs(vec![arch])) }
}

/// How far code is from the best for the device; `None` if it does not run there.
fn misfit(arch: &str) -> Option<u8> {
    let (processor, device) = (arch.split(':').next()?, session::model().arch);
    let is_covered = || family_of(processor).is_some_and(|family| family.split(' ').any(|member| member == device));
    if processor == device { Some(u8::from(arch.contains("xnack+"))) } else { is_covered().then_some(2) }
}

fn from_bundle(bundle: &[u8]) -> Result<&[u8], Absent> {
    let mut found = Vec::new();
    for entry in bundle_entries(bundle) {
        let entry = entry.map_err(|why| Absent::Damaged(why.to_owned()))?;
        found.extend(entry.id.find("-gfx").map(|dash| (&entry.id[dash + 1..], entry.code)));
    }
    let best = found.iter().filter_map(|&(arch, code)| Some((misfit(arch)?, code))).min_by_key(|(misfit, _)| *misfit);
    best.map(|(_, code)| code)
        .ok_or_else(|| Absent::OtherArchs(found.iter().map(|(arch, _)| arch.to_string()).collect()))
}

fn decompress(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let header = CompressedHeader::parse(bytes).map_err(|flaw| flaw.to_string())?;
    let packed = header.packed(bytes)?;
    let stream: Box<dyn Read> = match header.compression {
        Compression::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
        Compression::Zstd => Box::new(
            ruzstd::decoding::StreamingDecoder::new_with_max_window_size(packed, crate::amd_layout::LARGEST_WINDOW)
                .map_err(|cause| cause.to_string())?,
        ),
    };
    let mut bundle = Vec::new();
    stream.take(header.unpacked_size as u64).read_to_end(&mut bundle).map_err(|cause| cause.to_string())?;
    Ok(bundle)
}
