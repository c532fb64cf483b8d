//! Writes a plan into its build folder, and runs it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::ninja_file::{self, NINJA_OWN_FILES, STALE_PART_FILE, WHOLE_PLAN_FILE};
use super::ninja_run::{Outcome, Pass};
pub use super::runner::Runner;
use super::{receipts, sharing};
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::host::owned_tree::{self, Output};
use crate::plan::{Action, Plan, compile_commands};

impl Runner<'_> {
    /// Writes the plan's files, and removes those of earlier plans.
    pub fn stage(&self, plan: &mut Plan, order: &[usize], reporter: &mut dyn Reporter) -> Result<()> {
        self.timings.stage("stage");
        let mut files = std::mem::take(&mut plan.files);
        files.push(Output::bytes(WHOLE_PLAN_FILE, ninja_file::text(plan, order)));
        files.push(compile_commands::file(plan, &self.folder.path));
        files.extend(self.timings.file());

        let products = plan.products.iter().map(|product| product.path.clone());
        let kept: FxHashSet<_> = plan.actions.iter().flat_map(Action::written_files).chain(products).collect();
        let scopes: FxHashSet<_> = plan.scopes.iter().map(PathBuf::as_path).collect();
        let is_unwanted = |path: &Path| !kept.contains(path) && path.ancestors().any(|folder| scopes.contains(folder));
        self.folder.update_where(&files, is_unwanted, reporter)?;
        self.timings.own_file();
        Ok(())
    }

    /// Runs the `stale` actions, starting them in that order, and fills `outcomes`. A failed action is no error here.
    pub fn run(
        &self,
        plan: &Plan,
        stale: &[usize],
        outcomes: &mut Vec<Outcome>,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        self.timings.stage("execute");
        let mut started = String::new();
        if !stale.is_empty() {
            let written: Vec<_> = stale.iter().flat_map(|&index| plan.actions[index].written_files()).collect();
            let mut files: Vec<_> = written.iter().map(Output::produced).collect();
            files.extend(NINJA_OWN_FILES.map(Output::produced));
            files.push(Output::bytes(STALE_PART_FILE, ninja_file::text(plan, stale)));
            self.folder.update(&files, &[], reporter)?;
            owned_tree::make_way(&self.folder.path, &written)?;
            started = receipts::start_of_run();
        }
        let pass = Pass { started: &started, ..Pass::default() };
        if self.execution.cache || self.execution.remote.is_some() {
            return sharing::run(self, plan, stale, pass, outcomes, reporter);
        }
        if stale.is_empty() { Ok(()) } else { self.run_ninja(plan, pass, outcomes, reporter) }
    }
}
