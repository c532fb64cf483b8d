//! What to ask which package manager for.

use std::fmt;

use serde::Deserialize;

use super::hip_parts::HipHeaders;
use crate::diagnostic::Diagnostic;
use crate::host::environment::Environment;
use crate::host::process::{ask, shell_line};
use crate::toolchain::archs::Arch;
use crate::toolchain::profile::Profile;
use crate::vocabulary::{Backend, Version};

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
    fn of(manager: Manager, package: &str) -> Self {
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

#[derive(Debug)]
pub struct Tool {
    pub(super) name: String,
    /// In the order of preference.
    pub recipes: Vec<Recipe>,
    /// Set if it is that backend's toolkit.
    backend: Option<Backend>,
    /// Where to get one that no package manager can give.
    download: Option<String>,
    /// How to use one that is installed elsewhere.
    alternative: String,
}

impl Tool {
    fn new(name: &str, packages: &[(Manager, &str)], alternative: &str) -> Self {
        let recipes = packages.iter().map(|&(manager, package)| Recipe::of(manager, package)).collect();
        Self { name: name.to_owned(), recipes, backend: None, download: None, alternative: alternative.to_owned() }
    }

    pub fn toolkit(backend: Backend, profile: &Profile) -> Self {
        Self {
            name: profile.compiler.clone(),
            recipes: profile.install.clone(),
            backend: Some(backend),
            download: Some(profile.download()),
            alternative: format!("set {} to its folder", profile.variables[0]),
        }
    }

    pub fn ninja() -> Self {
        let packages = [(Manager::Apt, "ninja-build"), (Manager::Pip, "ninja"), (Manager::Conda, "ninja")];
        Self::new("ninja", &packages, "put it on PATH")
    }

    /// Debian's is too old to key nvcc's objects by all of their headers.
    pub fn sccache() -> Self {
        let packages = [(Manager::Pip, "sccache"), (Manager::Conda, "sccache")];
        Self::new("sccache", &packages, "put it on PATH, or set SCCACHE_PATH")
    }

    pub fn host_compiler() -> Self {
        Self::new("g++", &[(Manager::Apt, "g++")], "set CXX")
    }

    /// Puts the recipes that need no root first.
    pub fn sparing_root(mut self) -> Self {
        self.recipes.sort_by_key(|recipe| recipe.manager == Manager::Apt);
        self
    }

    pub fn missing(&self) -> Diagnostic {
        let usual = self.recipes.first().map(|recipe| (recipe, recipe.versions.first().copied()));
        let automatic = match (usual, self.backend) {
            (None, _) => String::new(),
            (Some(_), None) => "build with --install, or ".to_owned(),
            (Some(_), Some(backend)) => format!("run `kernelwright install {backend}`, or build with --install, or "),
        };
        Diagnostic::error("missing-tool", format!("cannot find {}", self.name))
            .hint(format!("{automatic}{}", self.by_hand(usual.as_slice())))
    }

    /// What a user would do instead of us.
    pub(super) fn by_hand(&self, choices: &[(&Recipe, Option<Version>)]) -> String {
        let command = choices.iter().find(|(recipe, _)| recipe.hip_headers.is_none()).map(|&(recipe, version)| {
            let start = match recipe.manager {
                Manager::Apt => "sudo apt-get install",
                Manager::Pip => "pip install",
                Manager::Conda => "conda install -c conda-forge",
            };
            format!("run `{start} {}`", shell_line(recipe.packages(version)))
        });
        let ways: Vec<_> = command.into_iter().chain(self.download.clone()).collect();
        format!("{}; if it is installed already, {}", ways.join(", or "), self.alternative)
    }
}
