//! Ends a repeated build early, without reading a source.
//!
//! A build that succeeds leaves a [`Record`] of all that it looked at and wrote. The next one has nothing to do if the
//! options, the variables, the stamps of those paths and this program are the same, the same toolchain and GPUs are
//! found, and ninja sees no work. After one plain edit, `one_edit` runs the same plan again. Any doubt leads to a
//! whole build.

mod one_edit;
mod record;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::one_edit::{EarlyOutcome, Steps};
use self::record::{Answer, Record};
use super::build::{BuildOptions, BuildReport};
use super::run_plan::blockers;
use crate::diagnostic::Result;
use crate::event::{Event, Reporter};
use crate::execute::build_folder::BuildFolder;
use crate::execute::jobs::{self, Demand};
use crate::execute::ninja_run::{Ninja, Outcome};
use crate::execute::options::Execution;
use crate::host::environment::Environment;
use crate::host::files::write_whole;
use crate::host::observed::{self, Observed, Seen};
use crate::host::owned_tree::UNCHANGED_FILE;
use crate::host::process::{Interrupt, ask};
use crate::host::resources::Resources;
use crate::manifest::{MANIFEST_FILE, Project};
use crate::plan::{Plan, Prepared};
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;
use crate::toolchain::{Toolchain, find_ninja, gpus};

/// Runs `build`, unless it is known to change nothing; then `report` is filled as it would have been.
pub fn skip_or(
    options: &BuildOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
    report: &mut BuildReport,
    build: fn(&BuildOptions, &Environment, &mut Recorder<'_>, &mut BuildReport) -> Result<()>,
) -> Result<()> {
    let mut recorder = Recorder { reporter, events: Vec::new(), early: Vec::new(), steps: None };
    let Some(request) = Request::of(options, environment) else {
        return build(options, environment, &mut recorder, report);
    };
    if let Some((answer, compiled)) = request.known_answer(&mut recorder)? {
        answer.give(&request.folder, recorder.reporter, report);
        report.compiled = compiled;
        return Ok(());
    }
    let (result, observed) = observed::record(|| {
        // Its absence matters too.
        observed::path(&request.manifest);
        build(options, environment, &mut recorder, report)
    });
    if result.is_ok() {
        request.remember(observed, recorder, report);
    }
    result
}

/// Passes events on, and keeps those that every repetition of the build would report.
pub struct Recorder<'a> {
    reporter: &'a mut dyn Reporter,
    events: Vec<Event>,
    /// What ran before the whole build began.
    early: Vec<EarlyOutcome>,
    steps: Option<Steps>,
}

impl Reporter for Recorder<'_> {
    fn report(&mut self, event: Event) {
        self.events.extend(Some(event.clone()).filter(|event| !matches!(event, Event::Status { verb: "Waiting", .. })));
        self.reporter.report(event);
    }
}

impl Recorder<'_> {
    /// Call it once there is a plan. What follows tells of work, but for the findings that compiled anyway.
    /// Also returns how those of the plan's actions ended that have run already.
    pub fn stop(&mut self, targets: &[Prepared], plan: &Plan, demand: Demand) -> (&mut dyn Reporter, Vec<Outcome>) {
        let mut seen = FxHashSet::default();
        let findings = targets.iter().flat_map(blockers).map(|finding| &finding.diagnostic);
        let findings = findings.filter(|found| seen.insert((&found.file, found.line, &found.message)));
        self.events.extend(findings.cloned().map(Event::Diagnostic));
        let reported = self
            .events
            .iter()
            .filter_map(|event| if let Event::Diagnostic(found) = event { found.file.as_deref() } else { None });
        self.steps = Steps::of(plan, targets, demand, &reported.collect::<Vec<_>>());
        (self.reporter, one_edit::outcomes_in(plan, std::mem::take(&mut self.early)))
    }
}

struct Request<'a> {
    options: &'a BuildOptions,
    environment: &'a Environment,
    manifest: PathBuf,
    folder: PathBuf,
    /// The options that decide what is built, the project, and this program.
    text: String,
}

impl<'a> Request<'a> {
    /// `None` if the build does more than bring files up to date, or cannot start.
    fn of(options: &'a BuildOptions, environment: &'a Environment) -> Option<Self> {
        (!options.dry_run && options.execution == Execution::default()).then_some(())?;
        let project = Project::locate(&options.path, environment).ok()?;
        let folder = options.folder(&project, environment).ok()?;
        let manifest = options
            .manifest
            .as_ref()
            .map_or_else(|| project.root.join(MANIFEST_FILE), |file| environment.absolute(file));
        let program = Some(Seen::at(Path::new("/proc/self/exe"))).filter(|seen| *seen != Seen::Nothing)?;
        let decisive =
            BuildOptions { jobs: None, keep_going: false, interrupt: Interrupt::default(), ..options.clone() };
        let here = environment.working_directory();
        let text = format!("{program:?} {project:?} {folder:?} {here:?} {decisive:?}");
        Some(Self { options, environment, manifest, folder, text })
    }

    fn key(&self, variables: &[String]) -> String {
        let values: Vec<_> = variables.iter().map(|name| self.environment.get(name)).collect();
        hash(&format!("{} {values:?}", self.text))
    }

    /// What the machine has now. It is searched anew, since a search looks in more places than are observed.
    fn machine(&self) -> Option<(String, PathBuf)> {
        let (options, environment) = (self.options, self.environment);
        let installer = Installer { environment, is_allowed: false, interrupt: &options.interrupt };
        let mut remembered = Probes::open(environment, &self.folder, true);
        let toolchain = Toolchain::find(options.backend, &installer, &mut remembered, &mut |_| {}).ok()?;
        let is_fixed = !options.archs.is_empty() && !options.archs.concat().to_lowercase().contains("native");
        let gpus = (!is_fixed).then(|| gpus::archs(options.backend, environment));
        Some((hash(&format!("{toolchain:?} {gpus:?}")), find_ninja(&installer, &mut |_| {}).ok()?))
    }

    /// What to report, and how many compiles it took.
    fn known_answer(&self, recorder: &mut Recorder<'_>) -> Result<Option<(Answer, usize)>> {
        let file = self.folder.join(UNCHANGED_FILE);
        if !file.exists() {
            return Ok(None);
        }
        let folder = BuildFolder::lock(&self.folder, &self.options.interrupt, recorder.reporter)?;
        let bytes = std::fs::read(file).unwrap_or_default();
        let Some(record) = Record::parse(&bytes).filter(|record| record.head.key == self.key(&record.head.variables))
        else {
            return Ok(None);
        };
        let changed: Vec<_> =
            record.paths().filter(|(path, seen)| !seen.still_holds(path)).map(|(path, _)| path).take(2).collect();
        let Some((_, ninja)) = self.machine().filter(|(machine, _)| *machine == record.head.machine) else {
            return Ok(None);
        };
        let compiled = match changed.is_empty() {
            true => self.is_idle(&ninja).then_some(0),
            false => self.run_again(&record, &changed, &ninja, &folder, recorder)?,
        };
        if observed::is_on() && compiled.is_some() {
            record.paths().take(record.head.inputs).for_each(|(path, seen)| observed::sight(path, seen));
        }
        Ok(compiled.map(|compiled| (record.head.answer, compiled)))
    }

    fn run_again(
        &self,
        record: &Record<'_>,
        changed: &[&Path],
        program: &Path,
        folder: &BuildFolder,
        recorder: &mut Recorder<'_>,
    ) -> Result<Option<usize>> {
        let (options, environment) = (self.options, self.environment);
        let Some(steps) = record.steps() else { return Ok(None) };
        let (ending, mut observed) = observed::record(|| {
            let Some(edit) = steps.edit(changed) else { return Ok(Err(Vec::new())) };
            let (jobs, _) = jobs::count(options.jobs, steps.demand, Resources::measure(), environment)?;
            let ninja =
                Ninja { program, environment, jobs, keep_going: options.keep_going, interrupt: &options.interrupt };
            steps.run(&edit, &ninja, folder, recorder.reporter)
        });
        let Ok(compiled) = ending?.map_err(|early| recorder.early = early) else { return Ok(None) };
        observed.outputs.extend(steps.results(&self.folder).map(|path| (path.clone(), Seen::at(Path::new(&path)))));
        observed.outputs.extend(observed.paths.remove_entry(changed[0].as_os_str()));
        let renewed = record.with_stamps(&observed.outputs).filter(|_| !observed.is_incomplete);
        // Left as it is, the old record no longer holds, which only costs time.
        _ = renewed.map(|bytes| write_whole(&self.folder.join(UNCHANGED_FILE), &bytes));
        Ok(Some(compiled))
    }

    /// Ninja alone knows of the system's headers, and of the objects.
    fn is_idle(&self, ninja: &Path) -> bool {
        let reply = ask(self.environment.command(ninja).arg("-n").current_dir(&self.folder));
        reply.is_ok_and(|reply| reply.success && reply.text == "ninja: no work to do.\n")
    }

    /// It needs no lock: if another build has come between, the stamps do not hold. A failure only costs time.
    fn remember(
        &self,
        mut observed: Observed,
        Recorder { events, steps, .. }: Recorder<'_>,
        report: &BuildReport,
    ) -> Option<()> {
        let has_installed = |event: &Event| matches!(event, Event::Status { verb: "Installing", .. });
        (!observed.is_incomplete && !events.iter().any(has_installed)).then_some(())?;
        let (machine, tools) = observed::record(|| self.machine());
        // A compiler may have been replaced, or hidden by another, while the build ran.
        tools.paths.iter().all(|(path, seen)| observed.paths.get(path) == Some(seen)).then_some(())?;
        // With this log unchanged, nobody has run ninja by hand since the artifacts were published.
        for path in report.artifacts.iter().cloned().chain([self.folder.join(".ninja_log")]) {
            let seen = Some(Seen::at(&path)).filter(|seen| *seen != Seen::Nothing)?;
            observed.outputs.insert(path.into(), seen);
        }
        // A search of the sources may have wandered into the build folder.
        observed.paths.retain(|path, _| !Path::new(path).starts_with(&self.folder));
        let variables: Vec<_> = observed.variables.iter().cloned().collect();
        let head = record::Head {
            key: self.key(&variables),
            machine: machine?.0,
            variables,
            inputs: observed.paths.len(),
            answer: Answer::of(&events, report, &self.folder)?,
        };
        write_whole(
            &self.folder.join(UNCHANGED_FILE),
            &record::render(&head, steps.as_ref(), observed.paths.iter().chain(&observed.outputs))?,
        )
        .ok()
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}
