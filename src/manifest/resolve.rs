//! Turns a manifest's tables into targets for one backend.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::flags;
use super::schema::{Lists, Manifest, TargetTable, Text};
use super::{Given, Settings, Target, can_compile, load_units};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Result, nearest};
use crate::event::Reporter;
use crate::host::files::parent;
use crate::host::observed;
use crate::sources::exclusions::Exclusions;
use crate::sources::graph::IncludeGraph;
use crate::sources::{discover, walk};
use crate::vocabulary::{Backend, Language};

pub fn targets(
    manifest: &Manifest,
    backend: Backend,
    wanted: &[String],
    given: &Given,
    reporter: &mut dyn Reporter,
) -> Result<Vec<Target>> {
    let names: Vec<_> = manifest.targets.keys().map(|name| name.get_ref().clone()).collect();
    check_wanted(wanted, &names)?;
    reporter.diagnostics(manifest.idle_layouts(backend));
    let (mut targets, mut empty, mut listed) = (Vec::new(), Vec::new(), Vec::new());
    for (name, table) in manifest.in_link_order(backend, wanted)? {
        let mut settings = Settings {
            kind: manifest.kind(table)?,
            interface: manifest.interface(table, backend)?,
            ..Settings::default()
        };
        merge(manifest, table, backend, &mut settings)?;
        flags::merge(manifest, table, backend, &mut settings, reporter)?;
        given.apply(&mut settings, backend, reporter);
        let mut paths = sources(manifest, table, backend, given, reporter)?;
        listed.extend_from_slice(&paths);
        paths.retain(|path| !given.excludes(path));
        if paths.is_empty() {
            let message = format!("the target `{}` has no sources for {backend}", name.get_ref());
            let hint = format!("list them in `sources` under [target.{0}] or [target.{0}.{backend}]", name.get_ref());
            empty.push(manifest.locate(Diagnostic::error("no-sources", message).hint(hint), name.span()));
            continue;
        }
        let search = settings.whole_search(backend);
        let mut graph = IncludeGraph::searching(&search);
        let units = load_units(&mut graph, paths)?;
        if let Some(interface) = &settings.interface {
            graph.load(&interface.header)?;
        }
        graph.link(&search, &settings.all_defines())?;
        targets.push(Target { name: name.get_ref().clone(), settings, graph, units });
    }
    let built: FxHashSet<_> = targets.iter().map(|target| &target.name).collect();
    let mut linked = targets.iter().flat_map(|target| &target.settings.linked_targets);
    if targets.is_empty() || !wanted.is_empty() || linked.any(|name| !built.contains(name)) {
        Error::if_any(ErrorKind::Usage, std::mem::take(&mut empty))?;
    }
    reporter.diagnostics(empty.into_iter().map(|skipped| Diagnostic {
        level: crate::diagnostic::Level::Note,
        hint: None,
        ..skipped
    }));
    reporter.diagnostics(given.idle_exclusions(&listed));
    Ok(targets)
}

pub fn check_wanted(wanted: &[String], names: &[String]) -> Result<()> {
    match wanted.iter().find(|name| !names.contains(name)) {
        Some(name) => Err(Diagnostic::error("unknown-target", format!("there is no target `{name}`"))
            .suggest(name, names)
            .misuse()),
        None => Ok(()),
    }
}

pub fn merge_all(manifest: &Manifest, backend: Backend, settings: &mut Settings) -> Result<()> {
    for table in manifest.targets.values() {
        merge(manifest, table, backend, settings)?;
        // Nothing is compiled, so what a compiler would lack is no news.
        flags::merge(manifest, table, backend, settings, &mut |_| {})?;
    }
    Ok(())
}

/// The tables whose sources, folders and defines count: ROCm and the emulator take CUDA's too.
fn source_tables(table: &TargetTable, backend: Backend) -> Vec<Lists<'_>> {
    let inherited = matches!(backend, Backend::Rocm | Backend::Emulator).then(|| table.cuda.lists());
    [Some(table.lists()), inherited, Some(table.backend(backend))].into_iter().flatten().collect()
}

fn merge(manifest: &Manifest, table: &TargetTable, backend: Backend, settings: &mut Settings) -> Result<()> {
    let root = parent(&manifest.path);
    let folder = |text: &Text| {
        observed::path(&root.join(text.get_ref()));
        let real = root.join(text.get_ref()).canonicalize().ok().filter(|real| real.is_dir());
        real.ok_or_else(|| manifest.locate(missing_folder(root, text.get_ref()), text.span()).misuse())
    };
    let folders = |list: &[Text]| list.iter().map(folder).collect::<Result<Vec<_>>>();
    for lists in source_tables(table, backend) {
        settings.search.all.extend(folders(lists.include)?);
        settings.search.quoted.extend(folders(lists.quote_include)?);
        settings.defines.extend_from_slice(lists.defines);
        settings.standard = lists.std.as_ref().map(|standard| standard.get_ref().clone()).or(settings.standard.take());
        settings.rdc = lists.rdc.or(settings.rdc);
    }
    for lists in [table.lists(), table.backend(backend)] {
        settings.system_include.extend(folders(lists.system_include)?);
        settings.allow_undefined = lists.allow_undefined.unwrap_or(settings.allow_undefined);
        settings.job_memory_mb = lists.job_memory_mb.or(settings.job_memory_mb);

        for library in lists.libraries {
            let name = library.get_ref();
            if manifest.library_target(library, table).is_some() {
                settings.linked_targets.push(name.clone());
                continue;
            }
            if !name.contains('/') {
                settings.libraries.push(name.clone());
                continue;
            }
            observed::path(&root.join(name));
            if root.join(name).is_file() {
                settings.library_files.push(root.join(name));
            } else {
                let missing = Diagnostic::error("bad-manifest", format!("the library `{name}` does not exist"));
                let file = name.rsplit('/').next().unwrap_or_default();
                let is_its = |target: &&Text| ["a", "so"].iter().any(|end| file == format!("lib{target}.{end}"));
                let missing = match manifest.targets.keys().find(is_its) {
                    Some(target) => missing.hint(format!("to build and link that target, write its name, `{target}`")),
                    None => with_nearest_path(missing, root, name),
                };
                return Err(manifest.locate(missing, library.span()).misuse());
            }
        }
    }
    let archs = match backend {
        Backend::Cuda => &table.cuda.archs,
        Backend::Rocm => &table.rocm.archs,
        Backend::Ascend => &table.ascend.archs,
        Backend::Emulator => &table.emulator.archs,
        Backend::Cpu => &None,
    };
    settings.archs = archs.as_ref().map(|archs| (archs.get_ref().clone(), manifest.line(archs.span())));

    settings.device_format = table.cuda.device_format;
    settings.cuda_arch = table.rocm.cuda_arch.or(settings.cuda_arch);
    settings.warp = manifest.warp(table)?.or(settings.warp);
    Ok(())
}

/// The sources that a backend's tables name, each with its glob, whether or not the backend can compile them.
pub fn listed<'a>(
    manifest: &Manifest,
    table: &'a TargetTable,
    backend: Backend,
    given: &Given,
    reporter: &mut dyn Reporter,
) -> Result<Vec<(PathBuf, &'a Text)>> {
    let root = parent(&manifest.path);
    let wrong = |glob: &Text, diagnostic| manifest.locate(diagnostic, glob.span()).misuse();
    let empty = |glob: &Text, noun| {
        let empty = Diagnostic::error("empty-glob", format!("`{}` matches no {noun}", glob.get_ref()));
        wrong(glob, with_nearest_path(empty, root, glob.get_ref()))
    };
    let tables = source_tables(table, backend);
    let excludes: Vec<_> = tables.iter().flat_map(|lists| lists.exclude).collect();
    let exclusions = Exclusions::new(excludes.iter().map(|glob| glob.get_ref().clone()).collect(), &[root])
        .map_err(|(index, why)| wrong(excludes[index], Diagnostic::error("bad-glob", why)))?;
    let is_wanted = |path: &Path| Language::of(path).is_some() && !exclusions.exclude(path) && !given.excludes(path);
    let mut found = Vec::new();
    for glob in tables.iter().flat_map(|lists| lists.sources) {
        let (mut matches, warnings) = discover::expand_glob_and_warn(root, glob.get_ref(), is_wanted)
            .map_err(|why| wrong(glob, Diagnostic::error("bad-glob", why)))?;
        reporter.diagnostics(warnings.into_iter().map(|warning| manifest.locate(warning, glob.span())));
        matches.retain(|path| Language::of(path).is_some());
        if matches.is_empty() {
            return Err(empty(glob, "source file"));
        }
        found.extend(matches.into_iter().map(|path| (path, glob)));
    }
    let mut paths: Vec<_> = found.iter().map(|(path, _)| path.clone()).collect();
    if !exclusions.idle(&paths).is_empty() {
        let tree = walk::list(root, usize::MAX, usize::MAX);
        paths
            .extend(tree.files.into_iter().chain(tree.skipped.into_iter().map(|(folder, marker)| folder.join(marker))));
        if let Some(&index) = exclusions.idle(&paths).first() {
            return Err(empty(excludes[index], "file"));
        }
    }
    found.retain(|(path, _)| !exclusions.exclude(path));
    Ok(found)
}

fn sources(
    manifest: &Manifest,
    table: &TargetTable,
    backend: Backend,
    given: &Given,
    reporter: &mut dyn Reporter,
) -> Result<Vec<PathBuf>> {
    let (root, found) = (parent(&manifest.path), listed(manifest, table, backend, given, reporter)?);
    if let Some((path, glob)) =
        found.iter().find(|(path, _)| Language::of(path).is_some_and(|language| !can_compile(backend, language)))
    {
        let message =
            format!("the {backend} backend cannot compile {}", path.strip_prefix(root).unwrap_or(path).display());
        let hint = "list .cu files in the target's cuda table, .hip in its rocm table, and .asc in its ascend table";
        return Err(manifest.locate(Diagnostic::error("wrong-backend", message).hint(hint), glob.span()).misuse());
    }
    Ok(found.into_iter().map(|(path, _)| path).collect())
}

pub fn missing_folder(base: &Path, path: &str) -> Diagnostic {
    with_nearest_path(
        Diagnostic::error("missing-include-folder", format!("the include folder `{path}` does not exist")),
        base,
        path,
    )
}

/// Hints at the nearest path or glob that does match, mending one part at a time.
pub fn with_nearest_path(diagnostic: Diagnostic, base: &Path, wrong: &str) -> Diagnostic {
    let with_slashes = wrong.replace('\\', "/");
    let (plain, glob) = discover::split_glob(&with_slashes);
    let names_in = |folder: &Path| -> Vec<String> {
        let mut names: Vec<_> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    };
    let mended = plain.split_inclusive('/').try_fold(String::new(), |done, part| {
        let name = part.trim_end_matches('/');
        if base.join(&done).join(name).exists() {
            return Some(done + part);
        }
        let names = names_in(&base.join(&done));
        Some(format!("{done}{}{}", nearest(name, names.iter().map(String::as_str))?, &part[name.len()..]))
    });
    let suggestion = mended.and_then(|plain| {
        let matches = |glob: &str| {
            glob.is_empty()
                || discover::expand_glob(base, &format!("{plain}{glob}")).is_ok_and(|files| !files.is_empty())
        };
        let (stem, suffix) = glob.rsplit_once('.').unwrap_or((glob, ""));
        let mut suffixes = ["cu", "cpp", "cc", "cxx", "c", "hip", "asc"];
        suffixes.sort_by_key(|known| strsim::damerau_levenshtein(known, suffix));
        let others = suffixes.map(|suffix| format!("{stem}.{suffix}"));
        [glob.to_owned(), format!("**/{glob}")]
            .into_iter()
            .chain(others)
            .find(|glob| matches(glob))
            .map(|glob| format!("{plain}{glob}"))
    });
    match suggestion.filter(|suggestion| suggestion != wrong) {
        Some(suggestion) => diagnostic.hint(format!("did you mean `{suggestion}`?")),
        None => diagnostic.hint(format!("it is relative to {}; correct it or remove it", base.display())),
    }
}
