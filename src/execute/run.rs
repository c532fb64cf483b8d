//! Writes a plan into its build folder, and runs it.

use std::path::Path;

use super::build_folder::BuildFolder;
use super::ninja_file;
use super::ninja_run::{Ninja, Outcome};
use super::options::Execution;
use super::timings::Timings;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::plan::{Plan, Prepared, compile_commands};
use crate::toolchain::Toolchain;

pub struct Runner<'a> {
    pub root: &'a Path,
    pub execution: &'a Execution,
    pub toolchain: &'a Toolchain,
    pub targets: &'a [Prepared],
    pub folder: &'a BuildFolder,
    pub ninja: Ninja<'a>,
    pub timings: &'a Timings,
}

impl Runner<'_> {
    /// Writes the plan's files. The actions will start in the order of `order`. An error leaves the products alone.
    pub fn stage(self, plan: &mut Plan, order: &[usize], reporter: &mut dyn Reporter) -> Result<Self> {
        self.timings.stage("stage");
        let mut files = std::mem::take(&mut plan.files);
        files.extend(ninja_file::files(plan, order).chain([compile_commands::file(plan, &self.folder.path)]));
        self.folder.update(&files, &plan.scopes, reporter)?;
        Ok(self)
    }

    /// Fills `outcomes`. A failed action is no error here.
    pub fn run(self, plan: &Plan, outcomes: &mut Vec<Outcome>, reporter: &mut dyn Reporter) -> Result<()> {
        self.timings.stage("execute");
        self.ninja.run(self.folder, plan, outcomes, reporter)
    }
}
