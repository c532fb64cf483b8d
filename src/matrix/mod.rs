//! A project's CI matrix: listing its jobs for a CI service, and building them here.
//!
//! ```no_run
//! use kernelwright::matrix::{Matrix, MatrixOptions};
//! use kernelwright::{Environment, Event};
//!
//! let (options, environment) = (MatrixOptions::new("kernels"), Environment::capture()?);
//! let matrix = Matrix::open(&options, &environment)?;
//! let reports: Vec<_> = matrix.jobs().iter().map(|job| matrix.run(job, &mut |_: Event| {})).collect();
//! println!("{}", matrix.write_junit(&reports, &mut |_: Event| {})?.display());
//! # Ok::<(), kernelwright::Error>(())
//! ```

mod github;
mod gitlab;
mod junit;
mod run;
#[cfg(feature = "simulator")]
mod test;
mod toolkits;

use std::path::PathBuf;
use std::str::FromStr;

pub use self::github::{check_for_github, github_annotations, github_matrix};
pub use self::gitlab::gitlab_pipeline;
pub use self::run::{JobReport, JobStatus};
use crate::diagnostic::{Diagnostic, Result};
use crate::execute::options::Execution;
use crate::host::environment::Environment;
use crate::host::process::Interrupt;
use crate::manifest::Project;
pub use crate::manifest::matrix::Job;
use crate::out_folder::OutFolder;
use crate::vocabulary::Backend;

/// Which jobs to take, and how to build them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MatrixOptions {
    /// A folder with or without a manifest, or one source.
    pub path: PathBuf,
    /// Only the jobs of these backends; empty for all.
    pub backends: Vec<Backend>,
    /// Only the jobs of these names; empty for all.
    pub names: Vec<String>,
    /// Only this part of the jobs that are left.
    pub shard: Option<Shard>,
    /// Each job builds in a folder of its own below this.
    pub out: OutFolder,
    /// Where the JUnit report goes. `None` puts it below `out`.
    pub junit: Option<PathBuf>,
    /// More toolkits to choose from, or folders that hold some.
    pub toolchains: Vec<PathBuf>,
    /// Skips a job whose toolkit is missing, instead of failing it.
    pub allow_missing: bool,
    /// Installs missing toolkits.
    pub install: bool,
    /// Commands to run at once. `None` fits the machine.
    pub jobs: Option<usize>,
    /// Debug information, and no optimisation.
    pub debug: bool,
    /// torch's package folder, for extensions.
    pub torch: Option<PathBuf>,
    /// Where the commands run, and what is recorded of them.
    pub execution: Execution,
    /// Stops the builds when it is set.
    pub interrupt: Interrupt,
}

impl MatrixOptions {
    /// Every job of `path`, with every default.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

/// One of several parts that together hold each job once, written `2/3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write I/N with I from 1 to N, such as 2/3".to_owned()),
        }
    }
}

impl Shard {
    /// Jobs are dealt out in the order of their names, so neither the machine nor the manifest's order matters.
    fn keep(self, jobs: &mut Vec<Job>) {
        let mut names: Vec<_> = jobs.iter().map(|job| job.name.clone()).collect();
        names.sort();
        jobs.retain(|job| names.binary_search(&job.name).is_ok_and(|rank| rank % self.count + 1 == self.number));
    }
}

/// The jobs that some options choose.
#[derive(Debug)]
pub struct Matrix<'a> {
    options: &'a MatrixOptions,
    environment: &'a Environment,
    project: Project,
    toolchains: Vec<PathBuf>,
    jobs: Vec<Job>,
}

impl<'a> Matrix<'a> {
    /// Reads the manifest. It needs no toolchain, and writes nothing.
    pub fn open(options: &'a MatrixOptions, environment: &'a Environment) -> Result<Self> {
        let project = Project::open(&options.path, environment)?;
        let mut jobs = project.matrix_jobs()?;
        #[cfg(feature = "simulator")]
        test::check(&jobs, &project)?;
        keep_named(&mut jobs, &options.names, "job", |job| job.name.clone())?;
        let backends: Vec<_> = options.backends.iter().map(Backend::to_string).collect();
        keep_named(&mut jobs, &backends, "job for", |job| job.backend.to_string())?;
        options.shard.inspect(|shard| shard.keep(&mut jobs));
        options.junit.iter().try_for_each(|file| junit::check_replaceable(&environment.absolute(file)))?;
        let toolchains = toolkits::named_roots(&options.toolchains, environment)?;
        Ok(Self { options, environment, project, toolchains, jobs })
    }

    /// In the manifest's order. Only a shard can have none.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }
}

fn keep_named(jobs: &mut Vec<Job>, wanted: &[String], noun: &str, name: impl Fn(&Job) -> String) -> Result<()> {
    let mut known: Vec<_> = jobs.iter().map(&name).collect();
    known.dedup();
    if let Some(unknown) = wanted.iter().find(|wanted| !known.contains(wanted)) {
        let message = format!("the matrix has no {noun} `{unknown}`");
        return Err(Diagnostic::error("unknown-job", message).suggest(unknown, &known).misuse());
    }
    jobs.retain(|job| wanted.is_empty() || wanted.contains(&name(job)));
    Ok(())
}
