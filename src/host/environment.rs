//! The process environment, read once.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::files::is_executable;
use crate::diagnostic::{Diagnostic, IoContext, Result};

/// The variables and working directory that an operation runs with.
#[derive(Clone, Debug)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    working_directory: PathBuf,
}

impl Environment {
    /// Captures this process's environment.
    #[expect(clippy::disallowed_methods, reason = "this is the one place")]
    pub fn capture() -> Result<Self> {
        let working_directory = std::env::current_dir().cannot("read", Path::new("."))?;
        Ok(Self { variables: std::env::vars_os().collect(), working_directory })
    }

    /// Sets a variable for kernelwright and the tools it runs.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// A variable's value. An empty one counts as unset, as CI matrices often leave them.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        super::observed::variable(name);
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|v| !v.is_empty())
    }

    /// The folder that relative paths start from.
    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    pub(crate) fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|value| self.absolute(Path::new(value)))
    }

    /// A variable split into words as a shell would.
    pub(crate) fn words(&self, name: &str) -> Result<Vec<String>> {
        let text = self.text(name).unwrap_or_default();
        shlex::split(&text)
            .ok_or_else(|| Diagnostic::error("bad-variable", format!("{name} has an unclosed quote: {text}")).misuse())
    }

    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        self.working_directory.join(path).components().collect()
    }

    /// A path as the user would write it: from the working directory, if it is below it.
    pub(crate) fn display_path<'a>(&self, path: &'a Path) -> &'a Path {
        match path.strip_prefix(&self.working_directory) {
            Ok(relative) if relative.as_os_str().is_empty() => Path::new("."),
            Ok(relative) => relative,
            Err(_) => path,
        }
    }

    /// Every program called `name` on `PATH`, in order; a name with a slash is taken as a path.
    pub(crate) fn programs(&self, name: &str) -> Vec<PathBuf> {
        let candidates = if name.contains('/') {
            vec![self.absolute(Path::new(name))]
        } else {
            let folders = std::env::split_paths(self.get("PATH").unwrap_or_default());
            folders.map(|folder| self.absolute(&folder.join(name))).collect()
        };
        candidates.into_iter().filter(|path| is_executable(path)).collect()
    }

    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        self.programs(name).into_iter().next()
    }

    /// Where installed toolchains and default build folders live.
    pub(crate) fn cache_folder(&self) -> Option<PathBuf> {
        let shared = || self.path("XDG_CACHE_HOME").or_else(|| Some(self.path("HOME")?.join(".cache")));
        self.path("KERNELWRIGHT_HOME").or_else(|| Some(shared()?.join("kernelwright")))
    }

    /// A command that sees this environment, and answers in English so that it can be parsed.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.working_directory);
        command.env("LC_ALL", "C").stdin(std::process::Stdio::null());
        command
    }
}
