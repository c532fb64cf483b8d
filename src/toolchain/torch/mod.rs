//! The PyTorch in use, read from its files. Importing it takes seconds, and may need a GPU's libraries.

mod conventions;

use std::path::{Path, PathBuf};

use super::python::Python;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::vendor::torch::Hipify;
use crate::vocabulary::Version;

#[derive(Clone, Debug)]
pub struct Torch {
    /// The package, with links resolved.
    pub folder: PathBuf,
    /// `2.7.1+cu126`.
    pub release: String,
    pub version: Version,
    /// The CUDA that it was built with.
    pub cuda: Option<Version>,
    /// The HIP that it was built with.
    pub hip: Option<Version>,
    pub hipify: Hipify,
    /// `None` only if no Python is around.
    pub python: Option<Python>,
}

impl Torch {
    /// The torch in `folder`, or else that of `python`, or else that of the Python on `PATH`; `None` if that has none.
    pub fn find(folder: Option<&Path>, python: Option<&Path>, environment: &Environment) -> Result<Option<Self>> {
        let folder = folder.map(|folder| environment.absolute(folder));
        let named =
            python.map(|python| environment.program(&python.to_string_lossy()).unwrap_or_else(|| python.into()));
        let program =
            named.or_else(|| Python::owner_of(folder.as_ref()?, environment)).or_else(|| Python::on_path(environment));
        let python = program.map(|program| Python::examine(&program, environment)).transpose()?;
        let folder = folder.or_else(|| python.as_ref()?.torch.clone());
        folder.map(|folder| Self::read(&folder, python)).transpose()
    }

    pub fn read(folder: &Path, python: Option<Python>) -> Result<Self> {
        let text =
            |file: &str| std::fs::read(folder.join(file)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let facts = text("version.py").unwrap_or_default();
        let Some((release, version)) =
            assigned(&facts, "__version__").and_then(|text| Some((text, leading_version(text)?)))
        else {
            let inside = folder.join("torch");
            let hint = match inside.join("version.py").is_file() {
                true => format!("did you mean {}?", inside.display()),
                false => "name torch's package folder: the one that `torch.__path__` shows".to_owned(),
            };
            let message = format!("{} has no version.py that tells torch's version", folder.display());
            return Err(Diagnostic::error("bad-torch", message).hint(hint).misuse());
        };
        let hipify = text("utils/hipify/version.py").unwrap_or_default();
        let hipify = assigned(&hipify, "__version__").and_then(leading_version);
        Ok(Self {
            folder: folder.canonicalize().unwrap_or_else(|_| folder.to_owned()),
            release: release.to_owned(),
            version,
            cuda: assigned(&facts, "cuda").and_then(leading_version),
            hip: assigned(&facts, "hip").and_then(leading_version),
            hipify: if hipify.map_or(version < Version(2, 11), |hipify| hipify.0 < 2) {
                Hipify::V1
            } else {
                Hipify::V2
            },
            python,
        })
    }

    pub fn describe(&self) -> String {
        let vendor = match (self.hip, self.cuda) {
            (Some(hip), _) => format!("ROCm {hip}"),
            (None, Some(cuda)) => format!("CUDA {cuda}"),
            (None, None) => "the CPU".to_owned(),
        };
        format!("torch {} for {vendor} at {}", self.release, self.folder.display())
    }
}

/// The string in `NAME = '…'` or `NAME: TYPE = '…'`.
fn assigned<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let (_, value) = source
        .lines()
        .filter_map(|line| line.split_once('='))
        .rfind(|(target, _)| target.split(':').next().map(str::trim) == Some(name))?;
    value.trim().strip_prefix(['\'', '"'])?.split(['\'', '"']).next()
}

/// 2.8 in `2.8a0+git`.
fn leading_version(text: &str) -> Option<Version> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()
}
