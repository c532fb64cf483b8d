//! Setting up a toolchain, in the user's cache where a package allows.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Level, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::process::Interrupt;
use crate::toolchain::install::{self, Installer, Manager, Recipe, Tool};
use crate::toolchain::locate::{self, Located};
use crate::toolchain::probes::Probes;
use crate::toolchain::profile::Profile;
use crate::toolchain::{DeviceCompiler, HostTools, Toolchain, checks, ninja};
use crate::vocabulary::{Backend, Version};

/// What to install.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstallOptions {
    /// The backend whose toolchain it is.
    pub backend: Backend,
    /// `12.9`, or `12` for the latest of those. `None` takes one that is installed already, or else the usual one.
    pub version: Option<String>,
    /// Leaves alone which release later builds prefer.
    pub keeps_selection: bool,
    /// Stops the install when it is set.
    pub interrupt: Interrupt,
}

impl InstallOptions {
    /// The usual release for `backend`.
    pub fn new(backend: Backend) -> Self {
        Self { backend, version: None, keeps_selection: false, interrupt: Interrupt::default() }
    }
}

/// The toolchain that is now in place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstallReport {
    /// The compiler.
    pub compiler: PathBuf,
    /// The toolkit's folder, as `CUDA_HOME` and its like take it; `None` for a host compiler.
    pub root: Option<PathBuf>,
    /// The compiler's release, if it tells.
    pub version: Option<String>,
    /// Whether it was there before.
    pub was_present: bool,
}

/// A working toolkit in the cache, or the distribution's.
struct Present {
    prefix: Option<PathBuf>,
    located: Located,
    compiler: DeviceCompiler,
}

/// Installs a backend's toolchain, unless it is installed, and makes it the one in the cache that builds prefer.
pub fn install(
    options: &InstallOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> Result<InstallReport> {
    let (backend, wanted) = (options.backend, options.version.as_deref());
    let installer = Installer { environment, is_allowed: true, interrupt: &options.interrupt };
    let Some(profile) = Profile::of(backend) else { return host_tools(options, &installer, reporter) };
    if let Some(text) = wanted.filter(|text| !text.starts_with(|c: char| c.is_ascii_digit())) {
        let wrong = Diagnostic::error("usage", format!("`{text}` is not a version"));
        return Err(wrong.hint("write it like cuda@12.9").misuse());
    }
    let find = || Ok(present(backend, profile, environment).find(|found| fits(wanted, &found.compiler)));
    let found = find()?;
    let was_present = found.is_some();
    let Present { prefix, located, compiler } = match found {
        Some(found) => found,
        None => {
            let tool = Tool::toolkit(backend, profile).sparing_root();
            installer.install(&tool, &choices(options, profile, &tool.recipes, environment)?, reporter, find)?
        }
    };
    let version = compiler.release.clone();
    if !options.keeps_selection {
        install::select(environment, &profile.compiler, prefix.as_deref())?;
        reporter.diagnostics(hindrances(compiler, &located, environment));
    }
    Ok(InstallReport { compiler: located.program, root: Some(located.root), version, was_present })
}

fn fits(wanted: Option<&str>, compiler: &DeviceCompiler) -> bool {
    wanted.is_none_or(|wanted| compiler.release.as_ref().is_some_and(|release| begins(release, wanted)))
}

/// Whether `12` or `12.9` is the start of `12.9.86`.
fn begins(release: &str, start: &str) -> bool {
    format!("{release}.").starts_with(&format!("{start}."))
}

fn present(backend: Backend, profile: &'static Profile, environment: &Environment) -> impl Iterator<Item = Present> {
    let tool = &profile.compiler;
    let prefixes = install::selected(environment, tool).into_iter().chain(install::installed(environment, tool));
    let ours = prefixes.filter_map(|prefix| Some((locate::in_prefix(profile, &prefix, "the cache")?, Some(prefix))));
    let others = match profile.install.as_slice() {
        [] => locate::all(profile, environment),
        recipes if recipes.iter().any(|recipe| recipe.manager == Manager::Apt) => {
            Vec::from_iter(locate::in_prefix(profile, Path::new("/usr"), "apt"))
        }
        _ => Vec::new(),
    };
    ours.chain(others.into_iter().map(|located| (located, None))).filter_map(move |(located, prefix)| {
        let compiler = DeviceCompiler::examine(backend, profile, located.clone(), &mut Probes::in_memory(environment));
        Some(Present { prefix, located, compiler: compiler.ok()? })
    })
}

/// The recipes to try, each with its release.
fn choices<'a>(
    options: &InstallOptions,
    profile: &Profile,
    recipes: &'a [Recipe],
    environment: &Environment,
) -> Result<Vec<(&'a Recipe, Option<Version>)>> {
    let (backend, variable) = (options.backend, &profile.variables[0]);
    let elsewhere = format!("{}, and set {variable} to its folder", profile.download());
    if recipes.is_empty() {
        let message = format!("no package registry has {}, so it cannot be installed from here", profile.toolkit);
        return Err(Diagnostic::error("unavailable-release", message).hint(elsewhere).failure());
    }
    let Some(wanted) = &options.version else {
        return Ok(recipes.iter().map(|recipe| (recipe, recipe.versions.first().copied())).collect());
    };
    let offers = |recipe: &'a Recipe| recipe.offered(environment).into_iter().map(move |version| (recipe, version));
    let mut offered: Vec<_> = recipes.iter().flat_map(offers).collect();
    offered.sort_by_key(|&(_, version)| version);
    let Some(&(_, best)) = offered.iter().rfind(|(_, version)| begins(&version.to_string(), wanted)) else {
        let mut names: Vec<_> = offered.iter().map(|(_, version)| format!("{backend}@{version}")).collect();
        names.dedup();
        let message = format!("{} {wanted} cannot be installed from a package", profile.toolkit);
        let hint = format!("these can: {}; for any other, {elsewhere}", names.join(", "));
        return Err(Diagnostic::error("unavailable-release", message).hint(hint).failure());
    };
    Ok(offered.into_iter().filter(|&(_, version)| version == best).map(|(recipe, _)| (recipe, Some(best))).collect())
}

/// Warnings of what would keep the next build from using a toolkit.
fn hindrances(compiler: DeviceCompiler, located: &Located, environment: &Environment) -> Vec<Diagnostic> {
    let (backend, profile) = (compiler.backend, compiler.profile);
    let mut findings = Vec::new();
    match locate::toolkit(profile, environment) {
        Ok(Some(first)) if first.program.canonicalize().ok() != located.program.canonicalize().ok() => {
            let mut message = format!("builds will take {}, from {}, instead", first.program.display(), first.origin);
            if profile.is_chosen_by_archs && !profile.variables.contains(&first.origin) {
                message += ", unless it lacks one of their architectures";
            }
            let hint = format!("set {} to {}", profile.variables[0], located.root.display());
            findings.push(Diagnostic::warning("toolkit-shadowed", message).hint(hint));
        }
        other => findings.extend(other.err().into_iter().flat_map(|error| error.diagnostics)),
    }
    let lacking = |tool: Tool| tool.missing().hint("run `kernelwright install cpu`");
    let of_host = || {
        let Some(host) = HostTools::find(backend, environment)? else {
            return Ok(vec![lacking(Tool::host_compiler())]);
        };
        let mut probes = Probes::in_memory(environment);
        checks::of_host_compiler(&Toolchain::of(backend, host, Some(compiler), &mut probes)?, &mut probes)
    };
    findings.extend(of_host().unwrap_or_else(|error| error.diagnostics));
    findings.extend(ninja(environment).is_none().then(|| lacking(Tool::ninja())));
    findings.into_iter().map(|found| Diagnostic { level: Level::Warning, ..found }).collect()
}

fn host_tools(
    options: &InstallOptions,
    installer: &Installer<'_>,
    reporter: &mut dyn Reporter,
) -> Result<InstallReport> {
    let (backend, environment) = (options.backend, installer.environment);
    if options.version.is_some() {
        let wrong = Diagnostic::error("usage", format!("the {backend} backend has no releases to choose from"));
        return Err(wrong.hint("leave the version out; CXX chooses among the installed compilers").misuse());
    }
    let find = || HostTools::find(backend, environment);
    let was_present = find()?.is_some() && ninja(environment).is_some();
    let host = installer.require(Tool::host_compiler(), reporter, find)?;
    installer.require(Tool::ninja().sparing_root(), reporter, || Ok(ninja(environment)))?;
    let version = host.cpp.release(&mut Probes::in_memory(environment))?.map(|found| found.release);
    Ok(InstallReport { compiler: host.cpp.program, root: None, version, was_present })
}
