//! Reads the device code in any object, archive, library, program or wheel, and says which devices it runs on.
//!
//! ```no_run
//! use kernelwright::Environment;
//! use kernelwright::inspect::{Device, inspect};
//!
//! let report = inspect("libkernels.so".as_ref(), &Environment::capture()?)?;
//! let verdict = report.runs_on(&Device::named("sm_86")?);
//! println!("{:?}: {}", report.summary().archs, verdict.reasons.join("; "));
//! # Ok::<(), kernelwright::Error>(())
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use rustc_hash::FxHashSet;

pub use crate::binary::contents::{Contents, Form, Format, Image, Member, Module};
use crate::binary::fit::{self, Fit};
pub use crate::binary::stamp::Stamp;
pub use crate::binary::summary::Summary;
pub use crate::binary::symbol::demangled;
use crate::binary::{self, Depth, Fault, FaultKind};
use crate::diagnostic::{Diagnostic, IoContext, Result, counted};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::toolchain::socs;
use crate::vocabulary::Backend;

/// What a binary holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InspectReport {
    /// What kind of file it is.
    pub format: Format,
    /// The file itself; or those members of an archive or a wheel that have device code or a stamp.
    pub members: Vec<Member>,
}

/// A GPU or an NPU, known by its architecture.
#[derive(Clone, Debug)]
pub struct Device(fit::Device);

/// Whether a binary's kernels run on a device.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether every kernel that it has for that vendor does.
    pub runs: bool,
    /// Whether that rests on something which neither the file nor the device's name tells.
    pub is_conditional: bool,
    /// Whether some of them do, though not all.
    pub is_partial: bool,
    /// Why, a clause each.
    pub reasons: Vec<String>,
    /// The symbols of that vendor's kernels that have no code for the device.
    pub missing_kernels: Vec<String>,
}

/// Reads a binary. A damaged one is an error, and one with only host code is not.
pub fn inspect(file: &Path, environment: &Environment) -> Result<InspectReport> {
    let path = environment.absolute(file);
    if path.is_dir() || path.try_exists().is_ok_and(|exists| !exists) {
        let problem = if path.is_dir() { "is a folder" } else { "does not exist" };
        let wrong = Diagnostic::error("no-such-path", format!("{} {problem}", file.display()));
        return Err(wrong.hint("name an object, an archive, a library, a program or a wheel").misuse());
    }
    let bytes = binary::map(&path).cannot("read", file)?;
    // A thin archive names its members from where it really is.
    let real = path.canonicalize().unwrap_or_else(|_| path.clone());
    let (format, mut members) = binary::read(&bytes, Some(parent(&real)), Depth::Everything)
        .map_err(|fault| explain(fault).in_file(&path).failure())?;
    name_socs(&mut members, format);
    Ok(InspectReport { format, members })
}

fn explain(Fault { kind, why }: Fault) -> Diagnostic {
    match kind {
        FaultKind::Damaged => Diagnostic::error("damaged-binary", format!("the file is truncated or corrupt: {why}"))
            .hint("build, copy or download it again"),
        FaultKind::TooLarge => Diagnostic::error("oversized-binary", format!("the file is too large to read: {why}"))
            .hint("it may be corrupt, or a decompression bomb"),
        FaultKind::Unreadable => Diagnostic::error("unknown-format", format!("cannot read the file: {why}")),
    }
}

/// An Ascend image does not name its SoC, but our stamp in the same library or archive does.
fn name_socs(members: &mut [Member], format: Format) {
    let stamped = |stamps: &[Stamp]| {
        let mut ours = stamps.iter().filter(|stamp| stamp.backend == Backend::Ascend.to_string());
        let first = ours.next()?;
        ours.all(|stamp| stamp.archs == first.archs).then(|| first.archs.first().cloned())?
    };
    let all: Vec<_> = members.iter().flat_map(|member| member.contents.stamps.clone()).collect();
    let shared = stamped(&all).filter(|_| format == Format::Archive);
    for Member { contents, .. } in members {
        let soc = stamped(&contents.stamps).or_else(|| shared.clone());
        let images = contents.modules.iter_mut().flat_map(|module| &mut module.images);
        for image in images.filter(|image| image.backend == Backend::Ascend) {
            let name = image.arch.as_ref().or(soc.as_ref());
            image.arch = name.and_then(|name| socs::lookup(name)).map(|(proper, _)| proper).or(image.arch.take());
        }
    }
}

impl Device {
    /// Takes `sm_86`, `8.6`, `gfx90a:xnack-` or `Ascend910B2`, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let npu = || {
            let share_a_core = |one: &str, other: &str| Some(socs::lookup(one)?.1 == socs::lookup(other)?.1);
            Some(fit::Device::Ascend { soc: socs::lookup(name.trim())?.0, share_a_core })
        };
        fit::Device::gpu(name.trim()).or_else(npu).map(Self).ok_or_else(|| {
            Diagnostic::error("unknown-arch", format!("`{name}` is not the architecture of a GPU or an NPU"))
                .hint("name one, like sm_86, 8.6, gfx90a, gfx90a:xnack- or Ascend910B2")
                .misuse()
        })
    }

    /// The backend that builds for it.
    pub fn backend(&self) -> Backend {
        self.0.backend()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl InspectReport {
    /// All the members together.
    pub fn summary(&self) -> Summary<'_> {
        Summary::of(&self.members)
    }

    /// Judges by the vendor's rules. Sources may have been built for different architectures, so each kernel counts.
    pub fn runs_on(&self, device: &Device) -> Verdict {
        let is_vendors = |image: &&Image| image.backend == device.backend();
        let all = self.members.iter().flat_map(|member| &member.contents.modules);
        let mut modules: Vec<_> = all.filter(|module| module.images.iter().any(|image| is_vendors(&image))).collect();
        // nvcc's link adds a module with no kernel, for an architecture that nobody asked for.
        let matters = |module: &&Module| !module.lists_kernels || !module.kernels.is_empty();
        if modules.iter().any(matters) {
            modules.retain(matters);
        }
        if modules.is_empty() {
            return Verdict { reasons: vec![self.lack_of(device.backend())], ..Verdict::default() };
        }

        let fits = |module: &Module| -> BTreeSet<_> {
            module.images.iter().filter(is_vendors).map(|image| device.0.fit(image)).collect()
        };
        let (mut covered, mut grounds, mut unfit) = (FxHashSet::default(), BTreeMap::new(), Vec::new());
        for module in modules {
            match fits(module).pop_first().filter(|(fit, _)| *fit != Fit::No) {
                Some((fit, why)) => {
                    covered.extend(&module.kernels);
                    grounds.insert(why, fit);
                }
                None => unfit.push(module),
            }
        }
        // A library may hold a module for each architecture, with the same kernels in each.
        unfit.retain(|module| module.kernels.is_empty() || module.kernels.iter().any(|name| !covered.contains(name)));
        if unfit.is_empty() {
            let is_conditional = grounds.values().any(|&fit| fit == Fit::Conditional);
            let reasons = grounds.into_keys().collect();
            return Verdict { runs: true, is_conditional, reasons, ..Verdict::default() };
        }
        let missing: BTreeSet<_> =
            unfit.iter().flat_map(|module| &module.kernels).filter(|name| !covered.contains(name)).collect();
        let share = match missing.len() {
            _ if grounds.is_empty() => None,
            0 => Some(format!("only part of it has code for {device}")),
            count => Some(format!(
                "there is code for only {} of its {}",
                covered.len(),
                counted(covered.len() + count, "kernel")
            )),
        };
        let refusals: BTreeSet<_> = unfit.iter().flat_map(|module| fits(module)).map(|(_, why)| why).collect();
        let reasons = share.into_iter().chain(refusals).collect();
        let missing_kernels = missing.into_iter().cloned().collect();
        Verdict { is_partial: !grounds.is_empty(), reasons, missing_kernels, ..Verdict::default() }
    }

    fn lack_of(&self, backend: Backend) -> String {
        let Summary { backends, archs, stamps, .. } = self.summary();
        let (backends, archs) = (backends.iter().map(Backend::to_string).collect::<Vec<_>>(), archs.join(", "));
        match (backends.join(" and "), stamps.first()) {
            (none, Some(stamp)) if none.is_empty() => {
                format!("it has no device code; it was built for {}", stamp.backend)
            }
            (none, None) if none.is_empty() => "it has no device code".to_owned(),
            (others, _) if archs.is_empty() => format!("it has code for {others}, and none for {backend}"),
            (others, _) => format!("it has code for {others} ({archs}), and none for {backend}"),
        }
    }
}
