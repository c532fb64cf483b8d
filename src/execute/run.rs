//! Writes a plan into its build folder, and runs it.

use std::time::Instant;

use super::build_folder::BuildFolder;
use super::ninja_run::{Ninja, Outcome, Pass};
use super::options::Execution;
use super::timings::Timings;
use super::{ninja_file, sharing};
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::plan::{Plan, compile_commands};
use crate::toolchain::Toolchain;

pub struct Runner<'a> {
    pub execution: &'a Execution,
    pub toolchain: &'a Toolchain,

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
        files.extend(self.timings.file());
        self.folder.update(&files, &plan.scopes, reporter)?;
        self.timings.own_file();
        Ok(self)
    }

    /// Fills `outcomes`. A failed action is no error here.
    pub fn run(self, plan: &Plan, outcomes: &mut Vec<Outcome>, reporter: &mut dyn Reporter) -> Result<()> {
        self.timings.stage("execute");
        if self.execution.cache || self.execution.remote.is_some() {
            return sharing::run(&self, plan, outcomes, reporter);
        }
        self.run_ninja(plan, Pass::default(), outcomes, reporter)
    }

    pub(super) fn run_ninja(
        &self,
        plan: &Plan,
        pass: Pass<'_>,
        outcomes: &mut Vec<Outcome>,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        let (start, known) = (Instant::now(), outcomes.len());
        let ending = self.ninja.run(self.folder, plan, pass, outcomes, reporter);
        let succeeded = outcomes[known..].iter().filter(|outcome| !outcome.failed);
        self.timings.add_ninja_run(start, &self.folder.path, succeeded.map(|outcome| &plan.actions[outcome.action]));
        ending
    }
}
