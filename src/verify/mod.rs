//! Checks that what was built holds what was asked for, by reading it with no vendor tool.

pub mod extension;
pub mod operators;

use std::collections::BTreeSet;
use std::path::Path;

use crate::binary::contents::{Format, Member};
use crate::binary::summary::Summary;
use crate::binary::{self, Depth, ptx};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::execute::explain::{demangle, undefined};
use crate::host::files::parent;
use crate::plan::{Prepared, Product};
use crate::sources::file::SourceFile;
use crate::vocabulary::Backend;

pub fn check(product: &Product, built: &Path, prepared: &Prepared) -> Result<()> {
    let bytes = binary::map(built).cannot("read", built)?;
    // The readers have never met what bisheng makes of our commands, so they cannot judge it.
    if prepared.backend == Backend::Ascend {
        return Ok(());
    }
    let name = product.path.display();
    let (format, members) = binary::read(&bytes, Some(parent(built)), Depth::Architectures).map_err(|fault| {
        Diagnostic::error("bad-artifact", format!("the tools made no valid {name}: {}", fault.why))
            .hint("check the compiler, then run `kernelwright clean`")
            .failure()
    })?;
    if format == Format::Ptx {
        let lacking = ptx::undefined(&bytes).into_iter().map(|symbol| undefined(&demangle(symbol), prepared));
        Error::if_any(ErrorKind::Failed, lacking.collect())?;
    }
    let images = architectures(&members);

    // Compilers emit no device code at all for sources whose kernels are all unused templates.
    if images.is_empty() && !product.units.iter().any(|&unit| surely_has_a_kernel(&prepared.target.graph[unit])) {
        return Ok(());
    }
    let missing: Vec<_> =
        product.images.iter().filter(|image| !images.contains(image.as_str())).map(String::as_str).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let found = if images.is_empty() { "none".to_owned() } else { Vec::from_iter(images).join(", ") };
    Err(Diagnostic::error("missing-arch", format!("{name} has no code for {}; it has {found}", missing.join(", ")))
        .hint("a flag, a variable or a wrapper around the compiler is changing the architectures")
        .failure())
}

/// Whether a binary is readable and has all these images. If not, [`check`] knows whether that matters.
pub fn holds(built: &Path, images: &[String]) -> bool {
    let Ok(bytes) = binary::map(built) else { return false };
    binary::read(&bytes, Some(parent(built)), Depth::Architectures).is_ok_and(|(_, members)| {
        let found = architectures(&members);
        images.iter().all(|image| found.contains(image.as_str()))
    })
}

fn architectures(members: &[Member]) -> BTreeSet<&str> {
    Summary::of(members).images.iter().filter_map(|(image, _)| image.arch.as_deref()).collect()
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
