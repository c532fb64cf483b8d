//! The target of a folder, or of one file, that has no manifest.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::{Given, Project, Settings, Target, can_compile, load_units};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result, quoted_list};
use crate::event::Reporter;
use crate::host::files::relative;
use crate::sources::discover::{self, IgnoreRules};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::infer_includes::{self, HeaderIndex};
use crate::sources::segments::Role;
use crate::sources::walk::Listing;
use crate::vocabulary::{Backend, Language};

/// How many files a note names before it gives their number instead.
const NAMED_FILES: usize = 5;

/// With no backend, it holds the sources of all.
pub fn target(
    project: &Project,
    backend: Option<Backend>,
    given: &Given,
    reporter: &mut dyn Reporter,
) -> Result<Target> {
    let root = &project.root;
    let compiles = |language| backend.is_none_or(|backend| can_compile(backend, language));
    let is_source = |path: &&PathBuf| Language::of(path).is_some_and(compiles);
    let (mut files, mut paths): (Vec<PathBuf>, Vec<PathBuf>);
    if let Some(file) = &project.single_file {
        files = [std::slice::from_ref(file), &given.more_sources].concat();
        paths = files.iter().filter(is_source).cloned().collect();
        if let Some(other) = files.iter().find(|file| !paths.is_empty() && !is_source(file)) {
            let wrong = Diagnostic::error("wrong-backend", "this is not a source that the backend can compile");
            return Err(wrong.in_file(other).hint("leave it out, or choose another --backend").misuse());
        }
    } else {
        let (listing, mut rules) = (discover::all_below(root)?, IgnoreRules::of(root));
        let (ignored, unignored): (Vec<_>, _) =
            listing.files.iter().filter(is_source).cloned().partition(|path| rules.ignore(path));
        let skipped = listing.skipped.iter().filter(|(folder, marker)| !rules.ignore(&folder.join(marker)));
        let skipped = Listing { skipped: skipped.cloned().collect(), ..Listing::default() };
        reporter.diagnostics(
            skipped.passed_over(root, |path| Language::of(path).is_some_and(compiles) && !given.excludes(path)),
        );
        (paths, files) = (unignored, listing.files);
        // An exclusion of such a folder is not idle.
        files.extend(listing.skipped.iter().map(|(folder, marker)| folder.join(marker)));
        reporter.diagnostics(left_out(project, &ignored, "an ignore file lists them"));
    }
    reporter.diagnostics(given.idle_exclusions(&files));
    paths.retain(|path| !given.excludes(path));
    files.retain(|path| !given.excludes(path));
    check_sources(project, backend, &paths, &files)?;

    let mut settings = Settings::default();
    given.apply(&mut settings, backend.unwrap_or(Backend::Rocm), reporter);
    settings.search = settings.whole_search(backend.unwrap_or(Backend::Rocm));
    let defines = settings.all_defines();
    let mut graph = IncludeGraph::searching(&settings.search);
    let mut units = load_units(&mut graph, paths)?;
    if project.single_file.is_some() {
        files = infer_includes::neighbours(&mut graph, &settings.search, &defines, root)?;
    }
    let ambiguities =
        infer_includes::infer(&mut graph, &mut settings.search, &defines, root, &HeaderIndex::new(&files))?;
    let (errors, warnings): (Vec<_>, _) = ambiguities.into_iter().partition(|found| found.level == Level::Error);
    reporter.diagnostics(warnings);
    Error::if_any(ErrorKind::Failed, errors)?;

    let included = included_by_others(&graph);
    if units.iter().any(|unit| !included.contains(&unit.file)) {
        let parts: Vec<_> = units.extract_if(.., |unit| included.contains(&unit.file)).map(|unit| unit.path).collect();
        reporter.diagnostics(left_out(project, &parts, "other files include them"));
    }
    Ok(Target { name: project.name(), settings, graph, units })
}

/// Refuses a tree with nothing to compile, and one whose kernels are all in a language that the backend lacks.
fn check_sources(project: &Project, backend: Option<Backend>, sources: &[PathBuf], files: &[PathBuf]) -> Result<()> {
    let has = |paths: &[PathBuf], language| paths.iter().any(|path| Language::of(path) == Some(language));
    let place = project.single_file.as_ref().unwrap_or(&project.root).display();
    let refuse = |message: String, hint: String| Err(Diagnostic::error("no-sources", message).hint(hint).misuse());
    if backend == Some(Backend::Ascend) && !has(sources, Language::AscendC) && has(files, Language::Cuda) {
        return refuse(
            format!("{place} has CUDA sources and none in Ascend C, and CUDA is not translated for the ascend backend"),
            "write the kernels in .asc files; to build the host sources alone, pass --exclude '*.cu'".to_owned(),
        );
    }
    if !sources.is_empty() {
        return Ok(());
    }
    let own = match backend {
        Some(Backend::Cpu) => "",
        Some(Backend::Cuda | Backend::Emulator) => ".cu, ",
        Some(Backend::Rocm) => ".cu, .hip, ",
        Some(Backend::Ascend) => ".asc, ",
        None => ".cu, .hip, .asc, ",
    };
    let others = [
        (Language::Cuda, "; to run its .cu files on the CPU, pass --backend emulator"),
        (Language::Hip, "; its .hip files need --backend rocm"),
        (Language::AscendC, "; its .asc files need --backend ascend"),
    ];
    let other = others
        .iter()
        .find(|(language, _)| has(files, *language) && backend.is_some_and(|b| !can_compile(b, *language)));
    let compiler = backend.map_or_else(|| "any backend".to_owned(), |backend| format!("the {backend} backend"));
    refuse(
        format!("found nothing that {compiler} can compile in {place}"),
        format!("its sources end in {own}.cpp, .cc, .cxx or .c{}", other.map_or("", |(_, cure)| cure)),
    )
}

/// Compiling these on their own as well would define everything in them twice.
fn included_by_others(graph: &IncludeGraph) -> FxHashSet<FileId> {
    let of = |id: FileId| {
        let includes =
            graph.edges(id).filter(move |(reference, _)| graph[id].segments[reference.segment].role == Role::Include);
        includes.filter_map(|(_, target)| target).filter(move |&target| target != id)
    };
    graph.files().flat_map(|(id, _)| of(id)).collect()
}

fn left_out(project: &Project, paths: &[PathBuf], reason: &str) -> Option<Diagnostic> {
    let mut names =
        quoted_list(paths.iter().take(NAMED_FILES).map(|path| relative(path, &project.root).display().to_string()));
    if paths.len() > NAMED_FILES {
        names += &format!(" and {} more", paths.len() - NAMED_FILES);
    }
    let note = Diagnostic::note("source-left-out", format!("not compiled on their own, since {reason}: {names}"));
    (!paths.is_empty())
        .then(|| note.hint("to choose the sources yourself, run `kernelwright init` and edit the manifest"))
}
