//! The second half of a build: execute, explain, and hand over.

mod handover;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::FxHashSet;

use self::handover::Handover;
use super::fall_back::suspect;
use super::{BuildOptions, BuildReport};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result, counted};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::execute::explain::{Explainer, with_causes};
use crate::execute::jobs::{self, Demand};
use crate::execute::ninja_log;
use crate::execute::ninja_run::{Ninja, Outcome};
use crate::execute::receipts::Receipts;
use crate::execute::run::Runner;
use crate::execute::timings::Timings;
use crate::host::environment::Environment;
use crate::host::observed;
use crate::host::resources::Resources;
use crate::manifest::Project;
use crate::options::Compiler;
use crate::plan::{Action, Plan, Prepared};
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::translate::Finding;

/// Untranslatable code. Only the compiler knows whether it is used, so its verdict sets the level.
pub fn blockers(prepared: &Prepared) -> impl Iterator<Item = &Finding> {
    prepared.findings().filter(|finding| !finding.blocks.is_empty())
}

pub fn demand(toolchain: &Toolchain, targets: &[Prepared]) -> Demand {
    let default_memory =
        toolchain.device.as_ref().map_or(jobs::HOST_JOB_MEMORY_MB, |device| device.profile.job_memory_mb);
    let memory_mb =
        targets.iter().map(|prepared| prepared.target.settings.job_memory_mb.unwrap_or(default_memory)).max();
    let mut threads = 1;
    if toolchain.backend.compiler() == Compiler::Nvcc {
        for Prepared { target, archs, .. } in targets {
            threads = threads.max(target.settings.device_flags.and(&toolchain.device_flags).threads(archs.len()));
        }
    }
    Demand { memory_mb: memory_mb.unwrap_or(default_memory), threads }
}

/// How a run with no error ended.
pub enum Ending {
    Finished,
    /// This file changed meanwhile, so the results may be of neither its old content nor its new.
    Disturbed(PathBuf),
}

pub struct Run<'a> {
    pub project: &'a Project,
    pub options: &'a BuildOptions,
    pub environment: &'a Environment,
    pub toolchain: &'a Toolchain,
    pub targets: &'a [Prepared],
    /// Units, with their targets, that an earlier failure pointed at.
    pub blamed: &'a [(usize, FileId)],
    pub demand: Demand,
    pub folder: &'a BuildFolder,
    pub ninja: &'a Path,
    pub timings: &'a Timings,
}

impl Run<'_> {
    /// Adds to `outcomes`. A shortcut that fails is no error, but keeps the products that need it from being made.
    pub fn run(
        &self,
        plan: &mut Plan,
        outcomes: &mut Vec<Outcome>,
        reporter: &mut dyn Reporter,
        report: &mut BuildReport,
    ) -> Result<Ending> {
        let order = self.order(plan);
        let (jobs, reason) = jobs::count(self.options.jobs, self.demand, Resources::measure(), self.environment)?;
        reporter.status("Running", format!("up to {} at once ({reason})", counted(jobs, "job")));
        let ninja = Ninja {
            program: self.ninja,
            environment: self.environment,
            jobs,
            keep_going: self.options.keep_going,
            interrupt: &self.options.interrupt,
        };

        let (toolchain, folder, timings) = (self.toolchain, self.folder, self.timings);
        let runner = Runner { execution: &self.options.execution, toolchain, folder, ninja, timings };
        runner.stage(plan, &order, reporter)?;
        let mut receipts = Receipts::open(&folder.path, &self.project.root, toolchain);
        receipts.update(plan)?;
        let is_stale = receipts.stale(plan);
        let stale: Vec<_> = order.into_iter().filter(|&index| is_stale[index]).collect();
        let ending = runner.run(plan, &stale, outcomes, reporter);
        timings.stage("verify");
        report.compiled += outcomes.iter().filter(|outcome| plan.actions[outcome.action].is_compile()).count();
        let ending = if stale.is_empty() { ending } else { ending.and(receipts.update(plan)) };

        let failed: FxHashSet<_> =
            outcomes.iter().filter(|outcome| outcome.failed).map(|outcome| outcome.action).collect();
        let retried: Vec<_> = outcomes.extract_if(.., |outcome| suspect(plan, outcome).is_some()).collect();
        let mut errors = self.explain(plan, outcomes, jobs, reporter);
        outcomes.extend(retried);
        ending?;
        if !failed.is_empty() && !self.options.keep_going {
            return Error::if_any(ErrorKind::Failed, errors).map(|()| Ending::Finished);
        }
        if failed.is_empty()
            && let Some(file) = receipts.disturbance(plan).or_else(|| self.changed_source())
        {
            return Ok(Ending::Disturbed(file));
        }
        let Self { project, options, environment, targets, .. } = *self;
        let handover =
            Handover { project, options, environment, toolchain, targets, folder, plan, receipts: &receipts };
        let has_news = handover.publish(&mut errors, reporter, report)?;
        Error::if_any(ErrorKind::Failed, errors)?;
        // A link may have read, by its path, an artifact that has only now been replaced.
        if has_news && failed.is_empty() && self.targets.len() > 1 {
            receipts.update(plan)?;
            if let Some(file) = receipts.disturbance(plan) {
                return Ok(Ending::Disturbed(file));
            }
        }
        reporter.diagnostics(receipts.doubts(plan).map(|(action, file)| {
            let message =
                format!("`{}` runs in every build, since what this file brings in is unknown", action.description);
            Diagnostic::note("untracked-input", message)
                .in_file(&plan.origins.of(&file.to_string_lossy()))
                .hint("a file that `.incbin` names is tracked if its whole path is one string")
        }));
        receipts.observe(plan);
        Ok(Ending::Finished)
    }

    /// A mirror is compiled in its sources' place, so no receipt shows that one of them has changed.
    fn changed_source(&self) -> Option<PathBuf> {
        let mirrored = self.targets.iter().filter(|prepared| prepared.mirror.is_some());
        let mut paths = mirrored.flat_map(|prepared| prepared.target.graph.files()).map(|(_, file)| &file.path);
        paths.find(|path| observed::has_changed(path)).cloned()
    }

    /// A source that is likely to fail goes first, so that it fails early; then what others wait for; then the longest.
    fn order(&self, plan: &Plan) -> Vec<usize> {
        // Against torch, a source's own size says little.
        let has_torch = self.targets.iter().any(|prepared| prepared.torch.is_some());
        let runs = if has_torch { ninja_log::last_runs(&self.folder.path) } else { Default::default() };
        let mut order: Vec<_> = (0..plan.actions.len()).collect();
        order.sort_by_cached_key(|&index| {
            let action = &plan.actions[index];
            let is_suspect = |(unit, _): &(_, _)| {
                self.blamed.contains(&(action.target, *unit)) || self.blockers_of(action).next().is_some()
            };
            let duration = runs.get(&action.output).map_or(Duration::MAX, |run| run.end - run.start);
            Reverse((action.unit.as_ref().is_some_and(is_suspect), action.reuse.is_some(), duration, action.weight))
        });
        order
    }

    /// With relocatable code, instructions are first assembled by the link.
    fn blockers_of(&self, action: &Action) -> impl Iterator<Item = &Finding> {
        let prepared = &self.targets[action.target];
        let unit = action.unit.as_ref().map(|(unit, _)| *unit);
        blockers(prepared)
            .filter(move |finding| unit.map_or(prepared.is_relocatable, |unit| finding.blocks.contains(&unit)))
    }

    /// Reports the warnings and returns the errors, each once however many passes and sources met it.
    fn explain(&self, plan: &Plan, outcomes: &[Outcome], jobs: usize, reporter: &mut dyn Reporter) -> Vec<Diagnostic> {
        let explainer = Explainer {
            root: &self.project.root,
            plan,
            targets: self.targets,
            toolchain: self.toolchain,
            environment: self.environment,
            jobs,
        };
        let mut all = Vec::new();
        for outcome in outcomes.iter().filter(|outcome| outcome.failed || !outcome.output.is_empty()) {
            let explained = explainer.explain(outcome);
            let suspects = self.blockers_of(&plan.actions[outcome.action]).filter(|_| outcome.failed);
            all.extend(with_causes(explained, suspects.map(|finding| &finding.diagnostic)));
        }
        all.extend(self.targets.iter().flat_map(blockers).map(|finding| finding.diagnostic.clone()));
        let mut seen = FxHashSet::default();
        all.retain(|found| match found.code {
            // A tool's own remarks are the same whichever source it was given.
            "tool-output" => seen.insert((None, None, format!("{}{:?}", found.message, found.detail))),
            _ => seen.insert((found.file.clone(), found.line, found.message.clone())),
        });
        let (errors, warnings): (Vec<_>, Vec<_>) = all.into_iter().partition(|found| found.level == Level::Error);
        reporter.diagnostics(warnings);
        explainer.conclude(errors, outcomes, self.folder, reporter)
    }
}
