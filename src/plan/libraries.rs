//! The libraries that a target links: the user's, and those behind the toolkit headers that it includes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Prepared;
use super::planner::Planner;
use crate::backend::{Link, Options, words};
use crate::host::files::parent;
use crate::host::observed;
use crate::host::owned_tree::Output;
use crate::manifest::Target;
use crate::options::{Compiler, Flags, Role};
use crate::toolchain::matching;
use crate::toolchain::profile::Profile;
use crate::vendor::headers;
use crate::vocabulary::{Backend, Kind};

const SYSTEM_FOLDERS: [&str; 4] = ["usr/lib/*-linux-gnu", "usr/lib64", "usr/lib", "usr/local/lib"];

/// The libraries behind the toolkit headers that a target may include.
pub fn implied_by_headers(target: &Target, backend: Backend) -> BTreeSet<&'static str> {
    let links =
        target.graph.outside_headers().filter_map(|name| headers::lookup(&name.path)).map(|found| &found.header.link);
    links.filter_map(|link| link.get(&backend)).flatten().map(String::as_str).collect()
}

/// Adds what the users of a target's archive must link, the vendor's runtime included, to the plan.
pub(super) fn note_for_users(planner: &mut Planner<'_>, prepared: &Prepared, options: &Options) {
    let runtime = Profile::of(prepared.backend).and_then(|profile| profile.implied_library.as_deref());
    let flags = flags_with(planner, prepared, runtime);
    let link = planner.dialect.link(options, Link { objects: &[], flags: &flags, output: "" });
    planner.plan.link_flags.extend(link.movable);
}

pub(super) fn link_flags(planner: &mut Planner<'_>, prepared: &Prepared) -> Vec<String> {
    flags_with(planner, prepared, None)
}

fn flags_with(planner: &mut Planner<'_>, prepared: &Prepared, runtime: Option<&str>) -> Vec<String> {
    let linked = prepared.dependencies(planner.targets);
    let mut flags: Vec<_> = linked.iter().map(|other| other.linked_file()).collect();
    if linked.iter().any(|other| other.target.kind() == Kind::Shared) {
        // Libraries are published side by side, and programs in a folder below them.
        let origin = if prepared.target.kind() == Kind::Executable { "$ORIGIN/.." } else { "$ORIGIN" };
        let file = format!("{}/run-path-{}.rsp", prepared.linked_folder(), prepared.target.kind());
        // hipcc would give a `$` to a shell, and the linker reads this file itself.
        if !planner.plan.files.iter().any(|known| known.path == Path::new(&file)) {
            planner.plan.files.push(Output::bytes(&file, format!("-rpath {origin}\n")));
        }
        flags.push(format!("-Wl,@{file}"));
        for other in planner.targets.iter().filter(|other| other.target.kind() == Kind::Shared) {
            flags.push(format!("-Wl,-rpath-link,{}", other.linked_folder()));
        }
    }
    flags.extend(own_flags(planner, prepared, runtime));
    // An archive does not carry the libraries that it needs.
    for archive in linked.into_iter().filter(|other| other.target.kind() == Kind::Static) {
        flags.extend(own_flags(planner, archive, None));
    }
    flags
}

fn own_flags(planner: &mut Planner<'_>, prepared: &Prepared, runtime: Option<&str>) -> Vec<String> {
    let target = &prepared.target;
    let (settings, toolchain) = (&target.settings, planner.request.toolchain);
    let mut flags: Vec<_> =
        settings.library_files.iter().map(|file| planner.paths.file(file).to_string_lossy().into_owned()).collect();
    let mut given = settings.link_flags.and(&Flags::parse(&toolchain.host.link_flags, Compiler::Gcc));
    given.map_values(&[Role::LibraryFolder], |folder| {
        Some(if Path::new(folder).is_absolute() { planner.paths.folder(Path::new(folder)) } else { folder.to_owned() })
    });

    let mut own = toolchain.device.as_ref().map_or_else(Vec::new, |device| device.library_folders.clone());
    own.extend(prepared.torch.iter().flat_map(|usage| usage.torch.vendor_folders("lib")));
    let system: Vec<_> = SYSTEM_FOLDERS.iter().flat_map(|pattern| matching(Path::new("/"), pattern)).collect();
    let stubs: Vec<_> = own.iter().map(|folder| folder.join("stubs")).collect();
    let mut search = Vec::new();
    let mut locate = |name: &str| {
        // Wheels ship `libcublas.so.13` with no link to it.
        let in_folder = |folder: &PathBuf| {
            observed::path(folder);
            matching(folder, &format!("lib{name}.so*")).pop()
        };
        let file = own.iter().chain(&stubs).chain(&system).find_map(in_folder)?;
        let folder = parent(&file).to_owned();
        if !system.contains(&folder) && !search.contains(&folder) {
            search.push(folder);
        }
        Some(format!(":{}", file.file_name()?.display()))
    };
    // Translated sources call HIP's libraries in place of NVIDIA's, and their headers tell which.
    let is_replaced = |name: &str| prepared.mirror.is_some() && is_toolkits(name, prepared.backend);
    given.map_values(&[Role::Library], |name| match name {
        _ if is_replaced(name) => None,
        _ if is_toolkits(name, prepared.backend) => Some(locate(name).unwrap_or_else(|| name.to_owned())),
        _ => Some(name.to_owned()),
    });
    flags.extend(given.spell(Compiler::Gcc));
    for name in settings.libraries.iter().map(String::as_str).filter(|name| !is_replaced(name)).chain(runtime) {
        flags.push(format!("-l{}", locate(name).filter(|_| !own.is_empty()).as_deref().unwrap_or(name)));
    }
    if target.kind() == Kind::Executable {
        flags.extend(settings.run_paths.iter().filter_map(|folder| run_path(folder)).flatten());
    }
    // A header may be included for its types alone, so a library that is missing or unused is left out.
    let implied: Vec<_> = implied_by_headers(target, toolchain.backend)
        .into_iter()
        .filter_map(&mut locate)
        .map(|name| format!("-l{name}"))
        .collect();
    if !implied.is_empty() {
        flags.extend([words(&["-Wl,--push-state,--as-needed"]), implied, words(&["-Wl,--pop-state"])].concat());
    }
    for folder in search {
        flags.push(format!("-L{}", planner.paths.folder(&folder)));
        // The driver's stub must never be loaded.
        flags.extend(run_path(&folder).filter(|_| !stubs.contains(&folder)).into_iter().flatten());
    }
    flags.extend(torch_flags(planner, prepared));
    flags
}

/// Whether a library belongs to the toolkit that the backend's sources were written for.
fn is_toolkits(library: &str, backend: Backend) -> bool {
    let name = library.trim_end_matches("_static");
    Profile::of(backend.abilities().inherits.unwrap_or(backend))
        .is_some_and(|profile| profile.libraries.iter().any(|known| known == name))
}

fn torch_flags(planner: &mut Planner<'_>, prepared: &Prepared) -> Vec<String> {
    let mut flags = Vec::new();
    for library in prepared.torch.iter().flat_map(|usage| &usage.libraries) {
        // A module finds torch already loaded, wherever it is installed. A program must keep libraries that it never calls.
        let is_program = prepared.target.kind() == Kind::Executable;
        flags.extend(run_path(parent(library)).filter(|_| is_program).into_iter().flatten());
        flags.extend(is_program.then(|| "-Wl,--no-as-needed".to_owned()));
        flags.push(planner.paths.file(library).to_string_lossy().into_owned());
    }
    flags
}

/// A run path cannot hold `:` or `$`.
fn run_path(folder: &Path) -> Option<Vec<String>> {
    Some(words(&["-Xlinker", "-rpath", "-Xlinker", folder.to_str().filter(|path| !path.contains([':', '$']))?]))
}
