//! Makes every header name mean in the mirror what it meant in the sources.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use super::layout::{Layout, rename_file};
use super::prologue::part_path;
use crate::host::files::{normalize, parent, relative};
use crate::host::owned_tree::Output;
use crate::sources::file::{HeaderName, Reference};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::vendor::headers;

/// The name to write instead of a reference's, and the part that it then includes, if any.
pub fn respell(
    graph: &IncludeGraph,
    layout: &Layout,
    includer: FileId,
    reference: &Reference,
    target: Option<FileId>,
) -> Option<(HeaderName, Option<&'static str>)> {
    let name = &reference.name;
    let renamed = HeaderName { path: rename_file(&name.path), angled: name.angled };
    if let Some(target) = target {
        let role = graph[includer].segments[reference.segment].role;
        let is_right = role == Role::IncludeNext
            || (!passes_through_a_folder(&name.path) && layout.find(includer, &renamed) == Some(target));
        // A macro's value is resolved where the macro is included, so it starts from the mirror's root.
        let from = if role == Role::Define { Path::new("") } else { parent(layout.home(includer)) };
        return Some((if is_right { renamed } else { direct_name(layout, from, target) }, None));
    }
    if let Some(found) = headers::lookup(&name.path) {
        let part =
            found.header.part.as_deref().map(|part| (HeaderName { path: part_path(part), angled: false }, Some(part)));
        return part.or_else(|| Some((HeaderName { path: found.hip_name()?.into(), angled: true }, None)));
    }
    // No folder that we know of supplies it, but the user's own -I will.
    let is_in_tree =
        renamed != *name && !is_system_header(&name.path) && layout.has_file_ending_in(&normalize(&renamed.path));
    is_in_tree.then_some((renamed, None))
}

/// `a/../b.h` needs a folder `a`, which the mirror may lack.
fn passes_through_a_folder(path: &Path) -> bool {
    path.components().skip_while(|part| !matches!(part, Component::Normal(_))).any(|part| part == Component::ParentDir)
}

fn direct_name(layout: &Layout, from: &Path, target: FileId) -> HeaderName {
    let root = Path::new("/");
    HeaderName { path: relative(&root.join(layout.home(target)), &root.join(from)), angled: false }
}

/// An `#include MACRO` as it was expanded.
#[derive(Clone, Debug)]
pub struct ComputedInclude {
    pub includer: FileId,
    pub name: HeaderName,
    pub target: FileId,
}

/// A name that macros put together cannot be rewritten, so a header of that name leads on to the renamed one.
pub fn forwarders(graph: &IncludeGraph, layout: &Layout, includes: &[ComputedInclude]) -> Vec<Output> {
    let mut forwarders = BTreeMap::new();
    for ComputedInclude { includer, name, target } in includes {
        let is_macro_value = |id| {
            graph.edges(id).any(|(reference, _)| {
                reference.name == *name && graph[id].segments[reference.segment].role == Role::Define
            })
        };
        if layout.find(*includer, name) == Some(*target) || graph.files().any(|(id, _)| is_macro_value(id)) {
            continue;
        }
        let places = layout.search.folders(name, layout.home(*includer)).chain([Path::new("")]);
        let mut places = places.map(|folder| normalize(&folder.join(&name.path)));
        if let Some(path) =
            places.find(|path| path.is_relative() && !path.starts_with("..") && layout.resident(path).is_none())
        {
            let line =
                [b"#include ", direct_name(layout, parent(&path), *target).spelling().as_slice(), b"\n"].concat();
            forwarders.insert(path, line);
        }
    }
    forwarders.into_iter().map(|(path, line)| Output::bytes(path, line)).collect()
}
