//! What several members hold between them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::contents::{Form, Image, Member};
use super::stamp::Stamp;
use crate::vocabulary::Backend;

/// The device code and the stamps of some members, each named once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary<'a> {
    /// The backends that there is device code for.
    pub backends: Vec<Backend>,
    /// As a build reports them: `compute_80` is listed only if there is no `sm_80`.
    pub archs: Vec<&'a str>,
    /// The architectures of all the PTX.
    pub ptx: Vec<&'a str>,
    /// Each different image, and how many modules have one like it.
    pub images: Vec<(&'a Image, usize)>,
    /// The kernels' symbols.
    pub kernels: BTreeSet<&'a str>,
    /// In the file's order.
    pub stamps: Vec<&'a Stamp>,
}

impl<'a> Summary<'a> {
    /// Sums up any members.
    pub fn of(members: &'a [Member]) -> Self {
        let (mut summary, mut images, mut stamps) = (Self::default(), BTreeMap::new(), FxHashSet::default());
        for Member { contents, .. } in members {
            summary.stamps.extend(contents.stamps.iter().filter(|stamp| stamps.insert(*stamp)));
            summary.kernels.extend(contents.modules.iter().flat_map(|module| &module.kernels).map(String::as_str));
            for image in contents.modules.iter().flat_map(|module| &module.images) {
                let arch = image.arch.as_deref();
                let order = (image.backend.to_string(), image.form, arch.map(digits), arch, image.is_compressed);
                images.entry(order).or_insert((image, 0)).1 += 1;
            }
        }
        summary.images = images.into_values().collect();
        let mut seen = FxHashSet::default();
        for (image, _) in &summary.images {
            summary.backends.push(image.backend);
            let Some(arch) = image.arch.as_deref() else { continue };
            summary.ptx.extend((image.form == Form::Ptx).then_some(arch));
            summary.archs.extend(seen.insert(arch.replace("compute_", "sm_")).then_some(arch));
        }
        summary.backends.dedup();
        summary.ptx.dedup();
        summary
    }
}

/// Puts `sm_100` after `sm_90a`, and `gfx1030` after `gfx90a`.
fn digits(arch: &str) -> usize {
    let number = arch.trim_start_matches(|c: char| !c.is_ascii_digit());
    let is_digit = if arch.starts_with("gfx") { char::is_ascii_hexdigit } else { char::is_ascii_digit };
    number.chars().take_while(is_digit).count()
}
