//! Explaining a saved log.

use std::io::Read;
use std::path::Path;

use crate::diagnostic::{Diagnostic, Result};
use crate::toolchain::signatures;

/// No build writes so long a log, but a device or a pipe may never end.
const SIZE_LIMIT: u64 = 256 << 20;

/// An error with the cause and cure of each known failure in a log of any tool, placed at its line in `name`.
pub fn explain_log(log: impl Read, name: &Path) -> Result<Vec<Diagnostic>> {
    let mut bytes = Vec::new();
    log.take(SIZE_LIMIT)
        .read_to_end(&mut bytes)
        .map_err(|cause| Diagnostic::error("io", format!("cannot read {}: {cause}", name.display())).misuse())?;
    let is_cut = bytes.len() as u64 == SIZE_LIMIT;
    let mut findings = signatures::diagnose(&decode(bytes));
    findings.extend(is_cut.then(|| {
        Diagnostic::warning("long-log", format!("only the first {} MiB were read", SIZE_LIMIT >> 20))
            .hint("pass the rest through `tail`")
    }));
    Ok(findings.into_iter().map(|found| found.in_file(name)).collect())
}

/// PowerShell saves output as UTF-16.
fn decode(bytes: Vec<u8>) -> String {
    let Some(wide) = bytes.strip_prefix(b"\xFF\xFE") else {
        return String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
    };
    let units = wide.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
    char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
