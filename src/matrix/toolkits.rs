//! Chooses each job's toolkit among those on this machine.

use std::path::{Path, PathBuf};

use super::chosen_jobs::Matrix;
use crate::diagnostic::{Diagnostic, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::install::{InstallOptions, install};
use crate::manifest::matrix::{Job, covers};
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;
use crate::toolchain::profile::Profile;
use crate::toolchain::{Toolchain, locate, matching, toolkits};

const ROOTS_VARIABLE: &str = "KERNELWRIGHT_TOOLCHAINS";

pub enum Choice {
    /// An environment in which a build finds the toolkit, and its compiler's name.
    Found {
        environment: Environment,
        toolchain: Option<String>,
    },
    Missing(Diagnostic),
}

/// The folders that the user names, and those in them: any may be a toolkit.
pub fn named_roots(given: &[PathBuf], environment: &Environment) -> Result<Vec<PathBuf>> {
    let listed = environment.get(ROOTS_VARIABLE).into_iter().flat_map(std::env::split_paths);
    let listed = listed.filter(|folder| !folder.as_os_str().is_empty()).map(|folder| (folder, ROOTS_VARIABLE));
    let mut roots = Vec::new();
    for (folder, origin) in given.iter().map(|folder| (folder.clone(), "--toolchain")).chain(listed) {
        let root = environment.absolute(&folder);
        if !root.is_dir() {
            let message = format!("{origin} names {}, which is not a folder", folder.display());
            return Err(Diagnostic::error("no-such-path", message)
                .hint("name a toolkit, or a folder of them")
                .misuse());
        }
        roots.extend([vec![root.clone()], matching(&root, "*")].concat());
    }
    Ok(roots)
}

pub fn choose(matrix: &Matrix<'_>, job: &Job, reporter: &mut dyn Reporter) -> Result<Choice> {
    let mut environment = matrix.environment.clone();
    let Some(profile) = Profile::of(job.backend) else { return Ok(Choice::Found { environment, toolchain: None }) };
    let default = locate::toolkit(profile, &environment)?;
    let root = match &job.version {
        Some(wanted) => match pinned(matrix, job, wanted, profile, reporter)? {
            Ok(root) => Some(root),
            Err(missing) => return Ok(Choice::Missing(missing)),
        },
        None => matrix.toolchains.iter().find_map(|root| Some(locate::in_prefix(profile, root, "")?.root)),
    };
    // A job with no version takes what `build` would, if there is such a toolkit.
    if let Some(root) = root.filter(|_| job.version.is_some() || default.is_none()) {
        point_at(&root, profile, &mut environment);
    }

    let (is_allowed, interrupt) = (matrix.options.install, &matrix.options.interrupt);
    let installer = Installer { environment: &environment, is_allowed, interrupt };
    let compiler = match Toolchain::find(job.backend, &[], &installer, &mut Probes::in_memory(&environment), reporter) {
        Ok(toolchain) => toolchain.device,
        Err(error) => {
            let is_missing =
                error.diagnostics[0].code == "missing-tool" && locate::toolkit(profile, &environment)?.is_none();
            return if is_missing { Ok(Choice::Missing(error.diagnostics[0].clone())) } else { Err(error) };
        }
    };
    if let Some((wanted, compiler)) = job.version.as_ref().zip(compiler.as_ref())
        && !covers(wanted, &compiler.version.to_string())
    {
        let message = format!("the job asks for {wanted}, but its toolkit's folder leads to {}", compiler.describe());
        return Err(Diagnostic::error("broken-toolchain", message).hint("name the toolkit with --toolchain").failure());
    }
    Ok(Choice::Found { environment, toolchain: compiler.map(|compiler| compiler.name()) })
}

/// The root of a toolkit of the wanted version, or else why there is none.
fn pinned(
    matrix: &Matrix<'_>,
    job: &Job,
    wanted: &str,
    profile: &Profile,
    reporter: &mut dyn Reporter,
) -> Result<std::result::Result<PathBuf, Diagnostic>> {
    let found = toolkits(job.backend, &matrix.toolchains, matrix.environment);
    if let Some((root, _)) = found.iter().find(|(_, version)| covers(wanted, &version.to_string())) {
        return Ok(Ok(root.clone()));
    }
    let others: String =
        found.iter().map(|(root, version)| format!("found {version} in {}\n", root.display())).collect();
    let hint = format!(
        "name its folder with --toolchain or {ROOTS_VARIABLE}, or run with --install; --allow-missing skips the job"
    );
    let message = format!("cannot find {} {wanted}", profile.compiler);
    let missing = Diagnostic::error("missing-tool", message).detail(others).hint(hint);
    if matrix.options.install {
        let mut options = InstallOptions::new(job.backend);
        (options.version, options.keeps_selection) = (Some(wanted.to_owned()), true);
        options.interrupt = matrix.options.interrupt.clone();
        return match install(&options, matrix.environment, reporter) {
            Err(error) if error.diagnostics[0].code == "unavailable-release" => Ok(Err(error.diagnostics[0].clone())),
            result => Ok(result?.root.ok_or(missing)),
        };
    }
    Ok(Err(missing))
}

/// An empty variable counts as unset to us, but not to every compiler, so the others name the same toolkit.
fn point_at(root: &Path, profile: &Profile, environment: &mut Environment) {
    for (rank, name) in profile.variables.iter().enumerate() {
        if rank == 0 || environment.get(name).is_some() {
            environment.set(name, root);
        }
    }
    for name in &profile.subfolder_variables {
        if let Some(folder) = environment.path(name) {
            let moved = Some(root.join(folder.file_name().unwrap_or_default())).filter(|moved| moved.is_dir());
            environment.set(name, moved.unwrap_or_default());
        }
    }
}
