//! Turns a manifest's tables into targets for one backend.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::flags;
use super::given::Given;
use super::near_paths::{missing_folder, with_nearest_path};
use super::schema::Manifest;
use super::tables::{TargetTable, Text};
use super::target::{Settings, Target, load_units};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Result};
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
        let mut settings =
            Settings { kind: table.kind(), interface: manifest.interface(table, backend)?, ..Settings::default() };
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

fn merge(manifest: &Manifest, table: &TargetTable, backend: Backend, settings: &mut Settings) -> Result<()> {
    let root = parent(&manifest.path);
    let folder = |text: &Text| {
        observed::path(&root.join(text.get_ref()));
        let real = root.join(text.get_ref()).canonicalize().ok().filter(|real| real.is_dir());
        real.ok_or_else(|| manifest.locate(missing_folder(root, text.get_ref()), text.span()).misuse())
    };
    let folders = |list: &[Text]| list.iter().map(folder).collect::<Result<Vec<_>>>();
    for lists in table.with_inherited(backend) {
        settings.search.all.extend(folders(&lists.include)?);
        settings.search.quoted.extend(folders(&lists.quote_include)?);
        settings.defines.extend_from_slice(&lists.defines);
        settings.standard = lists.std.as_ref().map(|standard| standard.get_ref().clone()).or(settings.standard.take());
        settings.rdc = lists.rdc.or(settings.rdc);
    }
    for lists in table.with(backend) {
        settings.system_include.extend(folders(&lists.system_include)?);
        settings.allow_undefined = lists.allow_undefined.unwrap_or(settings.allow_undefined);
        settings.job_memory_mb = lists.job_memory_mb.or(settings.job_memory_mb);

        for library in &lists.libraries {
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
    if let Some(archs) = table.of(backend).and_then(|own| own.archs.as_ref()) {
        settings.archs = Some((archs.get_ref().clone(), manifest.line(archs.span())));
    }
    // Only one backend's table can have each of these, and the emulator follows ROCm's.
    for table in table.all() {
        settings.device_format = table.device_format.or(settings.device_format);
        settings.cuda_arch = table.cuda_arch.or(settings.cuda_arch);
        settings.warp = manifest.warp(table)?.or(settings.warp);
    }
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
    let tables: Vec<_> = table.with_inherited(backend).collect();
    let excludes: Vec<_> = tables.iter().flat_map(|lists| &lists.exclude).collect();
    let exclusions = Exclusions::new(excludes.iter().map(|glob| glob.get_ref().clone()).collect(), &[root])
        .map_err(|(index, why)| wrong(excludes[index], Diagnostic::error("bad-glob", why)))?;
    let is_wanted = |path: &Path| Language::of(path).is_some() && !exclusions.exclude(path) && !given.excludes(path);
    let mut found = Vec::new();
    for glob in tables.iter().flat_map(|lists| &lists.sources) {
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
        found.iter().find(|(path, _)| Language::of(path).is_some_and(|language| !backend.can_compile(language)))
    {
        let message =
            format!("the {backend} backend cannot compile {}", path.strip_prefix(root).unwrap_or(path).display());
        let hint = "list .cu files in the target's cuda table, .hip in its rocm table, and .asc in its ascend table";
        return Err(manifest.locate(Diagnostic::error("wrong-backend", message).hint(hint), glob.span()).misuse());
    }
    Ok(found.into_iter().map(|(path, _)| path).collect())
}
