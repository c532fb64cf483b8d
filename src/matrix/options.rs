//! Which jobs of a matrix to take, and how to build them.

use std::path::PathBuf;
use std::str::FromStr;

use crate::execute::options::Execution;
use crate::host::process::Interrupt;
use crate::manifest::matrix::Job;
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
    pub(super) number: usize,
    pub(super) count: usize,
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
    pub(super) fn keep(self, jobs: &mut Vec<Job>) {
        let mut names: Vec<_> = jobs.iter().map(|job| job.name.clone()).collect();
        names.sort();
        jobs.retain(|job| names.binary_search(&job.name).is_ok_and(|rank| rank % self.count + 1 == self.number));
    }
}
