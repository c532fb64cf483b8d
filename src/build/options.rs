//! What a caller gives a build, and gets back.

use std::fmt;
use std::path::PathBuf;

use crate::diagnostic::{Error, Result};
use crate::execute::options::Execution;
use crate::host::environment::Environment;
use crate::host::process::Interrupt;
use crate::manifest::{Project, SourceOptions};
use crate::out_folder::OutFolder;
use crate::vocabulary::{Backend, DeviceFormat, Kind};

/// What to build. Options that are set win over the manifest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildOptions {
    /// A folder with or without a manifest, or one source.
    pub path: PathBuf,
    /// Further files: objects and libraries to link and, if `path` is a source, more sources.
    pub more_paths: Vec<PathBuf>,
    /// Compiler and linker options, as nvcc takes them. Each backend's compiler gets them in its own words.
    pub flags: Vec<String>,
    /// What to build for.
    pub backend: Backend,
    /// GPU architectures, in any of the usual spellings.
    pub archs: Vec<String>,
    /// Where the build goes.
    pub out: OutFolder,
    /// The build's folder in `out`, before its `-release` or `-debug`. `None` takes the backend's name.
    pub(crate) variant: Option<String>,
    /// What to produce.
    pub kind: Option<Kind>,
    /// What to produce where neither `kind` nor the manifest says.
    pub(crate) default_kind: Option<Kind>,
    /// The manifest's targets to build; empty for all.
    pub targets: Vec<String>,
    /// Include folders, defines and exclusions.
    pub sources: SourceOptions,
    /// Relocatable device code. `None` turns it on if the sources need it.
    pub rdc: Option<bool>,
    /// Lets a library keep symbols that are resolved when it is loaded.
    pub allow_undefined: bool,
    /// The form of NVIDIA `device-code`.
    pub device_format: Option<DeviceFormat>,
    /// Commands to run at once. `None` fits the machine.
    pub jobs: Option<usize>,
    /// Goes on past failures.
    pub keep_going: bool,
    /// Debug information, and no optimisation.
    pub debug: bool,
    /// Reports each command as an [`Event::Command`](crate::Event::Command), and neither compiles nor writes.
    pub dry_run: bool,
    /// Stops at the objects.
    pub no_link: bool,
    /// Installs missing tools.
    pub install: bool,
    /// The operators to build; empty for all.
    pub operators: Vec<String>,
    /// A manifest to read instead of the one in `path`.
    pub manifest: Option<PathBuf>,
    /// torch's package folder. `None` takes that of `python`.
    pub torch: Option<PathBuf>,
    /// The Python to build extensions for. `None` takes the one that `torch` belongs to, or the one on `PATH`.
    pub python: Option<PathBuf>,
    /// Compiles each source of a torch extension on its own: no precompiled headers, and no batches.
    pub no_shortcuts: bool,
    /// Where the commands run, and what is recorded of them.
    pub execution: Execution,
    /// Stops the build when it is set.
    pub interrupt: Interrupt,
}

impl BuildOptions {
    /// A release build of `path` with every default.
    pub fn new(path: impl Into<PathBuf>, backend: Backend) -> Self {
        Self {
            path: path.into(),
            more_paths: Vec::new(),
            flags: Vec::new(),
            backend,
            archs: Vec::new(),
            out: OutFolder::default(),
            variant: None,
            kind: None,
            default_kind: None,
            targets: Vec::new(),
            sources: SourceOptions::default(),
            rdc: None,
            allow_undefined: false,
            device_format: None,
            jobs: None,
            keep_going: false,
            debug: false,
            dry_run: false,
            no_link: false,
            install: false,
            operators: Vec::new(),
            manifest: None,
            torch: None,
            python: None,
            no_shortcuts: false,
            execution: Execution::default(),
            interrupt: Interrupt::default(),
        }
    }

    pub(crate) fn project(&self, environment: &Environment) -> Result<Project> {
        match &self.manifest {
            Some(manifest) => Project::open_with(&self.path, manifest, environment),
            None => Project::open(&self.path, environment),
        }
    }

    pub(crate) fn folder(&self, project: &Project, environment: &Environment) -> Result<PathBuf> {
        let profile = if self.debug { "debug" } else { "release" };
        let variant = self.variant.clone().unwrap_or_else(|| self.backend.to_string());
        Ok(self.out.resolve(project, environment)?.join(format!("{variant}-{profile}")))
    }
}

/// What a build did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildReport {
    /// The architectures of all targets.
    pub archs: Vec<String>,
    /// The compile steps that ran.
    pub compiled: usize,
    /// The absolute paths of the results that are verified and up to date.
    pub artifacts: Vec<PathBuf>,
    /// What a C++ link needs after the static libraries among `artifacts`. Paths may be relative to their folder.
    pub link_flags: Vec<String>,
}

/// Why a build failed, and how far it got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildFailure {
    /// The causes.
    pub error: Error,
    /// What it did nevertheless.
    pub report: BuildReport,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for BuildFailure {}
