//! Runs ninja, and reads from its output how each action ended.

use std::io::{BufRead, BufReader, PipeReader};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::build_folder::BuildFolder;
use super::matrix_pass::PASS_VARIABLE;
use super::messages::nvcc_pass;
use super::ninja_file::{STALE_PART_FILE, STARTED_VARIABLE, STATUS_PREFIX, TAKE_VARIABLE};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::event::{Event, Reporter};
use crate::host::descendants::Descendants;
use crate::host::environment::Environment;
use crate::host::process::{Interrupt, spawn_attached, terminate};
use crate::plan::Plan;

/// With no terminal, ninja prints this line as an action ends, and the action's output after it.
const PROGRESS_PREFIX: &str = "kernelwright: finished ";
/// How the lines start that `-v` adds to nvcc's output.
const NVCC_STEP: &str = "#$ ";
const NVCC_END: &str = "# --error ";
const POLL: Duration = Duration::from_millis(50);

/// An action that ran.
#[derive(Debug)]
pub struct Outcome {
    pub action: usize,
    pub failed: bool,
    pub exit_status: Option<i32>,
    pub output: String,
    /// The architecture that nvcc last said it was compiling for.
    pub nvcc_pass: Option<String>,
}

#[derive(Debug)]
pub struct Ninja<'a> {
    pub program: &'a Path,
    pub environment: &'a Environment,
    pub jobs: usize,
    pub keep_going: bool,
    pub interrupt: &'a Interrupt,
}

/// What sets one run of ninja apart from the plain one.
#[derive(Clone, Copy, Default)]
pub struct Pass<'a> {
    /// More options, and the outputs to build if not all.
    pub arguments: &'a [&'a str],
    /// The value of [`STARTED_VARIABLE`].
    pub started: &'a str,
    /// The value of [`TAKE_VARIABLE`].
    pub take: &'a str,
    /// The value of [`PASS_VARIABLE`].
    pub matrix_service: Option<&'a Path>,
    /// Is told of each action once its output is complete.
    pub observer: Option<&'a dyn Fn(&Outcome)>,
}

impl Ninja<'_> {
    /// Fills `outcomes`. An error means that ninja did not finish, for a reason other than a failed action.
    pub fn run(
        &self,
        folder: &BuildFolder,
        plan: &Plan,
        pass: Pass<'_>,
        outcomes: &mut Vec<Outcome>,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        self.interrupt.check()?;
        let (reader, writer) = std::io::pipe().cannot("run", self.program)?;
        let mut command = self.environment.command(self.program);
        command.args([
            "-f",
            STALE_PART_FILE,
            "-j",
            &self.jobs.to_string(),
            "-k",
            if self.keep_going { "0" } else { "1" },
            "-d",
            "keepdepfile",
        ]);
        command
            .args(pass.arguments)
            .current_dir(&folder.path)
            .env(TAKE_VARIABLE, pass.take)
            .env(STARTED_VARIABLE, pass.started)
            .env(PASS_VARIABLE, pass.matrix_service.unwrap_or(Path::new("")))
            .env("NINJA_STATUS", format!("{PROGRESS_PREFIX}%f %t "))
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NVCC_CCBIN");
        // If we are killed, ninja keeps the lock until it has stopped its compilers. They do not inherit it.
        command.stdin(folder.share_lock()?).stderr(writer.try_clone().cannot("run", self.program)?).stdout(writer);
        let compilers = Descendants::of(&mut command).cannot("run", self.program)?;
        let mut child = spawn_attached(&mut command)?;
        drop(command);

        let mut log = Log::new(plan, pass.observer);
        let (lines, mut is_stopping) = (read_lines(reader), false);
        loop {
            match lines.recv_timeout(POLL) {
                Ok(line) => log.read(&line, reporter),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if self.interrupt.is_requested() && !std::mem::replace(&mut is_stopping, true) {
                terminate(&child);
            }
        }
        let status = child.wait().cannot("run", self.program);
        // Ninja signals the compilers, but waits only for the shells that started them.
        if self.interrupt.is_requested() {
            compilers.end();
        }
        // A ninja that was killed may not have said that its last action failed.
        if status.as_ref().is_ok_and(|status| status.code().is_some()) {
            log.end_action();
        }
        let has_failure = log.outcomes.iter().any(|outcome| outcome.failed);
        outcomes.append(&mut log.outcomes);
        let status = status?;
        self.interrupt.check()?;
        if status.success() || (status.code().is_some() && has_failure) {
            return Ok(());
        }
        Err(Diagnostic::error("ninja-failed", format!("ninja stopped ({status})"))
            .detail(log.own_messages)
            .hint("build again; finished work is kept")
            .failure())
    }
}

fn read_lines(pipe: PipeReader) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(pipe).split(b'\n').map_while(std::io::Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
    });
    receiver
}

struct Log<'a> {
    plan: &'a Plan,
    by_output: FxHashMap<&'a str, usize>,
    outcomes: Vec<Outcome>,
    observer: Option<&'a dyn Fn(&Outcome)>,
    own_messages: String,
    /// Ninja repeats a failed command on the line after `FAILED:`.
    expects_command: bool,
}

impl<'a> Log<'a> {
    fn new(plan: &'a Plan, observer: Option<&'a dyn Fn(&Outcome)>) -> Self {
        let by_output = plan.actions.iter().map(|action| action.output.as_str()).zip(0..).collect();
        Self { plan, by_output, outcomes: Vec::new(), observer, own_messages: String::new(), expects_command: false }
    }

    fn end_action(&self) {
        if let Some((observer, outcome)) = self.observer.zip(self.outcomes.last()) {
            observer(outcome);
        }
    }

    fn progress(&self, line: &str) -> Option<(usize, usize, usize)> {
        let mut words = line.strip_prefix(PROGRESS_PREFIX)?.split(' ');
        Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?, *self.by_output.get(words.next()?)?))
    }

    fn read(&mut self, line: &str, reporter: &mut dyn Reporter) {
        if std::mem::take(&mut self.expects_command) {
            return;
        }
        if let Some((finished, total, action)) = self.progress(line) {
            self.end_action();
            self.outcomes.push(Outcome {
                action,
                failed: false,
                exit_status: None,
                output: String::new(),
                nvcc_pass: None,
            });
            return reporter.report(Event::Progress {
                finished,
                total,
                description: self.plan.actions[action].description.clone(),
            });
        }
        match self.outcomes.last_mut().filter(|_| !line.starts_with("ninja: ")) {
            None => self.own_messages.extend([line, "\n"]),
            Some(outcome) if line.starts_with("FAILED: ") && outcome.output.is_empty() && !outcome.failed => {
                (outcome.failed, self.expects_command) = (true, true);
            }
            Some(outcome) if line.starts_with(NVCC_STEP) || line.starts_with(NVCC_END) => {
                // With `--threads`, other steps may follow the one that has failed.
                if line.starts_with(NVCC_STEP) && !outcome.output.contains("error") {
                    outcome.nvcc_pass = nvcc_pass(line);
                }
            }
            Some(outcome) => {
                let (text, status) = line.split_once(STATUS_PREFIX).unwrap_or((line, ""));
                outcome.exit_status = status.parse().ok().or(outcome.exit_status);
                outcome.output.extend([text, "\n"]);
            }
        }
    }
}
