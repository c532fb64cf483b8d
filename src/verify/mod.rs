//! Checks that what was built holds what was asked for, by reading it with no vendor tool.

mod compiled_out;
pub mod extension;
pub mod operators;
pub mod warps;

use std::collections::BTreeSet;
use std::path::Path;

use object::read::archive::ArchiveFile;

use self::compiled_out::has_a_kernel;
use crate::binary::contents::{Format, Member};
use crate::binary::summary::Summary;
use crate::binary::{self, Depth, ptx};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::event::Reporter;
use crate::execute::explain::{demangle, undefined};
use crate::host::files::parent;
use crate::plan::{Prepared, Product};
use crate::sources::graph::FileId;
use crate::vocabulary::Backend;

pub use self::compiled_out::lost_kernels;

/// Checks one of the objects that went into a product. `units` are its device units.
pub fn object(object: &Path, units: &[FileId], product: &Product, prepared: &Prepared) -> Result<()> {
    let name = format!("the object {}", object.file_name().unwrap_or_default().display());
    let (_, members) = read(object, &name, prepared)?;
    if !has_a_kernel(units, prepared) {
        return Ok(());
    }
    check_images(&name, &members, &product.images)
}

pub fn artifact(built: &Path, product: &Product, prepared: &Prepared, reporter: &mut dyn Reporter) -> Result<()> {
    let name = product.path.display().to_string();
    let (format, members) = read(built, &name, prepared)?;
    if format == Format::Ptx {
        let bytes = binary::map(built).cannot("read", built)?;
        let lacking = ptx::undefined(&bytes).into_iter().map(|symbol| undefined(&demangle(symbol), prepared));
        Error::if_any(ErrorKind::Failed, lacking.collect())?;
    }
    let needs_code = product.objects.iter().any(|(_, units)| has_a_kernel(units, prepared));
    if prepared.backend.abilities().is_untested {
        let is_ascend = prepared.backend == Backend::Ascend;
        if needs_code && is_ascend && !operators::has_ascend_image(&binary::map(built).cannot("read", built)?) {
            let message =
                format!("{name} is not verified: its sources have kernels, and no Ascend image was found in it");
            let hint = "check that ASCEND_HOME_PATH is a real CANN, and try the kernels on an NPU";
            reporter.diagnostics([Diagnostic::warning("unverified-artifact", message).hint(hint)]);
        }
        return Ok(());
    }
    // Compilers emit no device code at all for sources whose kernels are all unused templates.
    if architectures(&members).is_empty() && !needs_code {
        return Ok(());
    }
    check_images(&name, &members, &product.images)
}

fn read(file: &Path, name: &str, prepared: &Prepared) -> Result<(Format, Vec<Member>)> {
    let bytes = binary::map(file).cannot("read", file)?;
    // The readers have never met what an untested compiler makes of our commands, so only the host's part of it is judged.
    let is_host_file = || object::File::parse(&*bytes).is_ok() || ArchiveFile::parse(&*bytes).is_ok();
    if prepared.backend.abilities().is_untested && is_host_file() {
        return Ok((Format::Other, Vec::new()));
    }
    binary::read(&bytes, Some(parent(file)), Depth::Architectures).map_err(|fault| {
        Diagnostic::error("bad-artifact", format!("the tools have spoilt {name}: {}", fault.why))
            .hint("check the compiler, any wrapper around it, and the free disk space; then build again")
            .failure()
    })
}

fn check_images(name: &str, members: &[Member], wanted: &[String]) -> Result<()> {
    let images = architectures(members);
    let missing: Vec<_> = wanted.iter().map(String::as_str).filter(|image| !images.contains(image)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let found = if images.is_empty() { "none".to_owned() } else { Vec::from_iter(images).join(", ") };
    Err(Diagnostic::error("missing-arch", format!("{name} has no code for {}; it has {found}", missing.join(", ")))
        .hint("a flag, a variable or a wrapper around the compiler is changing the architectures")
        .failure())
}

fn architectures(members: &[Member]) -> BTreeSet<&str> {
    Summary::of(members).images.iter().filter_map(|(image, _)| image.arch.as_deref()).collect()
}
