//! The options that compilers take, from `toolchains/options.toml`.

use std::cmp::Reverse;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::vendor::embedded;

/// A compiler's way of spelling options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    Nvcc,
    Hipcc,
    /// gcc, clang, and any compiler that takes their options.
    #[default]
    Gcc,
    /// The host compiler, where it compiles CUDA sources and so may be given nvcc's options.
    Emulator,
}

/// What an option means, where some part of kernelwright must know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Define,
    Undefine,
    Include,
    QuoteInclude,
    SystemInclude,
    /// A header that is read before each source.
    PreInclude,
    Standard,
    FastMath,
    /// Any other choice that changes what a kernel computes. Of two values for one option, the later wins.
    Results,
    NvidiaArch,
    NvidiaCode,
    NvidiaArchAndCode,
    AmdArch,
    AscendCore,
    AscendSync,
    Relocatable,
    Optimize,
    Debug,
    /// Records the source lines of device code, with absolute paths.
    DeviceLines,
    Sanitizer,
    Profile,
    /// Holds options for the host compiler.
    HostOptions,
    HostChoice,
    /// Turns off nvcc's test of the host compiler's release.
    AnyHost,
    Processor,
    WordSize,
    CppLibrary,
    Library,
    LibraryFolder,
    LinkerOptions,
    LinkerChoice,
    /// How CUDA's runtime is linked.
    Runtime,
    Threads,
    Seed,
    OptionsFile,
    OpenMp,
    /// Puts the compiler's own intermediate code in objects.
    LinkTimeCode,
    /// Turns a warning on, or into an error.
    Warning,
    Verbose,
    DryRun,
    /// Has nvcc pass the options that it lacks on to the host compiler.
    Forward,
    NoDeviceLink,
    Language,
    Output,
    OutputFolder,
    Shared,
    Archive,
    /// A depfile is written beside the compile.
    Dependencies,
    /// Likewise, without the system's headers.
    OwnDependencies,
    PhonyHeaders,
    Depfile,
    DepfileTarget,
    #[default]
    Other,
    /// A word that the table does not have.
    Unknown,
}

impl Role {
    /// The roles whose value is a folder of headers.
    pub const SEARCH: [Self; 3] = [Self::Include, Self::QuoteInclude, Self::SystemInclude];
}

/// Where an option has nvcc stop, short of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Version,
    Help,
    ListCodes,
    ListArchs,
    Preprocess,
    Dependencies,
    /// Without the system's headers.
    OwnDependencies,
    Ptx,
    /// Device code that a program loads.
    Module,
    Compile,
    DeviceLink,
}

/// Which compilers have an option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Owner {
    #[default]
    Nvcc,
    Hipcc,
    /// Every compiler but nvcc, which can pass it on to its host compiler.
    Gcc,
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Takes {
    #[default]
    Nothing,
    /// `NAME=VALUE` or `NAME VALUE`.
    Value,
    /// Likewise, and nvcc splits the value at commas.
    List,
    /// The rest of any word that starts with the name.
    Rest,
}

/// The commands that an option goes to when it is on kernelwright's own command line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    #[default]
    Device,
    Compiles,
    Link,
    All,
    None,
}

/// One or more options that are treated alike. Lists are separated by spaces, and `{}` stands for the value.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Entry {
    pub role: Role,
    pub step: Option<Step>,
    pub names: String,
    pub of: Owner,
    pub takes: Takes,
    /// The values that this entry is for, if not all. `NUMBER` stands for any number.
    pub values: String,
    /// The value may also follow a name with one dash directly, as in `-O2`.
    pub joins: bool,
    pub reach: Reach,
    /// In a manifest's `cuda` table, it also holds for the backends that take that table's sources.
    pub inherited: bool,
    /// Some clang cannot give it to the host pass alone, and it changes no kernel's results.
    pub every_pass: bool,
    /// kernelwright's own flags with the same meaning.
    pub instead: Option<String>,
    /// How nvcc spells it.
    pub nvcc: Option<String>,
    /// How gcc and clang spell it. An empty spelling says that they do the same unasked.
    pub gcc: Option<String>,
    /// How hipcc spells it, where that is not as `gcc` says.
    pub hipcc: Option<String>,
    /// Why a compiler with no spelling for it cannot do without.
    pub refused: Option<String>,
}

impl Entry {
    pub fn allows(&self, value: &str) -> bool {
        let fits = |allowed| allowed == value || (allowed == "NUMBER" && value.parse::<u32>().is_ok());
        self.values.is_empty() || self.values.split_whitespace().any(fits)
    }

    pub fn belongs_to(&self, compiler: Compiler) -> bool {
        match self.of {
            Owner::Nvcc => compiler == Compiler::Nvcc,
            Owner::Hipcc => compiler == Compiler::Hipcc,
            Owner::Gcc => compiler != Compiler::Nvcc,
            Owner::All => true,
        }
    }

    pub fn spelling(&self, compiler: Compiler) -> Option<&str> {
        match compiler {
            Compiler::Nvcc => self.nvcc.as_deref(),
            Compiler::Hipcc => self.hipcc.as_deref().or(self.gcc.as_deref()),
            Compiler::Gcc | Compiler::Emulator => self.gcc.as_deref(),
        }
    }
}

#[derive(Deserialize)]
struct File {
    option: Vec<Entry>,
}

static FILE: LazyLock<File> = LazyLock::new(|| embedded(include_str!("../../toolchains/options.toml")));

pub(super) static UNKNOWN: LazyLock<Entry> =
    LazyLock::new(|| Entry { role: Role::Unknown, of: Owner::All, ..Entry::default() });

#[derive(Default)]
pub(super) struct Index {
    pub by_name: FxHashMap<&'static str, Vec<&'static Entry>>,
    /// The names that a value may follow directly, longest first.
    pub prefixes: Vec<(&'static str, &'static Entry)>,
}

pub(super) static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for entry in &FILE.option {
        for name in entry.names.split_whitespace() {
            if entry.takes != Takes::Rest {
                index.by_name.entry(name).or_default().push(entry);
            }
            if entry.takes == Takes::Rest || (entry.joins && !name.starts_with("--")) {
                index.prefixes.push((name, entry));
            }
        }
    }
    index.prefixes.sort_by_key(|(name, _)| Reverse(name.len()));
    index
});

/// The names of the C++ standards.
pub fn standards() -> Vec<&'static str> {
    let entries = FILE.option.iter().filter(|entry| entry.role == Role::Standard);
    entries.flat_map(|entry| entry.values.split_whitespace()).collect()
}

/// `standard`, or C++17 in its dialect if it is older.
pub fn at_least_17(standard: &str) -> String {
    let dialect = ["98", "03", "0x", "11", "1y", "14"].iter().find_map(|year| standard.strip_suffix(year));
    dialect.map_or_else(|| standard.to_owned(), |dialect| format!("{dialect}17"))
}

/// The folder in a word such as `-I/usr/include`. Any other word stays whole.
pub fn without_search_option(word: &str) -> &str {
    if !word.starts_with('-') {
        return word;
    }
    let mut searching = INDEX.prefixes.iter().filter(|(_, entry)| Role::SEARCH.contains(&entry.role));
    searching.find_map(|(name, _)| word.strip_prefix(name)).unwrap_or(word)
}
