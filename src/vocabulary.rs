//! The small value types that the command line, the manifest and every stage share.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An enum whose variants are words.
pub(crate) trait Keyword: fmt::Display + Copy + 'static {
    const ALL: &[Self];

    fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.to_string() == word)
    }

    fn names() -> Vec<String> {
        Self::ALL.iter().map(Self::to_string).collect()
    }
}

/// Declares an enum whose variants have one spelling in manifests, flags, JSON and messages.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[doc = $help:literal])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $help])* #[serde(rename = $word)] #[cfg_attr(feature = "cli", value(name = $word))] $variant,)*
        }

        impl Keyword for $name {
            const ALL: &[Self] = &[$(Self::$variant,)*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word,)* })
            }
        }
    };
}

/// Declares the backends as [`keywords`] does, and embeds the profile of each.
macro_rules! backends {
    ($(#[$doc:meta])* $name:ident { $($(#[doc = $help:literal])* $variant:ident = $word:literal,)* }) => {
        keywords! { $(#[$doc])* $name { $($(#[doc = $help])* $variant = $word,)* } }

        /// The text of each backend's `toolchains/NAME.toml`, in the order of the variants.
        pub(crate) const PROFILES: &[&str] = &[$(include_str!(concat!("../toolchains/", $word, ".toml")),)*];
    };
}

backends! {
    /// What to build for.
    Backend {
        /// NVIDIA GPUs, with nvcc
        Cuda = "cuda",
        /// AMD GPUs, with hipcc, after translation to HIP
        Rocm = "rocm",
        /// The host, with its C++ compiler
        Cpu = "cpu",
        /// Huawei's Ascend NPUs, with bisheng, from Ascend C sources
        Ascend = "ascend",
        /// CUDA sources on the CPU, with a GPU's semantics
        Emulator = "emulator",
    }
}

keywords! {
    /// What a build produces.
    Kind {
        /// A shared library
        Shared = "shared",
        /// An archive
        Static = "static",
        /// A program
        Executable = "executable",
        /// A loadable GPU module for each source
        DeviceCode = "device-code",
        /// A Python module that extends PyTorch
        TorchExtension = "torch-extension",
    }
}

keywords! {
    /// The form of NVIDIA device code.
    DeviceFormat {
        /// Text that the driver compiles when it is loaded
        Ptx = "ptx",
        /// Machine code
        Cubin = "cubin",
    }
}

keywords! {
    /// How many lanes a warp has on an AMD GPU.
    WarpModel {
        /// 32, as in CUDA: a wavefront of 64 lanes is two warps
        Lanes32 = "32",
        /// A warp is a whole wavefront, of 32 or 64 lanes
        Native = "native",
    }
}

/// The language of a translation unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Language {
    C,
    Cpp,
    Cuda,
    Hip,
    AscendC,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        let suffix = path.extension()?.to_str()?;
        match suffix.to_ascii_lowercase().as_str() {
            "c" if suffix == "c" => Some(Self::C),
            "c" | "cc" | "cpp" | "cxx" | "c++" => Some(Self::Cpp),
            "cu" => Some(Self::Cuda),
            "hip" => Some(Self::Hip),
            "asc" => Some(Self::AscendC),
            _ => None,
        }
    }

    /// The usual suffix of its sources.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "cpp",
            Self::Cuda => "cu",
            Self::Hip => "hip",
            Self::AscendC => "asc",
        }
    }

    pub fn is_device(self) -> bool {
        !matches!(self, Self::C | Self::Cpp)
    }
}

/// A macro definition, as `-D` takes it: `NAME` or `NAME=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Define(String);

impl Define {
    pub(crate) fn name(&self) -> &str {
        self.0.split(['=', '(']).next().unwrap_or_default()
    }

    pub(crate) fn value(&self) -> &str {
        self.0.split_once('=').map_or("1", |(_, value)| value)
    }

    /// The equivalent `#define` line.
    pub(crate) fn directive(&self) -> String {
        let head = self.0.split('=').next().unwrap_or_default();
        format!("#define {head} {} /**/\n", self.value())
    }
}

impl TryFrom<String> for Define {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = text.split(['=', '(']).next().unwrap_or_default();
        let is_identifier =
            name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_identifier {
            Err(format!("`{text}` is not a define: write NAME or NAME=VALUE"))
        } else if text.contains(['\n', '\r', '\0']) {
            Err(format!("the value of `{name}` must be one line"))
        } else {
            Ok(Self(text))
        }
    }
}

impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A toolkit's release, such as 6.4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Version(pub u32, pub u32);

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split('.').map(str::parse);
        match (parts.next(), parts.next()) {
            (Some(Ok(major)), Some(Ok(minor))) => Ok(Self(major, minor)),
            _ => Err(format!("`{text}` is not MAJOR.MINOR")),
        }
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// The names in a list of architectures.
pub(crate) fn arch_names(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || ",;".contains(c)).filter(|word| !word.is_empty())
}
