//! Spares a torch extension the parsing of torch's headers for every source, wherever that cannot change a result.
//!
//! hipcc and the host compiler get precompiled headers. nvcc has none, so it gets batches of sources. So does a large
//! extension's host code, since gcc instantiates a precompiled header's templates anew for every unit.

mod batches;
mod clashes;
mod file_scope;
mod items;
mod library;
pub mod memory;
mod outline;
mod preludes;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use self::library::Library;
use self::memory::Memory;
use self::outline::Knowledge;
use crate::extension::{TorchUse, defines_in};
use crate::manifest::Target;
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::toolchain::Toolchain;
use crate::translate::library_header;
use crate::vendor::headers;
use crate::vocabulary::{Backend, Language};

/// Flags that put text we have not read in front of every source.
const FORCED_INCLUDES: [&str; 4] = ["-include", "--include", "-imacros", "--pre-include"];

/// A header to precompile, and the units that begin as it does.
#[derive(Clone, Debug)]
pub struct Prelude {
    pub text: String,
    pub is_for_device: bool,
    pub users: Vec<FileId>,
    /// Changes with any of torch's headers, even for an older one.
    pub fingerprint: String,
}

/// Units that are compiled as one. They share their prelude, if they have one.
#[derive(Debug)]
pub struct Batch {
    pub members: Vec<FileId>,
    /// For each member, the macros to restore after it.
    pub passing_macros: Vec<Vec<String>>,
    /// Includes the library headers that any member begins with.
    pub opening: String,
    /// Directives that fail unless what was assumed of the members holds.
    pub assertions: String,
}

#[derive(Debug, Default)]
pub struct HeaderReuse {
    pub preludes: Vec<Prelude>,
    pub batches: Vec<Batch>,
    /// What the next build must know of this choice. `None` if shortcuts are off.
    pub memory: Option<Memory>,
}

pub struct ReuseInput<'a> {
    pub target: &'a Target,
    pub torch: &'a TorchUse,
    pub toolchain: &'a Toolchain,
    /// The includes with which a unit's translation begins. `None` if it has something to do before any header.
    pub opening: &'a dyn Fn(FileId) -> Option<String>,
}

impl ReuseInput<'_> {
    /// The name that the compiler will see for a library's header. `None` if it will see one of ours, or none.
    fn seen_as(&self, name: &HeaderName) -> Option<PathBuf> {
        if self.toolchain.backend != Backend::Rocm {
            return Some(name.path.clone());
        }
        match library_header(name, Some(self.torch.torch.hipify)) {
            // These are in the unit's opening, so including them again does no more than this.
            Some((_, Some("half" | "bf16"))) => Some("hip/hip_runtime.h".into()),
            Some((translated, part)) => part.is_none().then_some(translated.path),
            None => headers::lookup(&name.path).is_none().then(|| name.path.clone()),
        }
    }
}

pub fn choose(request: &ReuseInput<'_>, before: &Memory) -> HeaderReuse {
    let ReuseInput { target, toolchain, .. } = *request;
    let library = Library::read(&request.torch.torch.include_folders(), &target.graph, |name| request.seen_as(name));
    let project_macros: FxHashSet<_> = (target.graph.files())
        .flat_map(|(_, file)| {
            let defines = file.segments.iter().filter(|segment| segment.role == Role::Define);
            defines.map(|define| file.macro_name(define))
        })
        .collect();
    let device_variable = toolchain.device.iter().flat_map(|device| &device.flags);
    let host_flags: Vec<_> = target.settings.host_flags.iter().chain(&toolchain.host.cpp_flags).cloned().collect();
    let device_flags: Vec<_> = target.settings.device_flags.iter().chain(device_variable).cloned().collect();

    let (mut header_reuse, mut memory) = (HeaderReuse::default(), before.without_grouping());
    for (is_device, flags) in [(false, host_flags), (true, device_flags)] {
        if flags.iter().any(|flag| FORCED_INCLUDES.iter().any(|forced| flag.contains(forced))) {
            continue;
        }
        let given = target.settings.defines.iter().map(|define| format!("-D{define}"));
        let given = SourceFile::of_defines(&defines_in(&given.chain(flags).collect::<Vec<_>>()));
        let (graph, backend) = (&target.graph, toolchain.backend);
        let knowledge =
            Knowledge { graph, given: &given, library: &library, project_macros: &project_macros, backend, is_device };
        let units =
            target.units.iter().filter(|unit| unit.language != Language::C && unit.language.is_device() == is_device);
        let units: Vec<_> = units.map(|unit| unit.file).collect();
        let is_for_nvcc = is_device && backend == Backend::Cuda;
        if !is_for_nvcc {
            let preludes = preludes::choose(request, &knowledge, &units);
            header_reuse.preludes.extend(preludes.into_iter().filter(|prelude| !before.refuses(prelude)));
        }
        // Clashes are looked for in the sources as written, so translated ones are never batched.
        if is_for_nvcc || (backend != Backend::Rocm && units.len() >= batches::LARGEST) {
            header_reuse.batches.extend(batches::form(&knowledge, &units, &header_reuse.preludes, before, &mut memory));
        }
    }
    HeaderReuse { memory: Some(memory), ..header_reuse }
}

/// Stops the compiler if one of these macros is defined after all.
fn assert_undefined<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let assertion = |name| format!("#ifdef {name}\n#error {name} was taken to be undefined\n#endif\n");
    names.into_iter().map(assertion).collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
