//! A device compiler that has been found: its version and its folders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::arch::Arch;
use super::matching;
use super::profile::Profile;
use crate::diagnostic::Diagnostic;
use crate::host::environment::Environment;
use crate::host::files::identity;
use crate::vocabulary::{Backend, Version};

#[derive(Debug)]
pub struct DeviceCompiler {
    pub backend: Backend,
    pub profile: &'static Profile,
    pub program: PathBuf,
    /// How it was chosen, to follow "from".
    pub origin: String,
    pub version: Version,
    /// `10.1.105` or `8.3.RC2`. `None` if a dry run did not ask, or if a CANN does not tell and `version` is a guess.
    pub release: Option<String>,
    /// The major version of the clang behind a hipcc, if it was asked.
    pub clang: Option<u32>,
    /// The toolkit's folder; a wrapper script around nvcc or hipcc has none.
    pub own_root: Option<PathBuf>,
    pub include: Option<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    /// The user's flags for it, from the environment.
    pub flags: Vec<String>,
    /// Changes when the compiler does, even behind the same path.
    pub identity: String,
}

impl DeviceCompiler {
    /// Takes the headers and libraries of the toolkit at `root`, if there is one.
    pub(super) fn adopt(&mut self, root: &Path) -> bool {
        let below =
            |patterns: &[String]| patterns.iter().flat_map(|pattern| matching(root, pattern)).collect::<Vec<_>>();
        let holds_runtime = |folder: &PathBuf| folder.join(&self.profile.runtime_header).is_file();
        let Some(include) = below(&self.profile.include_folders).into_iter().find(holds_runtime) else { return false };
        let version_header = Some(include.join(&self.profile.version_header)).filter(|header| *header != include);
        for file in below(&self.profile.companions).into_iter().chain(version_header) {
            self.identity += &identity(&file);
        }
        self.library_folders = below(&self.profile.library_folders);
        self.include = Some(include);
        true
    }

    /// The variables to set, or to remove, so that the compiler sees one toolkit: its own.
    pub fn variables(&self) -> Vec<(&'static str, Option<OsString>)> {
        let value = |text: &str| match text {
            "" => None,
            "ROOT" => self.own_root.clone().map(Into::into),
            _ => Some(text.into()),
        };
        self.profile.set_variables.iter().map(|(name, text)| (name.as_str(), value(text))).collect()
    }

    pub fn command(&self, environment: &Environment) -> Command {
        let mut command = environment.command(&self.program);
        for (name, value) in self.variables() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// The release of its headers, which in a toolkit that is put together from parts may be older than it.
    pub fn headers_version(&self) -> Version {
        self.version_in_header().map_or(self.version, |headers| headers.min(self.version))
    }

    pub(super) fn version_in_header(&self) -> Option<Version> {
        let text = std::fs::read_to_string(self.include.as_ref()?.join(&self.profile.version_header)).ok()?;
        let value = |name: &str| {
            let definitions =
                text.lines().filter_map(|line| line.strip_prefix("#define")?.trim_start().strip_prefix(name));
            definitions.into_iter().find_map(|rest| rest.trim().parse::<u32>().ok())
        };
        let cuda = value("CUDART_VERSION ").map(|number| Version(number / 1000, number % 1000 / 10));
        cuda.or_else(|| Some(Version(value("HIP_VERSION_MAJOR ")?, value("HIP_VERSION_MINOR ")?)))
    }

    pub(super) fn lacks(&self, arch: &str) -> Diagnostic {
        Diagnostic::error("unsupported-arch", format!("{} cannot build for {arch}", self.describe()))
    }

    /// The architectures that the profile lists for its release.
    pub(super) fn recorded_archs(&self) -> impl Iterator<Item = &'static str> {
        self.profile.release(self.version).archs.iter().flat_map(|list| list.split_whitespace())
    }

    /// How to get a release that has these architectures.
    pub(super) fn elsewhere(&self, archs: &[Arch]) -> String {
        let (backend, profile, variable) = (self.backend, self.profile, &self.profile.variables[0]);
        let fitting = profile.install.iter().find(|recipe| recipe.builds_for(archs));
        let install = match fitting.and_then(|recipe| recipe.versions.first()) {
            Some(version) => format!(
                "with {variable} unset, `kernelwright install {backend}@{version}` or --install fetches one, without root"
            ),
            None => format!(
                "`kernelwright install {backend}@VERSION` sets up some releases; for the others, {}",
                profile.download()
            ),
        };
        format!("choose another --arch, or point {variable} at a release that has it; {install}")
    }

    /// `nvcc 13.0`, or `bisheng of CANN 8.3.RC2`.
    pub fn name(&self) -> String {
        let program = self.program.file_name().unwrap_or_default().display();
        let toolkit = &self.profile.toolkit;
        match &self.release {
            _ if !self.profile.version_pattern.is_empty() => format!("{program} {}", self.version),
            Some(release) => format!("{program} of {toolkit} {release}"),
            None => format!("{program} of an unknown {toolkit}"),
        }
    }

    pub fn describe(&self) -> String {
        format!("{} at {} (from {})", self.name(), self.program.display(), self.origin)
    }
}
