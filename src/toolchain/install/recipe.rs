//! What to ask which package manager for.

use std::fmt;

use serde::Deserialize;

use super::hip_parts::HipHeaders;
use crate::host::environment::Environment;
use crate::host::process::ask;
use crate::toolchain::arch::Arch;
use crate::vocabulary::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Manager {
    /// Needs root, and has the distribution's one release.
    Apt,
    Pip,
    Conda,
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apt => "apt",
            Self::Pip => "pip",
            Self::Conda => "conda",
        })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    pub manager: Manager,
    /// `VERSION` stands for one of `versions`.
    packages: Vec<String>,
    /// The releases that it can give; unasked, the first.
    #[serde(default)]
    pub versions: Vec<Version>,
    /// The architectures that it builds for, where they are a reason to install it beside another release.
    #[serde(default)]
    archs: String,
    /// Set if the packages are only the parts of a HIP compiler.
    pub hip_headers: Option<HipHeaders>,
}

impl Recipe {
    pub(super) fn of(manager: Manager, package: &str) -> Self {
        Self {
            manager,
            packages: vec![package.to_owned()],
            versions: Vec::new(),
            archs: String::new(),
            hip_headers: None,
        }
    }

    pub fn builds_for(&self, archs: &[Arch]) -> bool {
        !archs.is_empty() && archs.iter().all(|arch| arch.is_among(&self.archs))
    }

    pub fn packages(&self, version: Option<Version>) -> Vec<String> {
        let version = version.map(|version| version.to_string()).unwrap_or_default();
        self.packages.iter().map(|package| package.replace("VERSION", &version)).collect()
    }

    /// `versions`, or the one that apt has on this machine.
    pub fn offered(&self, environment: &Environment) -> Vec<Version> {
        let of_apt = || {
            let mut command = environment.command(environment.program("apt-cache")?);
            let policy = ask(command.arg("policy").arg(self.packages.first()?)).ok()?.text;
            let candidate = policy.lines().find_map(|line| line.trim().strip_prefix("Candidate: "))?;
            candidate.rsplit(':').next()?.split(['-', '+', '~']).next()?.parse().ok()
        };
        if self.manager == Manager::Apt { Vec::from_iter(of_apt()) } else { self.versions.clone() }
    }
}
