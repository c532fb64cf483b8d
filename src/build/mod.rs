//! manifest → toolchain → sources → translate → plan → execute → verify.

mod emulate;
mod fall_back;
mod forced_includes;
mod options;
mod prepare;
mod run_plan;
mod unchanged;

use std::path::Path;

use rustc_hash::FxHashSet;

use self::fall_back::GivenUp;
use self::run_plan::Ending;
use self::unchanged::Recorder;
use crate::backend::check_build_folder;
use crate::diagnostic::{Diagnostic, Result};
use crate::event::{Event, Reporter};
use crate::execute::build_folder::BuildFolder;
use crate::execute::products::Published;
use crate::execute::sharing::Helpers;
use crate::execute::timings::Timings;
use crate::host::environment::Environment;
use crate::host::observed;
use crate::host::owned_tree::release_unused;
use crate::manifest::{Given, Project};
use crate::options::Compiler;
use crate::plan::{Action, Prepared};
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;
use crate::toolchain::{Toolchain, checks, find_ninja};
use crate::{operators, plan, verify};

pub use self::options::{BuildFailure, BuildOptions, BuildReport};

/// How often a build starts over because an input has changed under it, the first time included.
const ATTEMPTS: usize = 3;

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
    let project = options.project(environment)?;
    let mut given = Given::new(&options.sources, &project, environment)?;
    given.add_files(&options.more_paths, &project, environment)?;
    let in_flags = given.add_flags(&options.flags, backend, environment, reporter)?;
    let options = &BuildOptions { archs: [options.archs.clone(), in_flags].concat(), ..options.clone() };
    let path = options.folder(&project, environment)?;
    if backend.compiler() == Compiler::Nvcc {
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
    let toolchain = Toolchain::find(
        backend,
        &prepare::foreseen_archs(&targets, options, environment),
        &installer,
        &mut probes,
        reporter,
    )?;
    reporter.status("Using", toolchain.describe());
    let torch = prepare::torch(&targets, options, environment)?;
    torch.iter().for_each(|torch| reporter.status("Using", torch.describe()));
    checks::before_build(&toolchain, torch.as_ref(), reporter)?;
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
        if reuses_headers {
            fall_back::choose(targets, &toolchain, &path);
        }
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
