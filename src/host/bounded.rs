//! Runs a tool that may never end.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::diagnostic::Diagnostic;
use crate::host::environment::Environment;
use crate::host::process::{GRACE, spawn_attached};

const LONGEST_POLL: Duration = Duration::from_millis(20);
const REASON_LINES: usize = 6;

/// Says whether a tool is no longer worth waiting for.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

#[derive(Debug)]
pub struct Ending {
    /// `None` if it did not start, or did not end by itself.
    pub status: Option<i32>,
    /// Standard output and standard error.
    pub text: String,
}

impl Ending {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// The end of what it said, for a message.
    pub fn reason(&self) -> String {
        let lines: Vec<_> = self.text.lines().filter(|line| !line.trim().is_empty()).collect();
        match (lines.as_slice(), self.status) {
            ([], None) => "it gave no answer".to_owned(),
            ([], Some(status)) => format!("it ended with status {status}"),
            _ => lines[lines.len().saturating_sub(REASON_LINES)..].join("\n"),
        }
    }
}

/// The output goes to the file `log`, since a server that the tool starts would keep a pipe open.
pub fn run(command: &mut Command, log: &Path, stop: Stop<'_>) -> Ending {
    let mut start = || -> Result<Child, Box<dyn std::error::Error>> {
        let file = File::create(log)?;
        Ok(spawn_attached(command.stderr(file.try_clone()?).stdout(file).process_group(0))?)
    };
    let mut child = match start() {
        Ok(child) => child,
        Err(cause) => return Ending { status: None, text: cause.to_string() },
    };
    let status = wait(&mut child, stop).unwrap_or_else(|| {
        // These fail only if the group has already gone.
        let _ = kill_process_group(Pid::from_child(&child), Signal::TERM);
        let asked = Instant::now();
        if wait(&mut child, &|| asked.elapsed() > GRACE).is_none() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.wait();
        }
        None
    });
    Ending { status, text: read_text(log) }
}

/// Likewise, for at most `limit`.
pub fn run_for(limit: Duration, command: &mut Command, log: &Path, stop: Stop<'_>) -> Ending {
    let start = Instant::now();
    run(command, log, &|| stop() || start.elapsed() > limit)
}

/// A tool's words; none if it left no file.
pub fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// `None` if `stop` came first.
fn wait(child: &mut Child, stop: Stop<'_>) -> Option<Option<i32>> {
    let mut pause = Duration::from_millis(1);
    loop {
        match child.try_wait() {
            Ok(Some(status)) => return Some(status.code()),
            Ok(None) if !stop() => std::thread::sleep(pause),
            _ => return None,
        }
        pause = LONGEST_POLL.min(pause * 2);
    }
}

/// The program that a variable names. One that points at nothing is an error.
pub fn program_from(variable: &str, environment: &Environment) -> crate::diagnostic::Result<Option<PathBuf>> {
    let find = |name: String| {
        environment.program(&name).ok_or_else(|| {
            Diagnostic::error("bad-variable", format!("{variable} is `{name}`, but there is no such program"))
                .hint("set it to the program's path, or unset it")
                .failure()
        })
    };
    environment.text(variable).map(find).transpose()
}
