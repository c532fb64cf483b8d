//! Ends a repeated build early, without reading a source.
//!
//! A build that succeeds leaves a [`Record`] of all that it and its tools looked at and wrote. The next one would come to
//! the same plan and the same receipts if the options, the variables, the stamps of those paths and this program are the
//! same, and the same toolchain and GPUs are found. So this never judges an output: any difference leads to a whole build.

mod record;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::record::{Answer, Record};
use super::run_plan::blockers;
use super::{BuildOptions, BuildReport};
use crate::diagnostic::Result;
use crate::event::{Event, Reporter};
use crate::execute::build_folder::BuildFolder;
use crate::execute::options::Execution;
use crate::host::environment::Environment;
use crate::host::files::write_whole;
use crate::host::observed::{self, Observed, Seen};
use crate::host::owned_tree::UNCHANGED_FILE;
use crate::host::process::Interrupt;
use crate::manifest::{MANIFEST_FILE, Project};
use crate::plan::Prepared;
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;
use crate::toolchain::{Toolchain, archs};

/// Runs `build`, unless it is known to change nothing; then `report` is filled as it would have been.
pub fn skip_or(
    options: &BuildOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
    report: &mut BuildReport,
    build: fn(&BuildOptions, &Environment, &mut Recorder<'_>, &mut BuildReport) -> Result<()>,
) -> Result<()> {
    let mut recorder = Recorder { reporter, events: Vec::new() };
    let request = BuildKey::of(options, environment);
    if let Some(request) = &request
        && let Some(answer) = request.known_answer(recorder.reporter)?
    {
        answer.give(&request.folder, recorder.reporter, report);
        return Ok(());
    }
    let (result, observed) = observed::record(|| {
        // Its absence matters too.
        request.iter().for_each(|request| observed::path(&request.manifest));
        build(options, environment, &mut recorder, report)
    });
    if let (Some(request), Ok(())) = (request, &result) {
        request.remember(observed, &recorder.events, report);
    }
    result
}

/// Passes events on, and keeps those that every repetition of the build would report.
pub struct Recorder<'a> {
    reporter: &'a mut dyn Reporter,
    events: Vec<Event>,
}

impl Reporter for Recorder<'_> {
    fn report(&mut self, event: Event) {
        if !matches!(event, Event::Status { verb: "Waiting", .. }) {
            self.events.push(event.clone());
        }
        self.reporter.report(event);
    }
}

impl Recorder<'_> {
    /// Keeps the findings that compile anyway, which are reported once the tools have run.
    pub fn keep_findings(&mut self, targets: &[Prepared]) {
        let mut seen = FxHashSet::default();
        let findings = targets.iter().flat_map(blockers).map(|finding| &finding.diagnostic);
        let findings = findings.filter(|found| seen.insert((&found.file, found.line, &found.message)));
        self.events.extend(findings.cloned().map(Event::Diagnostic));
    }

    /// The reporter for what tells of work, which a repetition would not do.
    pub fn unrecorded(&mut self) -> &mut dyn Reporter {
        self.reporter
    }
}

struct BuildKey<'a> {
    options: &'a BuildOptions,
    environment: &'a Environment,
    manifest: PathBuf,
    folder: PathBuf,
    /// The options that decide what is built, the project, and this program.
    text: String,
}

impl<'a> BuildKey<'a> {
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
    fn machine(&self, built_archs: &[String]) -> Option<String> {
        let (options, environment) = (self.options, self.environment);
        let installer = Installer { environment, is_allowed: false, interrupt: &options.interrupt };
        let mut remembered = Probes::open(environment, &self.folder, true);
        let toolchain = Toolchain::find(
            options.backend,
            &archs::foreseen(options.backend, built_archs, None, environment),
            &installer,
            &mut remembered,
            &mut |_| {},
        )
        .ok()?;
        let is_fixed = !options.archs.is_empty() && !options.archs.concat().to_lowercase().contains("native");
        let gpus = (!is_fixed).then(|| archs::present(options.backend, environment));
        Some(hash(&format!("{toolchain:?} {gpus:?}")))
    }

    fn known_answer(&self, reporter: &mut dyn Reporter) -> Result<Option<Answer>> {
        let file = self.folder.join(UNCHANGED_FILE);
        if !file.exists() {
            return Ok(None);
        }
        let _turn = BuildFolder::lock(&self.folder, &self.options.interrupt, reporter)?;
        let bytes = std::fs::read(file).unwrap_or_default();
        let Some(record) = Record::parse(&bytes) else { return Ok(None) };
        let holds = record.head.key == self.key(&record.head.variables)
            && record.paths().all(|(path, seen)| seen.still_holds(path))
            && self.machine(&record.head.answer.archs).is_some_and(|machine| machine == record.head.machine);
        if holds && observed::is_on() {
            record.paths().take(record.head.inputs).for_each(|(path, seen)| observed::sight(path, seen));
        }
        Ok(holds.then_some(record.head.answer))
    }

    /// It needs no lock: if another build has come between, the stamps do not hold. A failure only costs time.
    fn remember(&self, mut observed: Observed, events: &[Event], report: &BuildReport) -> Option<()> {
        let has_installed = |event: &Event| matches!(event, Event::Status { verb: "Installing", .. });
        (!observed.is_incomplete && !events.iter().any(has_installed)).then_some(())?;
        let (machine, tools) = observed::record(|| self.machine(&report.archs));
        // A compiler may have been replaced, or hidden by another, while the build ran.
        tools.paths.iter().all(|(path, seen)| observed.paths.get(path) == Some(seen)).then_some(())?;
        // A search of the sources may have wandered into the build folder.
        observed.paths.retain(|path, _| !Path::new(path).starts_with(&self.folder));
        let variables: Vec<_> = observed.variables.iter().cloned().collect();
        let head = record::Head {
            key: self.key(&variables),
            machine: machine?,
            variables,
            inputs: observed.paths.len(),
            answer: Answer::of(events, report, &self.folder)?,
        };
        write_whole(
            &self.folder.join(UNCHANGED_FILE),
            &record::render(&head, observed.paths.iter().chain(&observed.outputs))?,
        )
        .ok()
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}
