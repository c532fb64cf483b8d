//! Checks that what was built holds what was asked for, by reading it with no vendor tool.

mod device_code;
pub mod extension;
mod fat_binary;
mod offload_bundle;
pub mod operators;

use std::path::Path;

use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::execute::explain::{demangle, undefined};
use crate::plan::{Prepared, Product};
use crate::sources::file::SourceFile;

pub fn check(product: &Product, built: &Path, prepared: &Prepared) -> Result<()> {
    let bytes = std::fs::read(built).cannot("read", built)?;
    let name = product.path.display();
    let contents = device_code::read(&bytes).map_err(|why| {
        Diagnostic::error("bad-artifact", format!("the tools made no valid {name}: {why}"))
            .hint("check the compiler, then run `kernelwright clean`")
            .failure()
    })?;
    Error::if_any(
        ErrorKind::Failed,
        contents.undefined.iter().map(|symbol| undefined(&demangle(symbol), prepared)).collect(),
    )?;

    // Compilers emit no device code at all for sources whose kernels are all unused templates.
    if contents.images.is_empty()
        && !product.units.iter().any(|&unit| surely_has_a_kernel(&prepared.target.graph[unit]))
    {
        return Ok(());
    }
    let missing: Vec<_> =
        product.images.iter().filter(|image| !contents.images.contains(*image)).map(String::as_str).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let found = if contents.images.is_empty() { "none".to_owned() } else { Vec::from_iter(contents.images).join(", ") };
    Err(Diagnostic::error("missing-arch", format!("{name} has no code for {}; it has {found}", missing.join(", ")))
        .hint("a flag, a variable or a wrapper around the compiler is changing the architectures")
        .failure())
}

fn surely_has_a_kernel(file: &SourceFile) -> bool {
    file.functions().iter().any(|function| {
        let may_be_dropped = function.has_specifier(file, |word| matches!(word, b"template" | b"static" | b"inline"));
        function.is_kernel(file)
            && function.body.is_some()
            && !may_be_dropped
            && !file.is_conditional(file.segment_of(function.name))
    })
}

/// A little-endian number of `N` bytes, if the data reaches that far.
fn number<const N: usize>(bytes: &[u8], offset: usize) -> Option<usize> {
    let field = bytes.get(offset..)?.first_chunk::<N>()?;
    field.iter().rev().fold(0_u64, |value, &byte| value << 8 | u64::from(byte)).try_into().ok()
}
