//! Which operators each backend implements, read from the sources without compiling them.

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Error, ErrorKind, Result, quoted_list};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::manifest::{Given, Project, SourceOptions};
use crate::operators::coverage;
use crate::vocabulary::Backend;

pub use crate::operators::coverage::{Implementation, Operator};

/// The backends that have operators of their own, in the order that they are shown.
pub const BACKENDS: [Backend; 4] = [Backend::Cpu, Backend::Cuda, Backend::Rocm, Backend::Ascend];

/// Where to look for operators.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpsOptions {
    /// A folder with or without a manifest, or one source.
    pub path: PathBuf,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
}

impl OpsOptions {
    /// Reads all of `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), exclude: Vec::new() }
    }
}

/// The operators of a tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpsReport {
    /// Sorted by name.
    pub operators: Vec<Operator>,
}

impl OpsReport {
    /// Fails, naming each operator that one of `backends` lacks. It fails too if there are no operators to judge.
    pub fn require(&self, backends: &[Backend]) -> Result<()> {
        if let Some(backend) = backends.first().filter(|_| self.operators.is_empty()) {
            let message = format!("there are no operators, so {backend} cannot be said to have them all");
            return Err(Diagnostic::error("no-operators", message).failure());
        }
        let missing = backends.iter().flat_map(|&backend| {
            self.operators.iter().filter(move |operator| !operator.is_on(backend)).map(move |operator| {
                let others = Some(quoted_list(operator.backends())).filter(|list| !list.is_empty());
                Diagnostic::error("missing-operator", format!("`{}` is not implemented for {backend}", operator.name))
                    .at(&operator.file, operator.line)
                    .hint(format!("the backends that have it: {}", others.as_deref().unwrap_or("none")))
            })
        });
        Error::if_any(ErrorKind::Failed, missing.collect())
    }
}

/// Lists the operators that a manifest declares, and those that sources register with mmcv's or torch's macros.
pub fn ops(options: &OpsOptions, environment: &Environment, reporter: &mut dyn Reporter) -> Result<OpsReport> {
    let project = Project::open(&options.path, environment)?;
    let sources = SourceOptions { exclude: options.exclude.clone(), ..SourceOptions::default() };
    let operators = coverage::survey(&project, &Given::new(&sources, &project, environment)?, reporter)?;
    if operators.is_empty() {
        let hint =
            "it looks for a manifest's `operators`, REGISTER_DEVICE_IMPL, REGISTER_NPU_IMPL and TORCH_LIBRARY_IMPL";
        let message = format!("found no operators in {}", options.path.display());
        reporter.diagnostics([Diagnostic::warning("no-operators", message).hint(hint)]);
    }
    Ok(OpsReport { operators })
}
