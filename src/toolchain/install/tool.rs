//! A tool that may be missing, and the ways to get it.

use super::recipe::{Manager, Recipe};
use crate::diagnostic::Diagnostic;
use crate::host::process::shell_line;
use crate::toolchain::profile::Profile;
use crate::vocabulary::{Backend, Version};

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
