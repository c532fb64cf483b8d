//! Which of the machine's toolkits a build takes, and when it installs another.

use super::DeviceCompiler;
use super::archs::Arch;
use super::install::{self, Installer, Tool};
use super::locate::{self, Located};
use super::probes::Probes;
use super::profile::Profile;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::vocabulary::Backend;

/// The first that has `archs`. If none has, it is the first, whose own check then names what it lacks.
pub fn device_compiler(
    backend: Backend,
    profile: &'static Profile,
    archs: &[Arch],
    installer: &Installer<'_>,
    probes: &mut Probes<'_>,
    reporter: &mut dyn Reporter,
) -> Result<DeviceCompiler> {
    let environment = installer.environment;
    // Few machines can get such a toolkit, so a dry run shows its commands without it.
    let may_imagine = backend.abilities().is_untested && probes.is_dry_run;
    let find =
        || Ok(locate::toolkit(profile, environment)?.or_else(|| may_imagine.then(|| locate::imagined(profile))?));
    let mut tool = Tool::toolkit(backend, profile);
    let fitting: Vec<_> = profile.install.iter().filter(|recipe| recipe.builds_for(archs)).collect();
    // A distribution's release may be too old for them.
    if !profile.oldest_release_has(archs) {
        tool.recipes.sort_by_key(|recipe| !recipe.builds_for(archs));
    }
    let first = DeviceCompiler::examine(backend, profile, installer.require(tool, reporter, find)?, probes)?;
    if archs.is_empty() || profile.variables.contains(&first.origin) || first.check_archs(archs, probes).is_ok() {
        return Ok(first);
    }

    let with_archs = |located: Located, probes: &mut Probes<'_>| {
        let origin = format!("{}, since {} lacks an architecture", located.origin, first.name());
        let other = DeviceCompiler::examine(backend, profile, Located { origin, ..located }, probes).ok()?;
        other.check_archs(archs, probes).is_ok().then_some(other)
    };
    let search = |probes: &mut Probes<'_>| {
        let mut others = locate::candidates(profile, environment).filter(|located| located.program != first.program);
        others.find_map(|located| with_archs(located, probes))
    };
    if let Some(other) = search(probes) {
        return Ok(other);
    }
    if !installer.is_allowed || fitting.is_empty() {
        return Ok(first);
    }
    let choices: Vec<_> = fitting.into_iter().map(|recipe| (recipe, recipe.versions.first().copied())).collect();
    let find = || Ok(search(&mut Probes::in_memory(environment)));
    let installed = installer.install(&Tool::toolkit(backend, profile), &choices, reporter, find)?;
    // It is then found without a search of Python's packages.
    if install::selected(environment, &profile.compiler).is_none() {
        install::select(environment, &profile.compiler, installed.own_root.as_deref())?;
    }
    Ok(search(probes).unwrap_or(installed))
}
