//! The second half of a build: execute, explain, verify, and hand over.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::build::{BuildOptions, BuildReport};
use super::fall_back::suspect;
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result, counted};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::execute::explain::Explainer;
use crate::execute::jobs::{self, Demand};
use crate::sources::graph::FileId;

use crate::execute::ninja_log;
use crate::execute::ninja_run::{Ninja, Outcome};
use crate::execute::run::Runner;
use crate::execute::timings::Timings;
use crate::host::environment::Environment;
use crate::host::resources::Resources;
use crate::plan::{Action, Plan, Prepared, Product};
use crate::toolchain::Toolchain;
use crate::translate::Finding;
use crate::verify;
use crate::vocabulary::Backend;

/// Untranslatable code. Only the compiler knows whether it is used, so its verdict sets the level.
pub fn blockers(prepared: &Prepared) -> impl Iterator<Item = &Finding> {
    prepared.mirror.iter().flat_map(|mirror| &mirror.translation.findings).filter(|finding| !finding.blocks.is_empty())
}

pub fn demand(toolchain: &Toolchain, targets: &[Prepared], environment: &Environment) -> Result<Demand> {
    let default_memory =
        toolchain.device.as_ref().map_or(jobs::HOST_JOB_MEMORY_MB, |device| device.profile.job_memory_mb);
    let memory_mb =
        targets.iter().map(|prepared| prepared.target.settings.job_memory_mb.unwrap_or(default_memory)).max();
    let mut threads = 1;
    if let Some(nvcc) = toolchain.device.as_ref().filter(|_| toolchain.backend == Backend::Cuda) {
        let (before, after) = (environment.words("NVCC_PREPEND_FLAGS")?, environment.words("NVCC_APPEND_FLAGS")?);
        for Prepared { target, archs, .. } in targets {
            let flags = [before.as_slice(), &target.settings.device_flags, &nvcc.flags, &after].concat();
            threads = threads.max(jobs::nvcc_threads(&flags, archs.len()));
        }
    }
    Ok(Demand { memory_mb: memory_mb.unwrap_or(default_memory), threads })
}

pub struct Run<'a> {
    pub root: &'a Path,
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
    ) -> Result<()> {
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
        let runner = runner.stage(plan, &order, reporter)?;
        // A failure that has just been seen need not be waited for again, unless there is more to try.
        outcomes.retain(|outcome| !(outcome.failed && self.options.keep_going));
        let has_failed = outcomes.iter().any(|outcome| outcome.failed);
        let ending = if has_failed { Ok(()) } else { runner.run(plan, outcomes, reporter) };
        timings.stage("verify");
        report.compiled += outcomes.iter().filter(|outcome| plan.actions[outcome.action].is_compile()).count();

        let broken = broken_outputs(plan, outcomes);
        // Unless ninja tried everything, what it did not mention may be out of date.
        let tried_everything = ending.is_ok() && (broken.is_empty() || self.options.keep_going);
        let retried: Vec<_> = outcomes.extract_if(.., |outcome| suspect(plan, outcome).is_some()).collect();
        let mut errors = self.explain(plan, outcomes, jobs, reporter);
        outcomes.extend(retried);
        for product in &plan.products {
            let is_built = tried_everything
                && !product.checks.iter().chain([&product.built]).any(|output| broken.contains(output.as_str()));
            if is_built && self.folder.is_published(&product.built, &product.path) {
                report.artifacts.push(self.folder.path.join(&product.path));
                continue;
            }
            match is_built.then(|| self.verify(product, reporter)) {
                Some(Ok(())) => {
                    self.folder.publish(&product.built, &product.path)?;
                    report.artifacts.push(self.folder.path.join(&product.path));
                }
                verdict => {
                    errors.extend(verdict.and_then(Result::err).into_iter().flat_map(|error| error.diagnostics));
                    self.folder.withdraw(&product.path)?;
                }
            }
        }
        ending.and_then(|()| Error::if_any(ErrorKind::Failed, errors))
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
            Reverse((action.unit.as_ref().is_some_and(is_suspect), action.shortcut.is_some(), duration, action.weight))
        });
        order
    }

    fn verify(&self, product: &Product, reporter: &mut dyn Reporter) -> Result<()> {
        let (built, prepared) = (self.folder.path.join(&product.built), &self.targets[product.target]);
        verify::check(product, &built, prepared)?;
        verify::extension::check(&built, prepared, self.environment, reporter)?;
        verify::operators::check(product, &built, prepared)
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
            root: self.root,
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

/// Puts the findings that a failure stems from in place of the compiler's own errors about them.
fn with_causes<'a>(mut errors: Vec<Diagnostic>, suspects: impl Iterator<Item = &'a Diagnostic>) -> Vec<Diagnostic> {
    let stems_from = |error: &Diagnostic, suspect: &Diagnostic| {
        let text = format!("{}\n{}", error.message, error.detail.as_deref().unwrap_or_default());
        let name = suspect.file.as_deref().and_then(Path::file_name).unwrap_or_default().display();
        (&error.file, error.line) == (&suspect.file, suspect.line)
            || text.contains(&format!("{name}:{}:", suspect.line.unwrap_or(0)))
            // The assembler does not say which source line it was given.
            || (suspect.code == "inline-ptx" && text.contains("<inline asm>"))
    };
    let causes: Vec<_> = suspects.filter(|suspect| errors.iter().any(|error| stems_from(error, suspect))).collect();
    errors.retain(|error| !causes.iter().any(|cause| stems_from(error, cause)));
    causes.into_iter().map(|cause| Diagnostic { level: Level::Error, ..cause.clone() }).chain(errors).collect()
}

/// The outputs of the actions that failed, and of those that needed them. Actions follow their inputs.
fn broken_outputs<'a>(plan: &'a Plan, outcomes: &[Outcome]) -> FxHashSet<&'a str> {
    let failed = outcomes.iter().filter(|outcome| outcome.failed);
    let mut broken: FxHashSet<_> = failed.map(|outcome| plan.actions[outcome.action].output.as_str()).collect();
    for action in &plan.actions {
        if action.inputs.iter().any(|input| broken.contains(input.as_str())) {
            broken.insert(&action.output);
        }
    }
    broken
}
