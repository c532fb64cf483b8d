//! A Remote Execution API service, through BuildBox's `trexe`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::remote_action::{SCRIPT, TREE, WORKER_DIFFERS};
use crate::backend::words;
use crate::diagnostic::{Diagnostic, Result};
use crate::execute::options::Execution;
use crate::host::bounded::{self, Ending, Stop, read_text};
use crate::host::environment::Environment;

const SCHEMES: [&str; 5] = ["grpc://", "grpcs://", "http://", "https://", "unix:"];
const DEFAULT_TIMEOUT_S: u64 = 600;
/// A frozen service keeps its connections open, so it is asked for a sign of life this often.
const PROBE_INTERVAL: Duration = Duration::from_secs(3);
const PROBE_PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);
/// The same everywhere, as it is in each action's key.
const WORKER_VARIABLES: [&str; 2] = ["--env=PATH=/usr/local/bin:/usr/bin:/bin", "--env=LC_ALL=C"];

/// What came of sending a compile.
#[derive(Debug)]
pub enum Reply {
    Built {
        result: PathBuf,
        warnings: String,
        was_cached: bool,
    },
    /// The compiler ran there and failed, with these words.
    Failed(String),
    /// It was not compiled there, for this reason.
    Lost(String),
}

pub struct Service<'a> {
    pub url: &'a str,
    /// trexe, and the arguments of every call.
    command: Vec<String>,
    environment: &'a Environment,
    timeout: Duration,
    waiting: Mutex<Waiting>,
    /// Why it is no longer used.
    fault: OnceLock<String>,
}

struct Waiting {
    compiles: usize,
    /// When one last ended, or the first was sent.
    since: Instant,
}

impl<'a> Service<'a> {
    /// Checks the options, and contacts nothing.
    pub fn new(execution: &'a Execution, environment: &'a Environment) -> Result<Option<Self>> {
        let Some(url) = &execution.remote else { return Ok(None) };
        if !SCHEMES.iter().any(|scheme| url.strip_prefix(scheme).is_some_and(|rest| !rest.is_empty())) {
            return Err(Diagnostic::error("bad-remote", format!("`{url}` is not the address of a remote service"))
                .hint("write grpc://HOST:PORT, grpcs://HOST:PORT or unix:SOCKET")
                .misuse());
        }
        let found = bounded::program_from("TREXE_PATH", environment)?.or_else(|| environment.program("trexe"));
        let program = found.ok_or_else(|| {
            Diagnostic::error("missing-tool", "cannot find trexe, which --remote needs")
                .hint("install BuildBox (Debian's package is `buildbox`); if it is installed already, put trexe on PATH or set TREXE_PATH")
                .failure()
        })?;
        // trexe runs in another folder.
        let socket = url.strip_prefix("unix:").filter(|path| !path.starts_with('/'));
        let address = socket
            .map_or_else(|| url.clone(), |path| format!("unix:{}", environment.absolute(path.as_ref()).display()));
        let mut command = words(&[&program.to_string_lossy(), &format!("--remote={address}"), "--retry-limit=1"]);
        command.extend(environment.words("TREXE_FLAGS")?);
        Ok(Some(Self {
            url,
            command,
            environment,
            timeout: Duration::from_secs(execution.remote_timeout.map_or(DEFAULT_TIMEOUT_S, u64::from)),
            waiting: Mutex::new(Waiting { compiles: 0, since: Instant::now() }),
            fault: OnceLock::new(),
        }))
    }

    pub fn fault(&self) -> Option<&str> {
        self.fault.get().map(String::as_str)
    }

    fn call(&self, words: &[String], folder: &Path, stop: Stop<'_>) -> Ending {
        let mut command = self.environment.command(&words[0]);
        command.args(&words[1..]).current_dir(folder);
        let mut ending = bounded::run(&mut command, &folder.join("trexe.log"), &|| stop() || self.fault().is_some());
        // Each line starts with the time and a place in trexe's own source.
        let lines = ending.text.lines().map(|line| line.split_once("[ERROR] ").map_or(line, |(_, words)| words));
        ending.text = lines.collect::<Vec<_>>().join("\n");
        ending
    }

    /// Gives the service up unless it accepts an action. It does not wait for a worker, as all may be busy.
    pub fn probe(&self, folder: &Path, stop: Stop<'_>) {
        let (command, start) =
            ([self.command.clone(), words(&["--no-wait", "--", "/bin/true"])].concat(), Instant::now());
        let ending = self.call(&command, folder, &|| stop() || start.elapsed() > PROBE_PATIENCE);
        if !ending.succeeded() && !stop() {
            self.fault.get_or_init(|| ending.reason());
        }
    }

    /// Until `stop`, gives the service up once it no longer answers or no longer finishes anything.
    pub fn watch(&self, folder: &Path, stop: Stop<'_>) {
        let mut probed = Instant::now();
        while !stop() && self.fault().is_none() {
            std::thread::sleep(POLL);
            if self.waiting(|waiting| waiting.compiles > 0 && waiting.since.elapsed() > self.timeout) {
                let seconds = self.timeout.as_secs();
                self.fault
                    .get_or_init(|| format!("it finished nothing for {seconds} s; --remote-timeout sets this limit"));
            } else if probed.elapsed() > PROBE_INTERVAL {
                self.probe(folder, stop);
                probed = Instant::now();
            }
        }
    }

    fn waiting<T>(&self, work: impl FnOnce(&mut Waiting) -> T) -> T {
        work(&mut self.waiting.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The command that runs a tree's script. The key holds the toolchain's identity.
    pub fn command(&self, key: &str, output: &str) -> Vec<String> {
        let (salt, input, output) =
            (format!("--salt={key}"), format!("--input-path={TREE}:."), format!("--output-path={output}"));
        let files = ["--d=results", "--stdout-file=output.log", "--result-metadata-file=result.json"];
        let rest =
            [&[salt.as_str(), &input, &output][..], &files, &WORKER_VARIABLES, &["--", "/bin/sh", SCRIPT]].concat();
        [self.command.clone(), words(&rest)].concat()
    }

    /// Compiles the tree in `folder`.
    pub fn execute(&self, key: &str, output: &str, folder: &Path, stop: Stop<'_>) -> Reply {
        self.waiting(|waiting| {
            waiting.since = if waiting.compiles == 0 { Instant::now() } else { waiting.since };
            waiting.compiles += 1;
        });
        let mut command = self.command(key, output);
        let (mut ending, mut verdict) = self.attempt(&command, folder, stop);
        // A service may keep failures, though the cause was a worker's and has passed.
        if !ending.succeeded() && verdict["cachedResult"] == true {
            command.insert(1, "--skip-cache-lookup".to_owned());
            (ending, verdict) = self.attempt(&command, folder, stop);
        }
        self.waiting(|waiting| *waiting = Waiting { compiles: waiting.compiles - 1, since: Instant::now() });

        let (result, said) = (folder.join("results").join(output), read_text(&folder.join("output.log")));
        let reason = || Ending { status: ending.status, text: format!("{said}{}", ending.text) }.reason();
        match verdict["exitCode"].as_i64() {
            Some(0) if ending.succeeded() && result.is_file() => {
                Reply::Built { result, warnings: said, was_cached: verdict["cachedResult"] == true }
            }
            Some(status) if status != 0 && status != i64::from(WORKER_DIFFERS) => Reply::Failed(reason()),
            _ => Reply::Lost(reason()),
        }
    }

    fn attempt(&self, command: &[String], folder: &Path, stop: Stop<'_>) -> (Ending, Value) {
        // What an earlier attempt left must not pass for this one's.
        let _ = (std::fs::remove_file(folder.join("result.json")), std::fs::remove_dir_all(folder.join("results")));
        let ending = self.call(command, folder, stop);
        let mut result: Value = serde_json::from_str(&read_text(&folder.join("result.json"))).unwrap_or_default();
        (ending, result.get_mut("actionResultMetadata").map(Value::take).unwrap_or_default())
    }
}
