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

mod chosen_jobs;
mod github;
mod gitlab;
mod junit;
mod options;
mod run;
#[cfg(feature = "simulator")]
mod test;
mod toolkits;

pub use self::chosen_jobs::Matrix;
pub use self::github::{check_for_github, github_annotations, github_matrix};
pub use self::gitlab::gitlab_pipeline;
pub use self::options::{MatrixOptions, Shard};
pub use self::run::{JobReport, JobStatus};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::manifest::Project;
pub use crate::manifest::matrix::Job;
use crate::vocabulary::Backend;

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
