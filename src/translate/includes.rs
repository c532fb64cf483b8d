//! Makes every header name mean in the mirror what it meant in the sources.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::input::TranslationInput;
use super::layout::{COMPAT_FOLDER, Layout, part_path};
use crate::host::files::{normalize, parent};
use crate::host::owned_tree::Output;
use crate::sources::file::{HeaderName, Reference};
use crate::sources::folder_index::SearchPath;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::unit::survey::Survey;
use crate::unit::walker::ComputedInclude;
use crate::vendor::headers;
use crate::vendor::torch::{Hipify, hip_header};

/// A place where a file names a header.
pub struct Include<'a> {
    pub tokens: Range<usize>,
    pub name: &'a HeaderName,
    pub target: Option<FileId>,
    pub is_compiled: bool,
    /// The name to write instead, and the part that it then includes, if any.
    pub respelt: Option<(HeaderName, Option<&'static str>)>,
}

pub fn in_file<'a>(input: &TranslationInput<'a>, id: FileId, survey: &'a Survey) -> Vec<Include<'a>> {
    let written = input.graph.edges(id).map(|(reference, target)| Include {
        tokens: reference.tokens.clone(),
        name: &reference.name,
        target,
        is_compiled: survey.is_compiled(id, reference.segment),
        respelt: respell(input, id, reference, target, input.torch).filter(|(name, _)| *name != reference.name),
    });
    written.chain(computed(input, id, survey)).collect()
}

/// Each `#include MACRO(…)` that always comes to the same header of the toolkit, and so can name HIP's instead.
fn computed<'a>(input: &TranslationInput<'a>, id: FileId, survey: &'a Survey) -> Vec<Include<'a>> {
    let all = &survey.computed_includes;
    let all = &all[all.partition_point(|include| include.includer < id)..];
    let file = &input.graph[id];
    let mut found = Vec::new();
    for values in all[..all.partition_point(|include| include.includer == id)].chunk_by(|a, b| a.segment == b.segment) {
        let ComputedInclude { segment, name, .. } = &values[0];
        let tokens = file.segments[*segment].tokens.clone();
        // A macro whose value is the whole name is respelt where it is defined.
        let is_respelt_there = || {
            let mut all = input.graph.files().flat_map(|(_, file)| file.references.iter().map(move |r| (file, r)));
            tokens.len() == 1 && all.any(|(file, r)| r.name == *name && file.segments[r.segment].role == Role::Define)
        };
        if values.iter().all(|other| other.name == *name && other.target.is_none())
            && let respelt @ Some(_) = library_header(name, input.torch)
            && !is_respelt_there()
        {
            found.push(Include { tokens, name, target: None, is_compiled: true, respelt });
        }
    }
    found
}

fn respell(
    input: &TranslationInput<'_>,
    includer: FileId,
    reference: &Reference,
    target: Option<FileId>,
    torch: Option<Hipify>,
) -> Option<(HeaderName, Option<&'static str>)> {
    let (TranslationInput { graph, layout, .. }, name) = (input, &reference.name);
    let renamed = HeaderName { path: layout.renamed(&name.path), angled: name.angled };
    if let Some(target) = target {
        let role = graph[includer].segments[reference.segment].role;
        let is_right = role == Role::IncludeNext || layout.leads_to(includer, &renamed, target);
        // A macro's value is resolved where the macro is included, so it starts from the mirror's root.
        let from = if role == Role::Define { Path::new("") } else { parent(layout.home(includer)) };
        return Some((if is_right { renamed } else { layout.direct_name(from, target) }, None));
    }
    if let Some(known) = library_header(name, torch) {
        return Some(known);
    }
    // It is a header from outside the project, whose name a file of the mirror must not capture.
    if layout.found_first(includer, name).is_some() && !name.path.starts_with(COMPAT_FOLDER) {
        return Some((HeaderName { angled: true, ..name.clone() }, None));
    }
    if headers::lookup(&name.path).is_some() {
        return None;
    }
    // No folder that we know of supplies it, but the user's own -I will.
    let is_in_tree =
        renamed != *name && !is_system_header(&name.path) && layout.has_file_ending_in(&normalize(&renamed.path));
    is_in_tree.then_some((renamed, None))
}

/// What a header of the toolkit or of torch becomes, and the part that that is, if any.
pub fn library_header(name: &HeaderName, torch: Option<Hipify>) -> Option<(HeaderName, Option<&'static str>)> {
    let Some(found) = headers::lookup(&name.path) else {
        return Some((HeaderName { path: hip_header(&name.path, torch?)?, angled: name.angled }, None));
    };
    let part =
        found.header.part.as_deref().map(|part| (HeaderName { path: part_path(part), angled: false }, Some(part)));
    part.or_else(|| Some((HeaderName { path: found.hip_name()?.into(), angled: true }, None)))
}

/// Starts each header that [`forwarders`] makes. Such a header must keep its name.
pub const FORWARDER_MARK: &[u8] =
    b"// Generated by kernelwright: macros build this name, so it leads to the renamed header.\n";

/// A name that macros put together cannot be rewritten, so a header of that name leads on to the renamed one.
pub fn forwarders(graph: &IncludeGraph, layout: &Layout, includes: &[ComputedInclude]) -> Vec<Output> {
    let mut forwarders = BTreeMap::new();
    let mut macro_values = FxHashSet::default();
    for (id, file) in graph.files().filter(|_| !includes.is_empty()) {
        let defined = graph.edges(id).filter(|(reference, _)| file.segments[reference.segment].role == Role::Define);
        macro_values.extend(defined.map(|(reference, _)| &reference.name));
    }
    for ComputedInclude { includer, name, target, .. } in includes {
        let Some(target) = target else { continue };
        if macro_values.contains(name) || layout.find(*includer, name) == Some(*target) {
            continue;
        }
        let SearchPath { quoted, all } = &layout.search;
        let near = std::iter::once(parent(layout.home(*includer))).chain(quoted.iter().map(PathBuf::as_path));
        let places = near.filter(|_| !name.angled).chain(all.iter().map(PathBuf::as_path)).chain([Path::new("")]);
        let mut places = places.map(|folder| normalize(&folder.join(&name.path)));
        if let Some(path) =
            places.find(|path| path.is_relative() && !path.starts_with("..") && layout.resident(path).is_none())
        {
            let line =
                [FORWARDER_MARK, b"#include ", layout.direct_name(parent(&path), *target).spelling().as_slice(), b"\n"]
                    .concat();
            forwarders.insert(path, line);
        }
    }
    forwarders.into_iter().map(|(path, line)| Output::bytes(path, line)).collect()
}
