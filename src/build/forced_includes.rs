//! Headers that `-include` puts before a source, where sources are translated.
//!
//! A translated source begins with a prologue that such a header needs too. So the compiler is given a file that
//! includes the headers and then the source, and that file is translated as the unit.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::backend::plain_paths::include_line;
use crate::diagnostic::Result;
use crate::host::files::{parent, relative};
use crate::manifest::Target;
use crate::options::Role;
use crate::plan::Mirror;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;

/// Runs `translate` on the target with such files as its units.
pub fn mirror_with(target: &mut Target, translate: impl FnOnce(&Target) -> Result<Mirror>) -> Result<Mirror> {
    let sources = target.units.clone();
    let entries = replace_units(target)?;
    let mirror = translate(target);
    target.units = sources;
    let mut mirror = mirror?;
    let source_of: FxHashMap<_, _> = entries.iter().map(|(&source, &entry)| (entry, source)).collect();
    for unit in mirror.translation.findings.iter_mut().flat_map(|finding| &mut finding.blocks) {
        *unit = source_of.get(unit).copied().unwrap_or(*unit);
    }
    Ok(Mirror { entries, ..mirror })
}

/// Returns the file that now stands for each source that has such headers.
fn replace_units(Target { settings, graph, units, .. }: &mut Target) -> Result<FxHashMap<FileId, FileId>> {
    let mut entries = FxHashMap::default();
    for unit in units {
        let flags = if unit.language.is_device() { &settings.device_flags } else { &settings.host_flags };
        if !flags.has(Role::PreInclude) {
            continue;
        }
        let source = graph[unit.file].path.clone();
        let mut files = Vec::new();
        for file in flags.values(&[Role::PreInclude]).map(Path::new).chain([source.as_path()]) {
            let name = if file.is_absolute() { relative(file, parent(&source)) } else { file.to_owned() };
            let line = include_line(&name, file)?;
            // Two tables may name one header.
            if !files.contains(&line) {
                files.push(line);
            }
        }
        let mut name = std::ffi::OsString::from("kernelwright-");
        name.push(source.file_name().unwrap_or_default());
        let entry = graph.insert(SourceFile::parse(source.with_file_name(name), files.concat()));
        entries.insert(std::mem::replace(&mut unit.file, entry), entry);
    }
    if !entries.is_empty() {
        graph.link(&graph.search_path().clone(), &settings.all_defines())?;
    }
    Ok(entries)
}
