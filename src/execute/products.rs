//! The artifacts that a build folder offers: whose they are, and how they come and go.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::build_folder::BuildFolder;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::host::owned_tree::{Content, Output, PRODUCTS_FILE, Update, replace};

/// An artifact that has been verified and published.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Published {
    /// In the build folder.
    pub path: OsString,
    /// The action's output that it is a copy of.
    pub built: String,
    /// Tells apart the projects that share one `--out`.
    pub project: String,
    pub target: String,
    /// A hash of the target's settings and of its list of sources.
    pub basis: String,
}

impl BuildFolder {
    pub fn published(&self) -> Vec<Published> {
        serde_json::from_slice(&std::fs::read(self.path.join(PRODUCTS_FILE)).unwrap_or_default()).unwrap_or_default()
    }

    /// Those of `offers` that are not in place yet, or have been replaced.
    pub fn unpublished(&self, offers: &[Published]) -> Result<FxHashSet<PathBuf>> {
        let known: FxHashSet<_> = self.published().into_iter().collect();
        let (same, new): (Vec<_>, Vec<_>) =
            offers.iter().partition(|offer| known.contains(offer) && self.path.join(&offer.built).is_file());
        let copies = self.copies(same);
        let changes = Update::compare_within(&self.path, &copies, |_| false)?.changes;
        let changed = changes.into_iter().map(|change| change.path);
        Ok(changed.chain(new.into_iter().map(|offer| offer.path.clone().into())).collect())
    }

    /// Copies `offers` to their public names, and removes the earlier artifacts that are `withdrawn`.
    pub fn publish(
        &self,
        offers: &[Published],
        withdrawn: impl Fn(&Published) -> bool,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        let (before, offered) = (self.published(), offers.iter().map(|offer| &offer.path).collect::<FxHashSet<_>>());
        let others = before.iter().filter(|earlier| !offered.contains(&earlier.path));
        let (gone, kept): (Vec<_>, Vec<_>) = others.partition(|earlier| withdrawn(earlier));
        let gone_paths: FxHashSet<_> = gone.iter().map(|earlier| Path::new(&earlier.path)).collect();

        // An artifact is on the list before it appears and until it is gone, in case we are killed.
        let mut list: Vec<_> = kept.into_iter().chain(offers).chain(gone.iter().copied()).cloned().collect();
        if list != before {
            self.list(&list)?;
        }
        self.update_where(&self.copies(offers), |path| gone_paths.contains(path), reporter)?;
        list.truncate(list.len() - gone.len());
        if gone.is_empty() { Ok(()) } else { self.list(&list) }
    }

    fn list(&self, list: &[Published]) -> Result<()> {
        replace(&self.path, Path::new(PRODUCTS_FILE), &Content::Bytes(serde_json::to_vec(list).unwrap_or_default()))
    }

    fn copies<'a>(&self, offers: impl IntoIterator<Item = &'a Published>) -> Vec<Output> {
        let copy = |offer: &Published| Output {
            path: offer.path.clone().into(),
            content: Content::CopyOf(self.path.join(&offer.built)),
        };
        offers.into_iter().map(copy).collect()
    }
}
