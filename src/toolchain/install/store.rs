//! The folders of installed tools, in the user's cache.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Manager;
use crate::diagnostic::{IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::{parent, remove_if_present};
use crate::toolchain::matching;
use crate::vocabulary::Version;

/// Written last and removed first, so that an interrupted install is never taken for a whole one.
const COMPLETE_MARK: &str = ".kernelwright-complete";

fn folder(environment: &Environment) -> Option<PathBuf> {
    Some(environment.cache_folder()?.join("toolchains"))
}

pub fn prefix(environment: &Environment, tool: &str, version: Option<Version>, manager: Manager) -> Option<PathBuf> {
    let version = version.map(|version| format!("{version}-")).unwrap_or_default();
    Some(folder(environment)?.join(format!("{tool}-{version}{manager}")))
}

/// The folders of the finished installs of a tool, the earliest first, so that a new one displaces none.
pub fn installed(environment: &Environment, tool: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let prefixes = folder(environment).map(|folder| matching(&folder, &format!("{tool}-*")));
    let with_time = |prefix: PathBuf| Some((prefix.join(COMPLETE_MARK).metadata().ok()?.modified().ok()?, prefix));
    let mut finished: Vec<_> = prefixes.into_iter().flatten().filter_map(with_time).collect();
    finished.sort();
    finished.into_iter().map(|(_, prefix)| prefix)
}

/// The folder of the release that `kernelwright install` was last asked for.
pub fn selected(environment: &Environment, tool: &str) -> Option<PathBuf> {
    let name = fs::read_to_string(folder(environment)?.join(format!("{tool}.selected"))).ok()?;
    installed(environment, tool).find(|prefix| prefix.file_name() == Some(name.trim().as_ref()))
}

/// Records that choice. `None` is a release that is not in the cache.
pub fn select(environment: &Environment, tool: &str, prefix: Option<&Path>) -> Result<()> {
    let Some(folder) = folder(environment).filter(|_| selected(environment, tool).as_deref() != prefix) else {
        return Ok(());
    };
    let path = folder.join(format!("{tool}.selected"));
    let Some(name) = prefix.and_then(Path::file_name) else { return remove_if_present(&path).map(drop) };
    let mut file = tempfile::NamedTempFile::new_in(&folder).cannot("write in", &folder)?;
    writeln!(file, "{}", name.display()).cannot("write", &path)?;
    file.persist(&path).map(drop).cannot("write", &path)
}

pub fn mark_complete(prefix: &Path) -> Result<()> {
    fs::write(prefix.join(COMPLETE_MARK), "").cannot("write in", prefix)
}

/// Removes an install that is unfinished or broken.
pub fn discard(prefix: &Path) -> Result<()> {
    if !prefix.exists() {
        return Ok(());
    }
    remove_if_present(&prefix.join(COMPLETE_MARK))?;
    fs::remove_dir_all(prefix).cannot("remove the unfinished install in", prefix)
}

/// Waits for any other install into this folder.
pub fn lock(prefix: &Path) -> Result<File> {
    let path = prefix.with_added_extension("lock");
    fs::create_dir_all(parent(prefix)).cannot("create", parent(prefix))?;
    let file = File::create(&path).cannot("create", &path)?;
    file.lock().cannot("lock", &path)?;
    Ok(file)
}
