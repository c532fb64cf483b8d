//! Results that do not depend on where the sources and the build folder are.
//!
//! Commands keep the real paths, so messages and editors lead to the user's files. Flags keep those paths, and
//! the names that compilers derive from them, out of what is built.

mod path_map;

use std::path::{Path, PathBuf};

use super::planner::Planner;
use super::{Action, Prepared};
use crate::backend::Driver;
use crate::backend::plain_paths::is_plain;
use crate::diagnostic::Result;
use crate::host::files::{below, normalize, parent};
use crate::manifest::MANIFEST_FILE;
use crate::options::{Flags, Role};
use crate::toolchain::Toolchain;
use crate::vocabulary::Version;

pub use self::path_map::PathMap;

/// What the flags call the toolkit's folder.
pub const TOOLKIT: &str = "toolkit/";
/// Compilers record `PWD`, and this one names the working directory wherever that is.
const ANY_FOLDER: &str = "PWD=/proc/self/cwd";
/// The oldest nvcc that is known to take a seed and a name for its module.
const NVCC_TAKES_SEED: Version = Version(12, 9);
/// Keeps the flags within what a command line can hold.
const EXTERNAL_LIMIT: usize = 64;

/// Runs once every action is planned.
pub(super) fn apply(planner: &mut Planner<'_>, targets: &[Prepared]) -> Result<()> {
    let toolchain = planner.request.toolchain;
    // The emulator's reports and its users' debuggers need the real paths.
    if toolchain.backend.is_emulated() {
        return Ok(());
    }
    let relocations: Vec<_> = targets.iter().map(|prepared| Relocation::new(planner, prepared)).collect();
    let commands = [&toolchain.host.cpp, &toolchain.host.c].map(|host| host.command());
    for action in &mut planner.plan.actions {
        if let Some((driver, program_words)) = action.compiler(toolchain) {
            let relocation = &relocations[action.target];
            // The user's own flags come later, and win.
            let flags = relocation.flags(action, driver, toolchain);
            // A compiler may take more words than that to run, as `zig c++` does.
            let own = commands.iter().filter(|command| action.arguments.starts_with(command)).map(Vec::len).max();
            let at = own.unwrap_or(program_words);
            action.arguments.splice(at..at, flags);
            action.environment.extend(relocation.has_debug_info.then(|| ANY_FOLDER.to_owned()));
        }
    }
    Ok(())
}

/// What the compiles of one target share.
struct Relocation<'a> {
    prepared: &'a Prepared,
    folders: PathMap,
    has_debug_info: bool,
    has_own_seed: bool,
    /// A hash of what tells this build of a source from another that may be linked with it.
    variant: blake3::Hash,
}

impl<'a> Relocation<'a> {
    fn new(planner: &mut Planner<'_>, prepared: &'a Prepared) -> Self {
        let (request, target) = (planner.request, &prepared.target);
        let flags = prepared.user_flags(request.toolchain);
        let folders = folders(planner, prepared, &flags);
        let settings = &target.settings;
        let search = settings.search.quoted.iter().chain(&settings.search.all);
        let words = (flags.into_iter().cloned())
            .chain(settings.defines.iter().map(ToString::to_string))
            // With no manifest, the target is named after the checkout's folder.
            .chain(request.root.join(MANIFEST_FILE).is_file().then(|| target.name.clone()))
            .chain(search.filter_map(|folder| Some(below(folder, request.root)?.to_string_lossy().into_owned())));
        let variant = blake3::hash(folders.portable(&words.collect::<Vec<_>>().join("\n")).as_bytes());
        Self {
            prepared,
            folders,
            has_debug_info: request.is_debug || flags.has(Role::Debug),
            has_own_seed: flags.has(Role::Seed),
            variant,
        }
    }

    fn flags(&self, action: &Action, driver: Driver, toolchain: &Toolchain) -> Vec<String> {
        let mut flags: Vec<_> = self.folders.flags().collect();
        // Generated sources, and nvcc's intermediate files, are beside the output.
        let work = parent(Path::new(&action.output));
        if (self.has_debug_info && driver == Driver::Nvcc)
            || action.inputs.iter().any(|input| below(input.as_ref(), work).is_some())
        {
            flags.push(PathMap::flag(&work.to_string_lossy(), "generated/"));
        }
        if driver != Driver::Hipcc && !toolchain.host_maps_paths {
            flags.clear();
        }
        let seed = || (!self.has_own_seed).then(|| self.seed(action));
        match driver {
            Driver::Host => {}
            Driver::Hipcc => flags.extend(seed().map(|seed| format!("-cuid={seed}"))),
            Driver::Nvcc => {
                flags.iter_mut().for_each(|flag| flag.insert_str(0, "-Xcompiler="));
                if toolchain.device.as_ref().is_some_and(|nvcc| nvcc.version >= NVCC_TAKES_SEED) {
                    // A temporary file's name has a process id in it, and ends up in the symbol table.
                    flags.extend(action.arguments.iter().any(|word| word == "-c").then(|| "-objtemp".to_owned()));
                    flags.extend(seed().iter().flat_map(|seed| nvcc_module_flags(seed)));
                }
            }
        }
        flags
    }

    /// Stands in for the hash of the source's absolute path, by which compilers keep static kernels' names apart.
    fn seed(&self, action: &Action) -> String {
        let name = action.output.rsplit('/').next().unwrap_or_default();
        let text = action.unit.as_ref().map_or(&[][..], |(unit, _)| &self.prepared.target.graph[*unit].text);
        let hash =
            blake3::Hasher::new().update(self.variant.as_bytes()).update(name.as_bytes()).update(text).finalize();
        // nvcc would take all digits for a number.
        format!("k{}", &hash.to_hex()[..16])
    }
}

/// The two front ends must agree on the module's name.
fn nvcc_module_flags(seed: &str) -> [String; 3] {
    let name = format!("--orig_src_path_name={seed}");
    [format!("-frandom-seed={seed}"), format!("-Xcudafe={name}"), format!("-Xcicc={name}")]
}

/// Where folders nest, the inner comes later: gcc takes the last that matches, and clang the longest.
fn folders(planner: &mut Planner<'_>, prepared: &Prepared, flags: &Flags) -> PathMap {
    let (root, toolchain, target) = (planner.request.root, planner.request.toolchain, &prepared.target);
    let is_mirrored = prepared.mirror.is_some();
    let toolkit = toolchain.device.as_ref().and_then(|device| device.own_root.as_deref());
    let toolkit = toolkit.filter(|folder| !root.starts_with(folder) && *folder != Path::new("/usr"));

    let search = target.settings.search.quoted.iter().chain(&target.settings.search.all).map(PathBuf::as_path);
    let read_in_place = search.chain(target.units.iter().map(|unit| parent(&unit.path))).filter(|_| !is_mirrored);
    let in_flags = flags.header_folders().map(Path::new).filter(|folder| folder.is_absolute() && is_plain(folder));
    let mut external: Vec<String> = Vec::new();
    for folder in read_in_place.chain(target.settings.system_include.iter().map(PathBuf::as_path)).chain(in_flags) {
        let is_covered = folder.starts_with(root) || toolkit.is_some_and(|toolkit| folder.starts_with(toolkit));
        if !is_covered && !Path::new("/usr/include").starts_with(normalize(folder)) && external.len() < EXTERNAL_LIMIT {
            let folder = planner.paths.folder(folder);
            if !external.iter().any(|known| Path::new(&folder).starts_with(known)) {
                external.retain(|known| !Path::new(known).starts_with(&folder));
                external.push(folder);
            }
        }
    }

    let mut map = PathMap::default();
    external.iter().zip(1..).for_each(|(folder, number)| map.add(folder, &format!("external/{number}/")));
    map.add(&planner.paths.project_root(), "");
    if is_mirrored {
        map.add(&format!("hip/{}", target.name), "");
    }
    if let Some(toolkit) = toolkit {
        map.add(&planner.paths.folder(toolkit), TOOLKIT);
    }
    map
}
