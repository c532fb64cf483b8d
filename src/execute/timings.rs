//! Where a build's time went.

use std::path::Path;

use super::options::Execution;
use crate::diagnostic::Result;
use crate::event::Reporter;

#[derive(Debug)]
pub struct Timings {}

impl Timings {
    pub fn start(_execution: &Execution) -> Self {
        Self {}
    }

    /// Ends the stage before, and begins this one.
    pub fn stage(&self, _name: &'static str) {}

    /// Runs when a build that got as far as its commands has ended, well or not.
    pub fn finish(&self, _build_folder: &Path, _reporter: &mut dyn Reporter) -> Result<()> {
        Ok(())
    }
}
