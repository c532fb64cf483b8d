//! Keeps results in whatever store sccache is set up for.
//!
//! sccache is given our key and never the real compiler. Left to itself, it hashes an nvcc source's absolute
//! path, so that another checkout misses, and it runs compilers in its server, beyond the build's control.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use serde_json::Value;

use super::rules::RULES;
use crate::diagnostic::{Diagnostic, IoContext, Result, counted};
use crate::event::Reporter;
use crate::host::bounded::{self, Ending, Stop};
use crate::host::environment::Environment;
use crate::host::files::identity;
use crate::toolchain::install::{self, Installer, Tool};
use crate::toolchain::probes::Probes;
use crate::vocabulary::Version;

const STAND_IN: &str = include_str!("../../../toolchains/cache/cc");
pub const STAND_IN_FILE: &str = "cc";
/// The stand-in's status when it is asked for a result that it was not given.
const MISS: i32 = 75;
pub const ARGUMENTS: [&str; 4] = ["-c", "key.c", "-o", "entry.o"];
const PATIENCE: Duration = Duration::from_secs(30);
const ERROR_COUNTERS: [&str; 3] = ["cache_read_errors", "cache_write_errors", "cache_timeouts"];

/// A release of sccache that is not known to be stale.
pub fn find(installer: &Installer<'_>, probes: &mut Probes<'_>, reporter: &mut dyn Reporter) -> Result<PathBuf> {
    let environment = installer.environment;
    let installed = || install::installed(environment, "sccache").map(|prefix| prefix.join("bin/sccache"));
    let chosen = bounded::program_from("SCCACHE_PATH", environment)?;
    let candidates = || match &chosen {
        Some(program) => vec![program.clone()],
        None => environment.programs("sccache").into_iter().chain(installed()).collect(),
    };
    let first = installer.require(Tool::sccache(), reporter, || Ok(candidates().into_iter().next()))?;
    let Some(refusal) = refusal(&first, probes)? else { return Ok(first) };
    if chosen.is_some() {
        return Err(refusal.failure());
    }
    // A stale one on PATH does not hide the one that --install fetches.
    let fetched = match installer.is_allowed {
        true => Some(installer.require(Tool::sccache(), reporter, || Ok(installed().next()))?),
        false => installed().next(),
    };
    fetched.ok_or_else(|| refusal.failure())
}

fn refusal(program: &Path, probes: &mut Probes<'_>) -> Result<Option<Diagnostic>> {
    let mut command = probes.environment.command(program);
    let reply = match probes.ask(&identity(program), command.arg("--version"))? {
        Some(reply) => reply,
        None => crate::host::process::ask(&mut command)?,
    };
    let number = |word: &str| word.split('.').take(2).collect::<Vec<_>>().join(".").parse::<Version>().ok();
    let refusal = match reply.text.split_whitespace().skip_while(|word| *word != "sccache").nth(1).and_then(number) {
        Some(version) if version >= RULES.oldest_sccache => return Ok(None),
        Some(version) => Diagnostic::error(
            "stale-cache",
            format!("sccache {version} at {} is known to return stale objects", program.display()),
        ),
        None => Diagnostic::error("broken-toolchain", format!("{} does not tell its version", program.display()))
            .detail(reply.text),
    };
    Ok(Some(refusal.hint(format!(
        "use sccache {} or newer: build with --install, run `pip install sccache`, or point SCCACHE_PATH at one",
        RULES.oldest_sccache
    ))))
}

pub struct Cache<'a> {
    program: PathBuf,
    environment: &'a Environment,
    scratch: &'a Path,
    stop: Stop<'a>,
    /// The server's, when this build began.
    statistics: Value,
    /// Why it is no longer asked.
    fault: OnceLock<String>,
}

impl<'a> Cache<'a> {
    /// Starts sccache's server, unless one is running.
    pub fn open(program: PathBuf, environment: &'a Environment, scratch: &'a Path, stop: Stop<'a>) -> Result<Self> {
        let stand_in = scratch.join(STAND_IN_FILE);
        fs::write(&stand_in, STAND_IN).cannot("write", &stand_in)?;
        fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755)).cannot("write", &stand_in)?;
        let mut cache = Self { program, environment, scratch, stop, statistics: Value::Null, fault: OnceLock::new() };
        // Unlike --start-server, this leaves a running server alone.
        let ending = cache.call(cache.command(scratch).arg("--dist-status"), scratch);
        if ending.succeeded() {
            cache.statistics = cache.statistics();
        } else {
            cache.give_up(ending.reason());
        }
        Ok(cache)
    }

    /// The server, if this starts it, outlives `folder`, and reads relative paths as the user meant them.
    fn command(&self, folder: &Path) -> Command {
        let mut command = self.environment.command(&self.program);
        for name in ["SCCACHE_DIR", "SCCACHE_CONF", "SCCACHE_ERROR_LOG", "SCCACHE_SERVER_UDS"] {
            let is_abstract_socket = self.environment.text(name).is_some_and(|value| value.starts_with('\\'));
            command.envs(self.environment.path(name).filter(|_| !is_abstract_socket).map(|path| (name, path)));
        }
        // sccache refuses to work while these are set, and its direct mode would hash the folder.
        command.env_remove("CARGO_INCREMENTAL").env_remove("CARGO_BUILD_INCREMENTAL").env("SCCACHE_DIRECT", "false");
        command.current_dir(folder);
        command
    }

    fn call(&self, command: &mut Command, folder: &Path) -> Ending {
        bounded::run_for(PATIENCE, command, &folder.join("sccache.log"), &|| (self.stop)() || !self.is_up())
    }

    fn statistics(&self) -> Value {
        let ending = self.call(self.command(self.scratch).args(["--show-stats", "--stats-format=json"]), self.scratch);
        ending.text.lines().find_map(|line| serde_json::from_str(line).ok()).unwrap_or_default()
    }

    fn give_up(&self, reason: String) {
        self.fault.get_or_init(|| reason);
    }

    pub fn is_up(&self) -> bool {
        self.fault.get().is_none()
    }

    /// sccache's own words for its store.
    pub fn location(&self) -> Option<&str> {
        self.statistics["cache_location"].as_str()
    }

    fn compile(&self, key: &str, folder: &Path) -> Option<Ending> {
        self.is_up().then_some(())?;
        fs::write(folder.join("key.c"), key).inspect_err(|cause| self.give_up(cause.to_string())).ok()?;
        let ending = self.call(self.command(folder).arg(self.scratch.join(STAND_IN_FILE)).args(ARGUMENTS), folder);
        if !ending.succeeded() && ending.status != Some(MISS) {
            self.give_up(ending.reason());
            return None;
        }
        Some(ending)
    }

    /// The result under `key`, as a file in `folder`, with its compiler's warnings. `None` if the cache is down.
    pub fn look_up(&self, key: &str, folder: &Path) -> Option<Option<(PathBuf, String)>> {
        let ending = self.compile(key, folder)?;
        Some(ending.succeeded().then(|| (folder.join("entry.o"), ending.text)))
    }

    pub fn store(&self, key: &str, folder: &Path, result: &Path, warnings: &str) {
        let leave = || fs::write(folder.join("built.log"), warnings).and(fs::copy(result, folder.join("built")));
        match leave() {
            Ok(_) => drop(self.compile(key, folder)),
            Err(cause) => self.give_up(cause.to_string()),
        }
    }

    /// What went wrong, if anything did. sccache takes a store that is down for one that misses, and only counts it.
    pub fn trouble(&self) -> Option<Diagnostic> {
        let errors = |statistics: &Value| -> u64 {
            ERROR_COUNTERS.iter().filter_map(|name| statistics["stats"][name].as_u64()).sum()
        };
        let detail = self.fault.get().cloned().or_else(|| {
            let new = errors(&self.statistics()).checked_sub(errors(&self.statistics)).filter(|&new| new > 0)?;
            let store = self.location().unwrap_or("its store");
            Some(format!("sccache could not serve {} with {store}", counted(new as usize, "request")))
        })?;
        let warning =
            Diagnostic::warning("cache-unavailable", "the cache is unavailable, so the build went on without it");
        Some(warning.detail(detail).hint(
            "check the store and sccache's settings; a running server keeps its own until `sccache --stop-server`",
        ))
    }
}
