//! What running a plan needs, with or without a cache.

use std::time::Instant;

use super::build_folder::BuildFolder;
use super::ninja_run::{Ninja, Outcome, Pass};
use super::options::Execution;
use super::timings::Timings;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::plan::Plan;
use crate::toolchain::Toolchain;

pub struct Runner<'a> {
    pub execution: &'a Execution,
    pub toolchain: &'a Toolchain,
    pub folder: &'a BuildFolder,
    pub ninja: Ninja<'a>,
    pub timings: &'a Timings,
}

impl Runner<'_> {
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
