//! What each backend can do, from `[abilities]` in its `toolchains/NAME.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::options::Compiler;
use crate::vendor::embedded;
use crate::vocabulary::{Backend, Keyword, Kind, Language, PROFILES};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Abilities {
    /// It needs a vendor's toolkit, which the rest of the file describes.
    pub has_toolkit: bool,
    /// The compiler whose options and habits its device compiler has.
    pub compiler: Compiler,
    /// The languages of its kernels, with its own last.
    pub languages: Vec<Language>,
    /// It also takes the sources, folders, macros and layouts in this backend's tables.
    pub inherits: Option<Backend>,
    /// What it turns those sources into.
    pub translation: Option<Translation>,
    /// It runs this backend's operators, and has none of its own.
    pub stands_in_for: Option<Backend>,
    pub device: Device,
    pub lacks_kinds: Vec<Kind>,
    /// The keys of its table in a manifest, beyond those that every table has.
    pub keys: Vec<String>,
    /// `binary/` can list the architectures and kernels in what it builds.
    pub has_readable_code: bool,
    /// It has never run with its real compiler. So a dry run needs no toolkit, and only host code is verified.
    pub is_untested: bool,
    pub torch: WithTorch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Translation {
    Hip,
    Emulated,
}

/// Where a backend's kernels run: `kw_device`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    #[default]
    Cpu,
    Gpu,
    Npu,
}

impl Device {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Npu => "NPU",
        }
    }
}

/// What `torch.utils.cpp_extension` adds for a backend.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct WithTorch {
    /// The devices and dispatch keys whose operators it runs.
    pub dispatch_keys: Vec<String>,
    /// Those that only a torch which is built for this backend has.
    pub libraries: Vec<String>,
    pub defines: Vec<String>,
    /// The macros that only the device compiler is given.
    pub device_defines: Vec<String>,
    /// What one compile of torch's headers can take, if that is more than usual.
    pub job_memory_mb: Option<u64>,
    /// torch's own builder refuses a toolkit of another major release than its own.
    pub needs_same_release: bool,
}

impl Backend {
    pub(crate) fn abilities(self) -> &'static Abilities {
        #[derive(Deserialize)]
        struct File {
            abilities: Abilities,
        }
        static FILES: LazyLock<Vec<File>> = LazyLock::new(|| PROFILES.iter().map(|text| embedded(text)).collect());
        &FILES[self as usize].abilities
    }

    /// Those with a toolkit come first.
    pub(crate) fn all() -> Vec<Self> {
        let mut all = Self::ALL.to_vec();
        all.sort_by_key(|backend| !backend.abilities().has_toolkit);
        all
    }

    /// Those that stand in for no other, with the CPU first.
    pub(crate) fn with_operators() -> Vec<Self> {
        let mut own: Vec<_> = Self::ALL.iter().copied().filter(|&backend| backend.runs_code_of() == backend).collect();
        own.sort_by_key(|backend| backend.abilities().device != Device::Cpu);
        own
    }

    /// Each language of kernels, after the backend in whose table a manifest lists its sources.
    pub(crate) fn homes() -> Vec<(Self, Language)> {
        let homes = Self::with_operators().into_iter().map(|backend| (backend, backend.own_language()));
        homes.filter(|(_, language)| language.is_device()).collect()
    }

    pub(crate) fn runs_code_of(self) -> Self {
        self.abilities().stands_in_for.unwrap_or(self)
    }

    pub(crate) fn compiler(self) -> Compiler {
        self.abilities().compiler
    }

    pub(crate) fn own_language(self) -> Language {
        self.abilities().languages.last().copied().unwrap_or(Language::Cpp)
    }

    pub(crate) fn can_compile(self, language: Language) -> bool {
        !language.is_device() || self.abilities().languages.contains(&language)
    }

    pub(crate) fn has_archs(self) -> bool {
        self.abilities().keys.iter().any(|key| key == "archs")
    }

    pub(crate) fn translates_to_hip(self) -> bool {
        self.abilities().translation == Some(Translation::Hip)
    }

    pub(crate) fn is_emulated(self) -> bool {
        self.abilities().translation == Some(Translation::Emulated)
    }
}
