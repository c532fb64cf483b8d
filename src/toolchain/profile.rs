//! What is known about each vendor's toolkit, from `toolchains/*.toml`.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::arch::Arch;
use super::install::Recipe;
use crate::vendor::embedded;
use crate::vocabulary::{Backend, PROFILES, Version};

/// In paths, `*` matches any part of one name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    /// What its vendor calls it.
    pub toolkit: String,
    pub compiler: String,
    pub former_names: Vec<String>,
    /// Where the compiler may be, below the root. `ARCH` is the machine's processor.
    pub program_folders: Vec<String>,
    /// Variables that name the toolkit's root, strongest first.
    pub variables: Vec<String>,
    /// Variables that name a folder in the root.
    pub subfolder_variables: Vec<String>,
    pub arch_variables: Vec<String>,
    /// Holds flags for this compiler alone.
    pub flags_variable: String,
    /// Variables that the compiler reads itself.
    pub read_variables: Vec<String>,
    /// Variables that are set for the compiler, so that it sees one toolkit. `ROOT` is that folder; "" removes one.
    pub set_variables: Vec<(String, String)>,
    pub usual_places: Vec<String>,
    /// Roots below a folder of Python packages.
    pub python_places: Vec<String>,
    pub version_arguments: Vec<String>,
    /// Captures the whole release number. Empty if only the toolkit has one, and not its compiler.
    pub version_pattern: String,
    /// Marks the toolkit's include folder.
    pub runtime_header: String,
    /// Tells the version without running anything.
    pub version_header: String,
    pub include_folders: Vec<String>,
    pub library_folders: Vec<String>,
    /// The toolkit's libraries, as `-l` names them.
    pub libraries: Vec<String>,
    /// The one that its compiler links unasked, so that only the users of an archive must name it.
    pub implied_library: Option<String>,
    /// Programs behind the compiler; replacing one is replacing the compiler.
    pub companions: Vec<String>,
    /// The memory to set aside for one compile.
    pub job_memory_mb: u64,
    /// A source with a kernel and its launch, which proves the toolkit.
    pub trial: String,
    /// Where the vendor offers it.
    pub download_page: String,
    /// In the order that `build --install` tries them.
    pub install: Vec<Recipe>,
    /// A build passes over a release that lacks its architectures, and may install another.
    pub is_chosen_by_archs: bool,
    /// Some ways to write an architecture.
    pub arch_examples: String,
    pub arch_names: BTreeMap<String, String>,
    /// The GPUs of each architecture, by the names that they are sold under, in lower case and with no `-`.
    pub products: BTreeMap<String, String>,
    /// Oldest first.
    release: Vec<Release>,
    #[serde(rename = "abilities")]
    _abilities: IgnoredAny,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Release {
    since: Version,
    /// Used only where the compiler cannot be asked.
    pub archs: Option<String>,
    pub default_archs: String,
}

impl Profile {
    pub fn of(backend: Backend) -> Option<&'static Self> {
        static ALL: [OnceLock<Profile>; PROFILES.len()] = [const { OnceLock::new() }; PROFILES.len()];
        let index = backend as usize;
        backend.abilities().has_toolkit.then(|| ALL[index].get_or_init(|| embedded(PROFILES[index])))
    }

    /// The compiler's names, the present one first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.compiler).chain(&self.former_names).map(String::as_str)
    }

    /// The release of this major version that can be installed and is nearest to it.
    pub fn nearest_installable(&self, wanted: Version) -> Option<Version> {
        let offered = self.install.iter().flat_map(|recipe| &recipe.versions);
        offered.filter(|version| version.0 == wanted.0).min_by_key(|version| version.1.abs_diff(wanted.1)).copied()
    }

    /// How to get it from its vendor.
    pub fn download(&self) -> String {
        format!("get {} from {}", self.toolkit, self.download_page)
    }

    /// Whether the oldest release that is known builds for all these.
    pub fn oldest_release_has(&self, archs: &[Arch]) -> bool {
        archs.iter().all(|arch| arch.is_among(self.release[0].archs.as_deref().unwrap_or_default()))
    }

    pub fn release(&self, version: Version) -> &Release {
        self.release.iter().rfind(|release| release.since <= version).unwrap_or(&self.release[0])
    }
}
