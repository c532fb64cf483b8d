//! Fetches missing tools through the machine's package managers.

mod hip_parts;
mod method;
mod recipe;
mod store;
mod tool;

use self::method::Method;
use crate::diagnostic::{Diagnostic, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::process::Interrupt;
use crate::vocabulary::Version;

pub use self::recipe::{Manager, Recipe};
pub use self::store::{installed, select, selected};
pub use self::tool::Tool;

#[derive(Debug)]
pub struct Installer<'a> {
    pub environment: &'a Environment,
    pub is_allowed: bool,
    pub interrupt: &'a Interrupt,
}

impl Installer<'_> {
    /// What `find` finds, after installing it if it is missing and that is allowed.
    pub fn require<T>(
        &self,
        tool: Tool,
        reporter: &mut dyn Reporter,
        find: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        if let Some(found) = find()? {
            return Ok(found);
        }
        if !self.is_allowed || tool.recipes.is_empty() {
            return Err(tool.missing().failure());
        }
        let usual: Vec<_> = tool.recipes.iter().map(|recipe| (recipe, recipe.versions.first().copied())).collect();
        self.install(&tool, &usual, reporter, find)
    }

    /// Follows one recipe after another, until `find` finds the tool.
    pub fn install<T>(
        &self,
        tool: &Tool,
        choices: &[(&Recipe, Option<Version>)],
        reporter: &mut dyn Reporter,
        find: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut log = String::new();
        for &(recipe, version) in choices {
            let method = match Method::new(&tool.name, recipe, version, self.environment) {
                Ok(method) => method,
                Err(lack) => {
                    log += &format!("{} cannot be used: {lack}\n", recipe.manager);
                    continue;
                }
            };
            let _turn = method.prefix.as_deref().map(store::lock).transpose()?;
            if let Some(found) = find()? {
                return Ok(found);
            }
            reporter.status("Installing", format!("{} with `{}`", tool.name, method.command_line()));
            let complaint = method.run(self.environment, self.interrupt)?;
            if let Some(found) = find()? {
                return Ok(found);
            }
            method.prefix.as_deref().map(store::discard).transpose()?;
            log += &complaint
                .unwrap_or_else(|| format!("{} succeeded, but left no working {}\n", recipe.manager, tool.name));
        }
        let failed = Diagnostic::error("install-failed", format!("could not install {}", tool.name));
        Err(failed.detail(log).hint(tool.by_hand(choices)).failure())
    }
}
