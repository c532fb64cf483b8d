//! The Python that an extension is built for.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;

/// `find_spec` tells where a package is without running any of it. The working directory is no place to look.
const QUESTION: &str = "\
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import importlib.util, json, sysconfig
torch = importlib.util.find_spec('torch')
print(json.dumps({
    'program': sys.executable,
    'version': '%d.%d' % sys.version_info[:2],
    'include': sysconfig.get_path('include', scheme='posix_prefix'),
    'suffix': sysconfig.get_config_var('EXT_SUFFIX'),
    'torch': next(iter(torch and torch.submodule_search_locations or []), None),
}))";

#[derive(Clone, Debug, Deserialize)]
pub struct Python {
    pub program: PathBuf,
    /// `3.11`.
    pub version: String,
    /// The folder of `Python.h`.
    pub include: PathBuf,
    /// `.cpython-311-x86_64-linux-gnu.so`.
    pub suffix: String,
    /// The package that `import torch` would load.
    pub torch: Option<PathBuf>,
}

impl Python {
    pub fn on_path(environment: &Environment) -> Option<PathBuf> {
        let first_of = |folder: PathBuf| {
            ["python3", "python"].iter().find_map(|name| environment.program(folder.join(name).to_str()?))
        };
        std::env::split_paths(environment.get("PATH")?).find_map(first_of)
    }

    /// The Python whose `site-packages` holds this package.
    pub fn owner_of(package: &Path, environment: &Environment) -> Option<PathBuf> {
        let name =
            package.ancestors().nth(2)?.file_name().filter(|name| name.as_encoded_bytes().starts_with(b"python"))?;
        environment.program(package.ancestors().nth(4)?.join("bin").join(name).to_str()?)
    }

    pub fn examine(program: &Path, environment: &Environment) -> Result<Self> {
        let reply = environment.command(program).args(["-B", "-c", QUESTION]).output().cannot("run", program)?;
        // A `sitecustomize` may print before we do.
        let answer = reply.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice(answer).map_err(|_| {
            Diagnostic::error("broken-python", format!("{} does not answer as Python 3 does", program.display()))
                .detail(String::from_utf8_lossy(&reply.stderr))
                .hint("name a working one with --python")
                .failure()
        })
    }
}
