//! What one build of a target leaves for the next one's choice of shortcuts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::groups::Prelude;
use crate::diagnostic::Result;
use crate::host::files::short_hash;
use crate::host::owned_tree::{Content, replace};

/// Units are known by their paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// Each batch's members, with a hash of what each included.
    pub(super) batches: Vec<BTreeMap<String, String>>,
    /// The units that have an object of their own, and keep it.
    pub(super) alone: BTreeSet<String>,
    /// The preludes that failed where their units did not.
    refused: BTreeSet<String>,
}

impl Memory {
    /// In the build folder.
    pub fn path(target: &str) -> PathBuf {
        ["obj", target, "shortcuts.json"].iter().collect()
    }

    /// It only saves time, so a damaged one is as good as none.
    pub fn load(build_folder: &Path, target: &str) -> Self {
        let bytes = std::fs::read(build_folder.join(Self::path(target))).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save(&self, build_folder: &Path, target: &str) -> Result<()> {
        if *self == Self::load(build_folder, target) || !build_folder.join("obj").join(target).is_dir() {
            return Ok(());
        }
        replace(build_folder, &Self::path(target), &Content::Bytes(serde_json::to_vec(self).unwrap_or_default()))
    }

    /// What holds whatever the next grouping is.
    pub(super) fn without_grouping(&self) -> Self {
        Self { refused: self.refused.clone(), ..Self::default() }
    }

    pub(super) fn refuses(&self, prelude: &Prelude) -> bool {
        self.refused.contains(&key(prelude))
    }

    pub fn refuse(&mut self, prelude: &Prelude) {
        self.refused.insert(key(prelude));
    }

    pub fn accept_again(&mut self, prelude: &Prelude) {
        self.refused.remove(&key(prelude));
    }

    pub fn keep_alone(&mut self, unit: &Path) {
        self.alone.insert(unit.to_string_lossy().into_owned());
    }

    /// Lets a unit join a new batch.
    pub fn release(&mut self, unit: &Path) {
        self.alone.remove(&*unit.to_string_lossy());
    }
}

fn key(prelude: &Prelude) -> String {
    short_hash(format!("{}{}{}", prelude.is_for_device, prelude.text, prelude.fingerprint).as_bytes())
}
