//! manifest → toolchain → sources → translate → plan → execute → verify.

mod emulate;
mod fall_back;
mod forced_includes;
mod prepare;
mod run_plan;
mod unchanged;

use std::fmt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::fall_back::GivenUp;
use self::run_plan::Ending;
use self::unchanged::Recorder;
use crate::backend::check_build_folder;
use crate::diagnostic::{Diagnostic, Error, Result};
use crate::event::{Event, Reporter};
use crate::execute::build_folder::BuildFolder;
use crate::execute::options::Execution;
use crate::execute::products::Published;
use crate::execute::sharing::Helpers;
use crate::execute::timings::Timings;
use crate::host::environment::Environment;
use crate::host::observed;
use crate::host::owned_tree::release_unused;
use crate::host::process::Interrupt;
use crate::manifest::{Given, Project, SourceOptions};
use crate::out_folder::OutFolder;
use crate::plan::{Action, Prepared};
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;
use crate::toolchain::{Toolchain, checks, find_ninja};
use crate::vocabulary::{Backend, DeviceFormat, Kind};
use crate::{operators, plan, verify};

/// How often a build starts over because an input has changed under it, the first time included.
const ATTEMPTS: usize = 3;

/// What to build. Options that are set win over the manifest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildOptions {
    /// A folder with or without a manifest, or one source.
    pub path: PathBuf,
    /// Further files: objects and libraries to link and, if `path` is a source, more sources.
    pub more_paths: Vec<PathBuf>,
    /// Compiler and linker options, as nvcc takes them. Each backend's compiler gets them in its own words.
    pub flags: Vec<String>,
    /// What to build for.
    pub backend: Backend,
    /// GPU architectures, in any of the usual spellings.
    pub archs: Vec<String>,
    /// Where the build goes.
    pub out: OutFolder,
    /// The build's folder in `out`, before its `-release` or `-debug`. `None` takes the backend's name.
    pub(crate) variant: Option<String>,
    /// What to produce.
    pub kind: Option<Kind>,
    /// What to produce where neither `kind` nor the manifest says.
    pub(crate) default_kind: Option<Kind>,
    /// The manifest's targets to build; empty for all.
    pub targets: Vec<String>,
    /// Include folders, defines and exclusions.
    pub sources: SourceOptions,
    /// Relocatable device code. `None` turns it on if the sources need it.
    pub rdc: Option<bool>,
    /// Lets a library keep symbols that are resolved when it is loaded.
    pub allow_undefined: bool,
    /// The form of NVIDIA `device-code`.
    pub device_format: Option<DeviceFormat>,
    /// Commands to run at once. `None` fits the machine.
    pub jobs: Option<usize>,
    /// Goes on past failures.
    pub keep_going: bool,
    /// Debug information, and no optimisation.
    pub debug: bool,
    /// Reports each command as an [`Event::Command`], and neither compiles nor writes.
    pub dry_run: bool,
    /// Stops at the objects.
    pub no_link: bool,
    /// Installs missing tools.
    pub install: bool,
    /// The operators to build; empty for all.
    pub operators: Vec<String>,
    /// A manifest to read instead of the one in `path`.
    pub manifest: Option<PathBuf>,
    /// torch's package folder. `None` takes that of `python`.
    pub torch: Option<PathBuf>,
    /// The Python to build extensions for. `None` takes the one that `torch` belongs to, or the one on `PATH`.
    pub python: Option<PathBuf>,
    /// Compiles each source of a torch extension on its own: no precompiled headers, and no batches.
    pub no_shortcuts: bool,
    /// Where the commands run, and what is recorded of them.
    pub execution: Execution,
    /// Stops the build when it is set.
    pub interrupt: Interrupt,
}

impl BuildOptions {
    /// A release build of `path` with every default.
    pub fn new(path: impl Into<PathBuf>, backend: Backend) -> Self {
        Self {
            path: path.into(),
            more_paths: Vec::new(),
            flags: Vec::new(),
            backend,
            archs: Vec::new(),
            out: OutFolder::default(),
            variant: None,
            kind: None,
            default_kind: None,
            targets: Vec::new(),
            sources: SourceOptions::default(),
            rdc: None,
            allow_undefined: false,
            device_format: None,
            jobs: None,
            keep_going: false,
            debug: false,
            dry_run: false,
            no_link: false,
            install: false,
            operators: Vec::new(),
            manifest: None,
            torch: None,
            python: None,
            no_shortcuts: false,
            execution: Execution::default(),
            interrupt: Interrupt::default(),
        }
    }

    pub(crate) fn folder(&self, project: &Project, environment: &Environment) -> Result<PathBuf> {
        let profile = if self.debug { "debug" } else { "release" };
        let variant = self.variant.clone().unwrap_or_else(|| self.backend.to_string());
        Ok(self.out.resolve(project, environment)?.join(format!("{variant}-{profile}")))
    }
}

/// What a build did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildReport {
    /// The architectures of all targets.
    pub archs: Vec<String>,
    /// The compile steps that ran.
    pub compiled: usize,
    /// The absolute paths of the results that are verified and up to date.
    pub artifacts: Vec<PathBuf>,
    /// What a C++ link needs after the static libraries among `artifacts`. Paths may be relative to their folder.
    pub link_flags: Vec<String>,
}

/// Why a build failed, and how far it got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildFailure {
    /// The causes.
    pub error: Error,
    /// What it did nevertheless.
    pub report: BuildReport,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for BuildFailure {}

/// Builds a tree of kernels.
pub fn build(
    options: &BuildOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> std::result::Result<BuildReport, BuildFailure> {
    let mut report = BuildReport::default();
    match options.interrupt.watch(|| unchanged::skip_or(options, environment, reporter, &mut report, run)) {
        Ok(()) => Ok(report),
        // A tool that the same Ctrl-C ended has nothing wrong with it.
        Err(error) => Err(BuildFailure { error: options.interrupt.check().err().unwrap_or(error), report }),
    }
}

/// Builds until no input has changed meanwhile, and leaves no artifact of a build that fails.
fn run(
    options: &BuildOptions,
    environment: &Environment,
    recorder: &mut Recorder<'_>,
    report: &mut BuildReport,
) -> Result<()> {
    let (mut folder, mut attempts) = (None, 1);
    let result = loop {
        let (ending, seen) = observed::record(|| attempt(options, environment, &mut folder, recorder, report));
        match ending {
            Ok(Ending::Disturbed(file)) => {
                report.artifacts.clear();
                if attempts == ATTEMPTS {
                    let message = format!("this file changed while it was being built, {ATTEMPTS} times in a row");
                    let error = Diagnostic::error("changing-input", message).in_file(&file);
                    break Err(error.hint("build again once nothing writes to it").failure());
                }
                let again = format!("again, since {} has changed", environment.display_path(&file).display());
                recorder.unrecorded().status("Building", again);
                observed::something_else();
                attempts += 1;
            }
            ending => {
                seen.outputs.into_iter().for_each(|(path, seen)| observed::output(Path::new(&path), || seen));
                break ending.map(drop);
            }
        }
    };
    if result.is_err() && !options.dry_run {
        // The first error is the one to tell.
        let _ = withdraw(options, environment, &mut folder, report, recorder.unrecorded());
    }
    let released = folder.filter(BuildFolder::is_used).map_or(Ok(()), |folder| release_unused(&folder.path));
    result.and(released)
}

/// Removes the artifacts that a failed build would have replaced.
fn withdraw(
    options: &BuildOptions,
    environment: &Environment,
    folder: &mut Option<BuildFolder>,
    report: &BuildReport,
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let project = Project::locate(&options.path, environment)?;
    let path = options.folder(&project, environment)?;
    if folder.is_none() && BuildFolder::is_at(&path) && options.interrupt.check().is_ok() {
        *folder = Some(BuildFolder::lock(&path, &options.interrupt, reporter)?);
    }
    let Some(folder) = folder else { return Ok(()) };
    folder.abandon();
    let (id, sound) = (project.id(), report.artifacts.iter().collect::<FxHashSet<_>>());
    let is_withdrawn = |earlier: &Published| {
        earlier.project == id
            && (options.targets.is_empty() || options.targets.contains(&earlier.target))
            && !sound.contains(&path.join(&earlier.path))
    };
    folder.publish(&[], is_withdrawn, reporter)
}

/// `folder` is locked by the first attempt, and stays so.
fn attempt(
    options: &BuildOptions,
    environment: &Environment,
    folder: &mut Option<BuildFolder>,
    recorder: &mut Recorder<'_>,
    report: &mut BuildReport,
) -> Result<Ending> {
    let reporter: &mut dyn Reporter = recorder;
    let backend = options.backend;
    let timings = Timings::start(&options.execution);
    timings.stage("manifest");
    let project = match &options.manifest {
        Some(manifest) => Project::open_with(&options.path, manifest, environment)?,
        None => Project::open(&options.path, environment)?,
    };
    let mut given = Given::new(&options.sources, &project, environment)?;
    given.add_files(&options.more_paths, &project, environment)?;
    let in_flags = given.add_flags(&options.flags, backend, environment, reporter)?;
    let options = &BuildOptions { archs: [options.archs.clone(), in_flags].concat(), ..options.clone() };
    let path = options.folder(&project, environment)?;
    if backend == Backend::Cuda {
        check_build_folder(&path)?;
    }
    // The sources are read under the lock, or a build that waited would put older text back.
    if folder.is_none() && !options.dry_run {
        *folder = Some(BuildFolder::lock(&path, &options.interrupt, reporter)?);
    }
    let installer =
        Installer { environment, is_allowed: options.install && !options.dry_run, interrupt: &options.interrupt };
    timings.stage("sources");
    let mut targets = project.targets(backend, &options.targets, &given, reporter)?;
    operators::select(&mut targets, &project, backend, &options.operators, reporter)?;
    let linked: FxHashSet<_> = targets.iter().flat_map(|target| target.settings.linked_targets.clone()).collect();
    for target in &mut targets {
        prepare::apply_options(target, options, linked.contains(&target.name))?;
    }
    timings.stage("toolchain");
    let mut probes = Probes::open(environment, &path, options.dry_run);
    let toolchain = Toolchain::find_for(
        backend,
        &prepare::foreseen_archs(&targets, options, environment),
        &installer,
        &mut probes,
        reporter,
    )?;
    reporter.status(
        "Using",
        toolchain.device.as_ref().map_or_else(|| toolchain.host.cpp.describe(), |device| device.describe()),
    );
    let torch = prepare::torch(&targets, options, environment)?;
    torch.iter().for_each(|torch| reporter.status("Using", torch.describe()));
    checks::before_build(&toolchain, torch.as_ref(), &mut probes, reporter)?;
    checks::host_compiler(&toolchain, &targets, &mut probes, reporter)?;
    let helpers = Helpers::find(&options.execution, &installer, &mut probes, reporter)?;
    timings.stage("translate");
    let mut targets = prepare::all(targets, &project, options, (&toolchain, torch.as_ref()), &mut probes, reporter)?;

    for arch in targets.iter().flat_map(|prepared| &prepared.archs).map(ToString::to_string) {
        if !report.archs.contains(&arch) {
            report.archs.push(arch);
        }
    }

    timings.stage("plan");
    let request = plan::PlanInput {
        root: &project.root,
        build_folder: &path,
        toolchain: &toolchain,
        is_debug: options.debug,
        stops_at_objects: options.no_link,
    };
    // A cache or a remote worker serves single sources, and is given nothing that only this machine can read.
    let reuses_headers = !(options.no_shortcuts || options.execution.cache || options.execution.remote.is_some());
    let make_plan = |targets: &mut [Prepared]| {
        targets.iter_mut().filter(|_| reuses_headers).for_each(|target| fall_back::choose(target, &toolchain, &path));
        plan::plan(request, targets)
    };
    let mut plan = make_plan(&mut targets)?;
    // A search that was cut short has left the plan incomplete.
    options.interrupt.check()?;
    let demand = run_plan::demand(&toolchain, &targets);
    recorder.keep_findings(&targets);
    let (reporter, mut outcomes) = (recorder.unrecorded(), Vec::new());
    report.link_flags.clone_from(&plan.link_flags);
    let Some(folder) = folder else {
        reporter.diagnostics(targets.iter().flat_map(run_plan::blockers).map(|finding| finding.diagnostic.clone()));
        reporter.status("Planned", format!("these commands, to run in {}", path.display()));
        let lines =
            helpers.command_lines(&plan, &toolchain).into_iter().chain(plan.actions.iter().map(Action::command_line));
        lines.for_each(|line| reporter.report(Event::Command(line)));
        return Ok(Ending::Finished);
    };
    let ninja = find_ninja(&installer, reporter)?;
    let mut given_up = GivenUp::default();
    let result = loop {
        let (project, toolchain, ninja, timings) = (&project, &toolchain, &ninja, &timings);
        let blamed = &given_up.blamed;
        let run = run_plan::Run {
            project,
            options,
            environment,
            toolchain,
            targets: &targets,
            blamed,
            demand,
            folder,
            ninja,
            timings,
        };
        let result = run.run(&mut plan, &mut outcomes, reporter, report);
        given_up.note_compiles(&plan, &outcomes);
        let may_go_on = result.is_ok() || (options.keep_going && options.interrupt.check().is_ok());
        if !(may_go_on && given_up.note_failures(&mut targets, &plan, &outcomes, reporter)) {
            break result;
        }
        report.artifacts.clear();
        outcomes.clear();
        plan = make_plan(&mut targets)?;
    };
    let remembered = given_up.remember(&mut targets, &path, result.is_err());
    let timed = timings.finish(&path, reporter);
    if let Ok(Ending::Finished) = result {
        (recorder as &mut dyn Reporter).diagnostics(verify::lost_kernels(&plan, &targets, &path));
    }
    result.and_then(|ending| remembered.and(timed).map(|()| ending))
}
