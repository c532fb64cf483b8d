//! One run of a plan with a cache or a service: fetch, run ninja, and store what it builds.

use std::collections::VecDeque;
use std::fs;
use std::sync::mpsc;

use rustc_hash::FxHashSet;

use super::compilers::Compilers;
use super::fetch::{Fetcher, Slots, Source, TAKE_FILE, TAKE_SCRIPT, job_folder};
use super::headers::Headers;
use super::helpers::Helpers;
use super::job::Job;
use super::scan::Scanner;
use super::sccache::Cache;
use super::summary::{self, Results, Summary};
use crate::diagnostic::{IoContext, Result};
use crate::event::{Event, Reporter};
use crate::execute::build_folder::SCRATCH_FOLDER;
use crate::execute::ninja_run::{Outcome, Pass};
use crate::execute::runner::Runner;
use crate::host::bounded::read_text;
use crate::plan::Plan;
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;

const REMOTE_JOBS_PER_LOCAL_JOB: usize = 4;

pub fn run(
    runner: &Runner<'_>,
    plan: &Plan,
    outdated: &[usize],
    pass: Pass<'_>,
    outcomes: &mut Vec<Outcome>,
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let (folder, ninja) = (runner.folder, &runner.ninja);
    let installer = Installer { environment: ninja.environment, is_allowed: false, interrupt: ninja.interrupt };
    let mut probes = Probes::open(ninja.environment, &folder.path, false);
    let helpers = Helpers::find(runner.execution, &installer, &mut probes, reporter)?;
    let jobs = Job::among(outdated.iter().copied(), plan, runner.toolchain, &|file| read_text(&folder.path.join(file)));
    let mut session =
        Session { runner, plan, pass, helpers: &helpers, results: Results::default(), outcomes: Vec::new() };
    let ending = if jobs.is_empty() {
        let run = |outcomes| runner.run_ninja(plan, pass, outcomes, reporter);
        let ending = (!outdated.is_empty()).then_some(&mut session.outcomes).map_or(Ok(()), run);
        ending.map(|()| session.summarise(None, reporter))
    } else {
        folder.remove_scratch().and_then(|()| session.run(&jobs, reporter)).and(folder.remove_scratch())
    };
    outcomes.append(&mut session.outcomes);
    ending
}

struct Session<'a> {
    runner: &'a Runner<'a>,
    plan: &'a Plan,
    pass: Pass<'a>,
    helpers: &'a Helpers<'a>,
    results: Results<'a>,
    outcomes: Vec<Outcome>,
}

impl<'a> Session<'a> {
    fn run(&mut self, jobs: &'a [Job<'a>], reporter: &mut dyn Reporter) -> Result<()> {
        let Runner { execution, toolchain, folder, ninja, timings, .. } = self.runner;
        let (environment, interrupt, service) = (ninja.environment, ninja.interrupt, self.helpers.service.as_ref());
        let (scratch, stop) = (folder.path.join(SCRATCH_FOLDER), || interrupt.is_requested());
        fs::create_dir(&scratch)
            .and_then(|()| fs::write(scratch.join(TAKE_FILE), TAKE_SCRIPT))
            .cannot("create", &scratch)?;
        let open = |program| Cache::open(program, environment, &scratch, &stop);
        let cache = self.helpers.sccache.clone().map(open).transpose()?;
        service.inspect(|service| service.probe(&scratch, &stop));
        let examine = || Compilers::examine(toolchain, environment);
        let (compilers, headers) =
            (timings.step("scan", "Hash the compilers".to_owned(), examine)?, Headers::new(&folder.path));
        let remote_jobs =
            execution.remote_jobs.map_or(ninja.jobs.saturating_mul(REMOTE_JOBS_PER_LOCAL_JOB), usize::from);
        let fetcher = Fetcher {
            scanner: Scanner {
                build_folder: &folder.path,
                toolchain,
                environment,
                compilers: &compilers,
                headers: &headers,
            },
            cache: cache.as_ref(),
            service,
            timings,
            local_slots: Slots::new(ninja.jobs),
            threads: if service.is_some() { remote_jobs } else { ninja.jobs },
            stop: &stop,
        };

        let mut queue: VecDeque<_> = jobs.iter().collect();
        self.fetch(&fetcher, &mut queue, !ninja.keep_going, reporter)?;
        // A likely error is confirmed here at once, and ends the build before the rest is fetched.
        if !ninja.keep_going && self.results.values().any(|(_, fetched)| fetched.is_suspect) {
            let is_first = |source, is_suspect| is_suspect || source != Source::Here;
            let first = self.results.values().filter(|(_, fetched)| is_first(fetched.source, fetched.is_suspect));
            let outputs: Vec<_> = first.map(|(job, _)| job.action.output.as_str()).collect();
            self.build(&outputs, cache.as_ref(), reporter)?;
        }
        let has_failed = self.outcomes.iter().any(|outcome| outcome.failed);
        if !has_failed {
            self.fetch(&fetcher, &mut queue, false, reporter)?;
        }
        reporter.diagnostics(service.and_then(summary::unavailable));
        if !has_failed {
            self.build(&[], cache.as_ref(), reporter)?;
        }
        self.summarise(cache.as_ref(), reporter);
        Ok(())
    }

    fn fetch(
        &mut self,
        fetcher: &Fetcher<'_>,
        queue: &mut VecDeque<&'a Job<'a>>,
        stops_early: bool,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        if !queue.is_empty() {
            let fetched = fetcher.fetch(queue, stops_early, reporter);
            self.results.extend(fetched.into_iter().map(|result| (result.0.index, result)));
        }
        self.runner.ninja.interrupt.check()
    }

    /// Runs ninja for `outputs`, or for all. Results are stored as they come, so a build that is cut short still adds.
    fn build(&mut self, outputs: &[&str], cache: Option<&Cache<'_>>, reporter: &mut dyn Reporter) -> Result<()> {
        let (results, folder) = (&self.results, &self.runner.folder.path);
        let taken = results.values().filter(|(_, fetched)| fetched.source != Source::Here);
        let reported: FxHashSet<_> = taken.map(|(job, _)| &job.action.description).collect();
        let mut without_repeats = |event: Event| match &event {
            Event::Progress { description, .. } if reported.contains(description) => {}
            _ => reporter.report(event),
        };
        let store = |(action, warnings): (usize, String)| {
            let (job, fetched) = results.get(&action)?;
            // After an edit, the result may be of the new text while the key is of the old.
            let (scan, cache) = fetched.missed.as_ref().filter(|scan| scan.is_current()).zip(cache)?;
            let own = folder.join(job_folder(job));
            fs::create_dir_all(&own).ok()?;
            cache.store(&scan.key, &own, &folder.join(&job.action.output), &job.folders.portable(&warnings));
            fs::remove_dir_all(&own).ok()
        };
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(|| receiver.into_iter().filter_map(store).count());
            let observer = move |outcome: &Outcome| {
                if !outcome.failed {
                    let _ = sender.send((outcome.action, outcome.output.clone()));
                }
            };
            let take = format!("/bin/sh {SCRATCH_FOLDER}/{TAKE_FILE}");
            let pass = Pass { arguments: outputs, take: &take, observer: Some(&observer), ..self.pass };
            self.runner.run_ninja(self.plan, pass, &mut self.outcomes, &mut without_repeats)
        })
    }

    fn summarise(&self, cache: Option<&Cache<'_>>, reporter: &mut dyn Reporter) {
        let is_compile = |outcome: &&Outcome| {
            let action = &self.plan.actions[outcome.action];
            action.is_compile() || action.compiler(self.runner.toolchain).is_some()
        };
        let summary = Summary { compiles: self.outcomes.iter().filter(is_compile).collect(), results: &self.results };
        if self.helpers.sccache.is_some() {
            summary.report_cache(cache, reporter);
        }
        if let Some(service) = &self.helpers.service {
            summary.report_service(service, reporter);
        }
    }
}
