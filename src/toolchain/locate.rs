//! Where a toolkit is: by its variables, then `PATH`, then the usual places.

use std::iter::once_with;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::install;
use super::path_patterns::{in_toolkit, matching};
use super::profile::Profile;
use super::python::Python;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::{is_executable, parent};
use crate::host::process::ask;

#[derive(Clone, Debug)]
pub struct Located {
    pub program: PathBuf,
    /// The toolkit's folder, unless the program is a wrapper.
    pub root: PathBuf,
    /// How it was chosen, to follow "from".
    pub origin: String,
}

/// The toolkit that a build takes; `None` if there is none. A variable that points at nothing is an error.
pub fn toolkit(profile: &Profile, environment: &Environment) -> Result<Option<Located>> {
    check_variables(profile, environment)?;
    Ok(candidates(profile, environment).next())
}

/// Where a toolkit that is not here would be.
pub fn imagined(profile: &Profile) -> Option<Located> {
    let root = PathBuf::from(profile.usual_places.first()?);
    Some(Located { program: root.join("bin").join(&profile.compiler), root, origin: "a guess".to_owned() })
}

/// Every toolkit, once each, starting with the one that a build prefers.
pub fn all(profile: &Profile, environment: &Environment) -> Vec<Located> {
    let mut seen = FxHashSet::default();
    candidates(profile, environment).filter(|located| seen.insert(behind_links(located.program.clone()))).collect()
}

pub fn check_variables(profile: &Profile, environment: &Environment) -> Result<()> {
    let mut is_chosen = false;
    let wanted = match profile.program_folders.as_slice() {
        [folder] => format!("{folder}/{}", profile.compiler),
        _ => profile.names().collect::<Vec<_>>().join(" or "),
    };
    for (name, value, root) in named_roots(profile, environment) {
        is_chosen |= program_in(profile, &root).is_some();
        let (problem, target) = match root == value {
            _ if !root.exists() => ("does not exist".to_owned(), "the folder"),
            _ if is_chosen => continue,
            true => (format!("has no {wanted}"), "the folder"),
            false => (format!("has no {wanted} beside it"), "a folder in the one"),
        };
        return Err(Diagnostic::error("bad-variable", format!("{name} is {}, which {problem}", value.display()))
            .hint(format!("point {name} at {target} that holds {wanted}, or unset it"))
            .failure());
    }
    Ok(())
}

/// Each variable that is set, its value, and the root that this implies.
fn named_roots<'a>(
    profile: &'a Profile,
    environment: &'a Environment,
) -> impl Iterator<Item = (&'a str, PathBuf, PathBuf)> {
    profile.variables.iter().chain(&profile.subfolder_variables).filter_map(|name| {
        let value = environment.path(name)?;
        let root = if profile.variables.contains(name) { &value } else { parent(&value) }.to_owned();
        Some((name.as_str(), value, root))
    })
}

/// Lazy, since the later places take a Python to find.
pub fn candidates<'a>(profile: &'a Profile, environment: &'a Environment) -> impl Iterator<Item = Located> {
    let at = move |origin: &'a str| move |root: PathBuf| in_root(profile, &root, origin);
    let in_packages = |folder: PathBuf| profile.python_places.iter().flat_map(move |place| matching(&folder, place));
    let usual = profile.usual_places.iter().flat_map(|place| match place.strip_prefix("~/") {
        Some(place) => environment.path("HOME").map(|home| matching(&home, place)).unwrap_or_default(),
        None => matching(Path::new("/"), place),
    });
    let of_python =
        once_with(|| if profile.python_places.is_empty() { Vec::new() } else { python_folders(environment) });
    let ours = move |origin: &'a str| move |prefix: PathBuf| in_prefix(profile, &prefix, origin);
    let selected = once_with(|| install::selected(environment, &profile.compiler)).flatten();
    let installed = once_with(|| install::installed(environment, &profile.compiler)).flatten();
    named_roots(profile, environment)
        .filter_map(|(name, _, root)| in_root(profile, &root, name))
        .chain(profile.names().flat_map(|name| environment.programs(name)).filter_map(|found| on_path(profile, found)))
        .chain(environment.path("CONDA_PREFIX").and_then(at("the conda environment")))
        .chain(selected.filter_map(ours("the last `kernelwright install`")))
        .chain(usual.filter_map(at("its usual place")))
        .chain(of_python.flatten().flat_map(in_packages).filter_map(at("Python's packages")))
        .chain(installed.filter_map(ours("an earlier install")))
}

/// The toolkit in a folder that conda or pip has filled.
pub fn in_prefix(profile: &Profile, prefix: &Path, origin: &str) -> Option<Located> {
    let of_pip = profile.python_places.iter().flat_map(|place| matching(prefix, place));
    [prefix.to_owned()].into_iter().chain(of_pip).find_map(|root| in_root(profile, &root, origin))
}

fn in_root(profile: &Profile, root: &Path, origin: &str) -> Option<Located> {
    let (mut program, mut root) = (program_in(profile, root)?, root.to_owned());
    // A toolkit with many places for its compiler is a tree of links, whose root only its name tells.
    if profile.program_folders.len() == 1 {
        program = behind_links(program);
        root = parent(parent(&program)).to_owned();
    }
    Some(Located { program, root, origin: origin.to_owned() })
}

/// `None` for a former name of a compiler that is there under its present one.
fn on_path(profile: &Profile, found: PathBuf) -> Option<Located> {
    if !found.ends_with(&profile.compiler) && is_executable(&found.with_file_name(&profile.compiler)) {
        return None;
    }
    let program = behind_links(found);
    let holds_it =
        |root: &&Path| profile.program_folders.iter().any(|place| in_toolkit(root, place) == parent(&program));
    let root = program.ancestors().filter(holds_it).last().unwrap_or(parent(parent(&program))).to_owned();
    Some(Located { program, root, origin: "PATH".to_owned() })
}

fn program_in(profile: &Profile, root: &Path) -> Option<PathBuf> {
    let places = |name| profile.program_folders.iter().map(move |place| in_toolkit(root, place).join(name));
    profile.names().flat_map(places).find(|program| is_executable(program))
}

/// Compilers find their parts beside the path that they are called by, so a link to one is followed.
/// A link to a program of another name, such as ccache, is not.
fn behind_links(program: PathBuf) -> PathBuf {
    let real = program.canonicalize().ok().filter(|real| real.file_name() == program.file_name());
    let beside_real_folder = || Some(parent(&program).canonicalize().ok()?.join(program.file_name()?));
    real.or_else(beside_real_folder).unwrap_or(program)
}

fn python_folders(environment: &Environment) -> Vec<PathBuf> {
    let virtual_environment =
        environment.path("VIRTUAL_ENV").into_iter().flat_map(|prefix| matching(&prefix, "lib/python*/site-packages"));
    let reply = Python::on_path(environment).and_then(|python| {
        ask(environment.command(python).args(["-c", "import sys; print('\\n'.join(sys.path))"])).ok()
    });
    let listed =
        reply.iter().flat_map(|reply| reply.text.lines()).map(PathBuf::from).filter(|folder| folder.is_absolute());
    virtual_environment.chain(listed).collect()
}
