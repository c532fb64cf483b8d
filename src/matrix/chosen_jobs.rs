//! The jobs that some options choose, and what building them needs.

use std::path::PathBuf;

use super::options::MatrixOptions;
use crate::host::environment::Environment;
use crate::manifest::Project;
use crate::manifest::matrix::Job;

/// The jobs that some options choose.
#[derive(Debug)]
pub struct Matrix<'a> {
    pub(super) options: &'a MatrixOptions,
    pub(super) environment: &'a Environment,
    pub(super) project: Project,
    pub(super) toolchains: Vec<PathBuf>,
    pub(super) jobs: Vec<Job>,
}
