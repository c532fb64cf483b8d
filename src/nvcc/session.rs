//! What the steps of one call share: its scratch folder, and the way that tools are run.

use std::path::Path;
use std::process::{Command, Stdio};

use super::answers;
use super::call::Call;
use crate::backend::plain_paths::is_plain;
use crate::backend::{Invocation, Options, response_file, words};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::event::{Event, Reporter};
use crate::host::environment::Environment;
use crate::host::process::{Reply, shell_line};
use crate::matrix_pass::StepwiseHipcc;
use crate::options::Role;
use crate::toolchain::archs::Arch;
use crate::toolkit::settings::Settings;

pub struct Session<'a> {
    pub call: &'a Call,
    pub settings: &'a Settings,
    pub environment: &'a Environment,
    pub reporter: &'a mut dyn Reporter,
    /// Its path is plain, and no other call has it.
    scratch: tempfile::TempDir,
}

impl<'a> Session<'a> {
    pub fn open(
        call: &'a Call,
        settings: &'a Settings,
        environment: &'a Environment,
        reporter: &'a mut dyn Reporter,
    ) -> Result<Self> {
        let given = environment.path("TMPDIR").and_then(|folder| folder.canonicalize().ok());
        let place = given.filter(|folder| is_plain(folder)).unwrap_or_else(|| "/tmp".into());
        let scratch =
            tempfile::Builder::new().prefix("kernelwright").tempdir_in(&place).cannot("create a folder in", &place)?;
        let mut session = Self { call, settings, environment, reporter, scratch };
        answers::variables(call, settings).into_iter().for_each(|line| session.show(line));
        Ok(session)
    }

    pub fn is_dry_run(&self) -> bool {
        self.call.flags.has(Role::DryRun)
    }

    pub fn is_verbose(&self) -> bool {
        self.is_dry_run() || self.call.flags.each().any(|flag| flag.role() == Role::Verbose && !flag.is_for_host())
    }

    fn show(&mut self, line: String) {
        if self.is_verbose() {
            self.reporter.report(Event::Command(line));
        }
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn scratch_file(&self, name: &str) -> String {
        self.scratch().join(name).display().to_string()
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<String> {
        let path = self.scratch_file(name);
        std::fs::write(&path, content).cannot("write", Path::new(&path)).map(|()| path)
    }

    /// Writes `text` to a file that the call names, or with none returns it for standard output.
    pub fn deliver(&self, file: Option<&str>, text: String) -> Result<String> {
        let Some(file) = file.filter(|file| *file != "-") else { return Ok(text) };
        if !self.is_dry_run() {
            std::fs::write(self.environment.absolute(Path::new(file)), text).cannot("write", Path::new(file))?;
        }
        Ok(String::new())
    }

    /// What every call of hipcc starts from.
    pub fn hipcc_options(&self) -> Options {
        Options { archs: self.settings.archs.iter().map(Arch::named).collect(), ..Options::default() }
    }

    /// Runs a tool whose messages go straight to the user.
    pub fn run(&mut self, words: &[String]) -> Result<()> {
        let Some(mut command) = self.command(words) else { return Ok(()) };
        let status = command.status().cannot("run", Path::new(&words[0]))?;
        if status.success() {
            return Ok(());
        }
        Err(Diagnostic::error("tool-output", format!("{} failed, with {status}", words[0])).failure())
    }

    /// Runs hipcc with these variables too, and returns its messages.
    pub fn run_hipcc(&mut self, invocation: Invocation, variables: &[String], takes_pass: bool) -> Result<Reply> {
        let Invocation { environment, mut head, movable, tail, .. } = invocation;
        // Since 20, clang's own choice is a driver that registers kernels only if it does the final link itself.
        head.extend(self.settings.clang.is_some_and(|major| major >= 20).then(|| "--no-offload-new-driver".to_owned()));
        // hipcc would give the user's text to a shell.
        let rest = [movable, tail].concat();
        let file = self.write("arguments", response_file(&rest))?;
        self.show(format!("cat {file}: {}", shell_line(&rest)));
        let line = [words(&["env"]), environment, variables.to_vec(), head, vec![format!("@{file}")]].concat();
        let Some(mut command) = self.command(&line) else { return Ok(Reply { success: true, text: String::new() }) };
        if takes_pass {
            let (environment, scratch) = (self.environment, self.scratch());
            let working_directory = environment.working_directory();
            let ending = StepwiseHipcc { environment, working_directory, scratch, stop: &|| false }.run(&line);
            return Ok(Reply { success: ending.succeeded(), text: ending.text });
        }
        let output =
            command.stdout(Stdio::inherit()).stderr(Stdio::piped()).output().cannot("run", Path::new("hipcc"))?;
        Ok(Reply { success: output.status.success(), text: String::from_utf8_lossy(&output.stderr).into_owned() })
    }

    /// `None` in a dry run.
    fn command(&mut self, words: &[String]) -> Option<Command> {
        self.show(shell_line(words));
        let mut command = self.environment.command(&words[0]);
        // clang makes paths absolute from this variable, which may lead through a link.
        command.args(&words[1..]).env("PWD", self.environment.working_directory());
        (!self.is_dry_run()).then_some(command)
    }
}
