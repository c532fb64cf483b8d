//! Builds one job.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::chosen_jobs::Matrix;
use super::toolkits::{self, Choice};
use crate::build::{BuildOptions, BuildReport, build};
use crate::diagnostic::{Diagnostic, Error, Level, Result};
use crate::event::{Event, Reporter};
use crate::manifest::matrix::Job;

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JobStatus {
    /// It was built and verified, and passed its tests if it has any.
    Passed,
    /// It was not.
    Failed,
    /// Its toolkit is missing, and that was allowed.
    Skipped,
}

impl fmt::Display for JobStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        })
    }
}

/// What became of a job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobReport {
    /// The job.
    pub job: Job,
    /// How it ended.
    pub status: JobStatus,
    /// The device compiler that it took, such as `hipcc 6.4`.
    pub toolchain: Option<String>,
    /// How far the build got.
    pub build: BuildReport,
    /// Its warnings, which were reported too.
    pub warnings: Vec<Diagnostic>,
    /// Why it failed.
    pub error: Option<Error>,
    /// How long it took.
    pub duration: Duration,
}

impl JobReport {
    /// Its errors, and then its warnings.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.error.iter().flat_map(|error| &error.diagnostics).chain(&self.warnings)
    }

    /// Why it failed or was skipped.
    pub fn cause(&self) -> Option<&Diagnostic> {
        self.diagnostics().next().filter(|_| self.status != JobStatus::Passed)
    }
}

impl Matrix<'_> {
    /// Builds a job with the whole job limit, so jobs that run one after another keep to it together.
    pub fn run(&self, job: &Job, reporter: &mut dyn Reporter) -> JobReport {
        let start = Instant::now();
        let mut report = JobReport {
            job: job.clone(),
            status: JobStatus::Failed,
            toolchain: None,
            build: BuildReport::default(),
            warnings: Vec::new(),
            error: None,
            duration: Duration::ZERO,
        };
        let mut warnings = Vec::new();
        let mut keeping_warnings = |event: Event| {
            if let Event::Diagnostic(diagnostic @ Diagnostic { level: Level::Warning, .. }) = &event {
                warnings.push(diagnostic.clone());
            }
            reporter.report(event);
        };
        match self.attempt(&mut report, &mut keeping_warnings) {
            Ok(status) => report.status = status,
            Err(error) => report.error = Some(error),
        }
        JobReport { warnings, duration: start.elapsed(), ..report }
    }

    fn attempt(&self, report: &mut JobReport, reporter: &mut dyn Reporter) -> Result<JobStatus> {
        let (job, given) = (&report.job, self.options);
        given.interrupt.check()?;
        let environment = match toolkits::choose(self, job, reporter)? {
            Choice::Found { environment, toolchain } => {
                report.toolchain = toolchain;
                environment
            }
            Choice::Missing(missing) if given.allow_missing => {
                reporter.diagnostics([Diagnostic { level: Level::Warning, ..missing }]);
                return Ok(JobStatus::Skipped);
            }
            Choice::Missing(missing) => return Err(missing.failure()),
        };
        let options = BuildOptions {
            archs: job.archs.clone(),
            out: given.out.clone(),
            variant: Some(job.name.clone()),
            jobs: given.jobs,
            keep_going: true,
            debug: given.debug,
            install: given.install,
            torch: given.torch.clone(),
            execution: given.execution.clone(),
            interrupt: given.interrupt.clone(),
            default_kind: job
                .simulate
                .as_ref()
                .filter(|command| command.is_empty())
                .map(|_| crate::vocabulary::Kind::Executable),
            ..BuildOptions::new(&given.path, job.backend)
        };
        let result = build(&options, &environment, reporter);
        report.build = result.as_ref().unwrap_or_else(|failure| &failure.report).clone();
        result.map_err(|failure| failure.error)?;
        if job.simulate.is_some() {
            self.test(job, &options, &report.build, &environment, reporter)?;
        }
        Ok(JobStatus::Passed)
    }

    #[cfg(not(feature = "simulator"))]
    fn test(
        &self,
        _: &Job,
        _: &BuildOptions,
        _: &BuildReport,
        _: &crate::host::environment::Environment,
        _: &mut dyn Reporter,
    ) -> Result<()> {
        Err(Diagnostic::error("no-simulator", "a test job needs kernelwright's feature `simulator`").failure())
    }
}
