//! The target of a folder, or of one file, that has no manifest.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::target::load_units;
use super::{Given, Project, Settings, Target};
use crate::diagnostic::{Diagnostic, ErrorKind, Result, quoted_list};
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

/// A note that the folder's own build system could be kept, if it has one.
fn own_build_system(root: &Path) -> Option<Diagnostic> {
    let files = ["CMakeLists.txt", "meson.build", "GNUmakefile", "Makefile", "makefile"];
    let file = files.into_iter().map(|name| root.join(name)).find(|file| file.is_file())?;
    let message = "this build file is not read: without a manifest, all sources become one target";
    let hint = "to keep it, run `kernelwright toolkit DIR --arch gfx942` and put DIR/bin first on PATH";
    Some(Diagnostic::note("own-build-system", message).in_file(&file).hint(hint))
}

/// With no backend, it holds the sources of all.
pub fn target(
    project: &Project,
    backend: Option<Backend>,
    given: &Given,
    reporter: &mut dyn Reporter,
) -> Result<Target> {
    let root = &project.root;
    reporter.diagnostics(project.single_file.is_none().then(|| own_build_system(root)).flatten());
    let compiles = |language| backend.is_none_or(|backend| backend.can_compile(language));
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
    reporter.conclude(ErrorKind::Failed, ambiguities)?;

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
    if let Some(backend) = backend.filter(|backend| !backend.can_compile(Language::Cuda))
        && let own = backend.own_language()
        && own.is_device()
        && !has(sources, own)
        && has(files, Language::Cuda)
    {
        let suffix = own.suffix();
        return refuse(
            format!(
                "{place} has CUDA sources and no .{suffix} ones, and CUDA is not translated for the {backend} backend"
            ),
            format!("write the kernels in .{suffix} files; to build the host sources alone, pass --exclude '*.cu'"),
        );
    }
    if !sources.is_empty() {
        return Ok(());
    }
    let (mut own, mut cure) = (String::new(), None);
    for (home, language) in Backend::homes() {
        let suffix = language.suffix();
        if backend.is_none_or(|backend| backend.can_compile(language)) {
            own += &format!(".{suffix}, ");
        } else if has(files, language) {
            cure.get_or_insert(match language {
                Language::Cuda => "; to run its .cu files on the CPU, pass --backend emulator".to_owned(),
                _ => format!("; its .{suffix} files need --backend {home}"),
            });
        }
    }
    let compiler = backend.map_or_else(|| "any backend".to_owned(), |backend| format!("the {backend} backend"));
    refuse(
        format!("found nothing that {compiler} can compile in {place}"),
        format!("its sources end in {own}.cpp, .cc, .cxx or .c{}", cure.unwrap_or_default()),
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
