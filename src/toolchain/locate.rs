//! Where a toolkit is: by its variables, then `PATH`, then the usual places.

use std::path::{Path, PathBuf};

use super::install;
use super::profile::Profile;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::{is_executable, parent};
use crate::host::process::ask;

#[derive(Debug)]
pub struct Located {
    pub program: PathBuf,
    /// How it was chosen, to follow "from".
    pub origin: String,
}

/// `None` if there is no such toolkit. A variable that points at nothing is an error.
pub fn toolkit(profile: &Profile, environment: &Environment) -> Result<Option<Located>> {
    let in_root = |root: &Path| Some(root.join("bin").join(&profile.compiler)).filter(|program| is_executable(program));
    let located =
        |program: PathBuf, origin: &str| Located { program: behind_links(program), origin: origin.to_owned() };
    let mut chosen = None;
    for (name, root) in profile.variables.iter().filter_map(|name| Some((name, environment.path(name)?))) {
        let problem = match in_root(&root) {
            Some(program) => {
                chosen.get_or_insert_with(|| located(program, name));
                continue;
            }
            None if !root.exists() => "does not exist".to_owned(),
            None if chosen.is_none() => format!("has no bin/{}", profile.compiler),
            None => continue,
        };
        return Err(Diagnostic::error("bad-variable", format!("{name} is {}, which {problem}", root.display()))
            .hint(format!("point {name} at the folder that holds bin/{}, or unset it", profile.compiler))
            .failure());
    }
    let below = |base: &Path, patterns: &[String]| {
        patterns.iter().flat_map(|pattern| matching(base, pattern)).find_map(|root| in_root(&root))
    };
    let in_prefix = |prefix: &Path| in_root(prefix).or_else(|| below(prefix, &profile.python_places));
    Ok(chosen
        .or_else(|| Some(located(environment.program(&profile.compiler)?, "PATH")))
        .or_else(|| Some(located(in_root(&environment.path("CONDA_PREFIX")?)?, "the conda environment")))
        .or_else(|| Some(located(below(Path::new("/"), &profile.usual_places)?, "its usual place")))
        .or_else(|| {
            Some(located(
                python_folders(environment).iter().find_map(|f| below(f, &profile.python_places))?,
                "Python's packages",
            ))
        })
        .or_else(|| {
            Some(located(
                install::installed(environment, &profile.compiler).find_map(|p| in_prefix(&p))?,
                "an earlier --install",
            ))
        }))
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
    let reply = install::python(environment).and_then(|python| {
        ask(environment.command(python).args(["-c", "import sys; print('\\n'.join(sys.path))"])).ok()
    });
    let listed =
        reply.iter().flat_map(|reply| reply.text.lines()).map(PathBuf::from).filter(|folder| folder.is_absolute());
    virtual_environment.chain(listed).collect()
}

/// The existing paths that a pattern matches below `base`, highest version first.
pub fn matching(base: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').filter(|part| !part.is_empty()).fold(vec![base.to_owned()], |folders, part| {
        let Some((start, end)) = part.split_once('*') else {
            return folders.into_iter().map(|folder| folder.join(part)).filter(|path| path.exists()).collect();
        };
        let entries = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let named = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
        let mut found: Vec<_> = named.filter(|(name, _)| name.starts_with(start) && name.ends_with(end)).collect();
        let numbers =
            |name: &str| name.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect::<Vec<u32>>();
        found.sort_by_key(|(name, _)| std::cmp::Reverse((numbers(name), name.clone())));
        found.into_iter().map(|(_, path)| path).collect()
    })
}
