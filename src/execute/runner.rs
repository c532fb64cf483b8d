//! What running a plan needs, with or without a cache.

use std::path::Path;
use std::time::Instant;

use super::build_folder::BuildFolder;
use super::matrix_pass;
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
        let mut run = |pass: Pass<'_>| self.ninja.run(self.folder, plan, pass, outcomes, reporter);
        let ending = if plan.actions.iter().any(|action| action.takes_matrix_pass) {
            let served = |folder: &Path| run(Pass { matrix_service: Some(folder), ..pass });
            matrix_pass::serve(self.ninja.environment, &self.folder.path, self.ninja.interrupt, served).flatten()
        } else {
            run(pass)
        };
        let succeeded = outcomes[known..].iter().filter(|outcome| !outcome.failed);
        self.timings.add_ninja_run(start, &self.folder.path, succeeded.map(|outcome| &plan.actions[outcome.action]));
        ending
    }
}
