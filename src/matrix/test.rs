//! The part of a test job that follows its build.

use std::ffi::OsString;

use super::chosen_jobs::Matrix;
use crate::binary::is_program;
use crate::build::{BuildOptions, BuildReport};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::process::shell_line;
use crate::manifest::matrix::Job;
use crate::manifest::{MANIFEST_FILE, Project};
use crate::simulate::{Setting, SimulateOptions, check_arch, simulate};

/// Refuses a test job that could never pass, before any runner builds it.
pub fn check(jobs: &[Job], project: &Project) -> Result<()> {
    let mut archs = jobs.iter().filter(|job| job.simulate.is_some()).flat_map(|job| &job.archs);
    archs.try_for_each(|arch| check_arch(arch)).map_err(|mut error| {
        error.diagnostics[0].file = Some(project.root.join(MANIFEST_FILE));
        error
    })
}

impl Matrix<'_> {
    /// Runs every command, even after one has failed.
    pub(super) fn test(
        &self,
        job: &Job,
        options: &BuildOptions,
        built: &BuildReport,
        environment: &Environment,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        let commands: Vec<Vec<OsString>> = match job.simulate.as_deref().unwrap_or_default() {
            [] => built.artifacts.iter().filter(|path| is_program(path)).map(|path| vec![path.into()]).collect(),
            words => vec![words.iter().map(OsString::from).collect()],
        };
        if commands.is_empty() {
            return Err(Diagnostic::error("no-executable", "the build makes no executable to test")
                .hint("give the test a `command`, or a target the kind `executable`")
                .misuse());
        }
        let mut environment = environment.clone();
        environment.set("KERNELWRIGHT_BUILD_FOLDER", options.folder(&self.project, &environment)?);
        environment.set("KERNELWRIGHT_JOB_ARCHS", &job.archs[0]);
        let mut failures = Vec::new();
        for command in commands {
            let line = shell_line(command.iter().map(|word| word.to_string_lossy()));
            reporter.status("Running", format!("{line} on a simulated {}", job.archs[0]));
            let options = SimulateOptions {
                interrupt: options.interrupt.clone(),
                setting: Setting { folder: Some(self.project.root.clone()), is_in_background: true },
                ..SimulateOptions::new(&job.archs[0], command)
            };
            let ending = simulate(&options, &environment, reporter)?;
            failures.extend(ending.problems);
            if ending.status != 0 {
                failures.push(Diagnostic::error("test-failed", format!("{line} ends with status {}", ending.status)));
            }
        }
        Error::if_any(ErrorKind::Failed, failures)
    }
}
