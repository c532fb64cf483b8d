//! Spares a torch extension the parsing of torch's headers for every source, wherever that cannot change a result.
//!
//! hipcc and the host compiler get precompiled headers. nvcc has none, so it gets batches of sources. So does a large
//! extension's host code, since gcc instantiates a precompiled header's templates anew for every unit.

mod batches;
mod clashes;
mod file_scope;
mod groups;
mod input;
mod items;
mod library;
pub mod memory;
mod names;
mod outline;
mod preludes;

use rustc_hash::FxHashSet;

pub use self::groups::{Batch, Prelude};
pub use self::input::ReuseInput;
use self::library::Library;
use self::memory::Memory;
use self::outline::Knowledge;
use crate::abilities::Translation;
use crate::options::{self, Role};
use crate::sources::file::SourceFile;
use crate::unit::macro_uses;
use crate::unit::pass::{Compiler, Pass, Standard, USUAL_HIP};
use crate::vocabulary::Language;

#[derive(Debug, Default)]
pub struct HeaderReuse {
    pub preludes: Vec<Prelude>,
    pub batches: Vec<Batch>,
    /// What the next build must know of this choice. `None` if shortcuts are off.
    pub memory: Option<Memory>,
}

pub fn choose(request: &ReuseInput<'_>, before: &Memory) -> HeaderReuse {
    let ReuseInput { target, toolchain, .. } = *request;
    let library = Library::read(&request.torch.torch.include_folders(), &target.graph, |name| request.seen_as(name));
    let project_macros: FxHashSet<_> =
        macro_uses::defines(&target.graph).map(|(_, file, define)| file.macro_name(define)).collect();
    let host_flags = target.settings.host_flags.and(&toolchain.host_flags);
    let device_flags = target.settings.device_flags.and(&toolchain.device_flags);

    let (mut header_reuse, mut memory) = (HeaderReuse::default(), before.without_grouping());
    for (is_device, flags) in [(false, host_flags), (true, device_flags)] {
        // Such a header is text that we have not read, in front of every source.
        if flags.has(Role::PreInclude) {
            continue;
        }
        let given = SourceFile::of_defines(&flags.defines(&target.settings.defines));
        let (graph, backend) = (&target.graph, toolchain.backend);
        let compiler = match backend.abilities().translation {
            Some(Translation::Hip) => Compiler::Hip(USUAL_HIP),
            Some(Translation::Emulated) => Compiler::Emulator,
            None => Compiler::Nvcc,
        };
        let pass = Pass::first(compiler, Standard::default(), is_device);
        let knowledge = Knowledge { graph, given: &given, library: &library, project_macros: &project_macros, pass };
        let units =
            target.units.iter().filter(|unit| unit.language != Language::C && unit.language.is_device() == is_device);
        let units: Vec<_> = units.map(|unit| unit.file).collect();
        let is_for_nvcc = is_device && backend.compiler() == options::Compiler::Nvcc;
        if !is_for_nvcc {
            let preludes = preludes::choose(request, &knowledge, &units);
            header_reuse.preludes.extend(preludes.into_iter().filter(|prelude| !before.refuses(prelude)));
        }
        // Clashes are looked for in the sources as written, so translated ones are never batched.
        if is_for_nvcc || (!backend.translates_to_hip() && units.len() >= batches::LARGEST) {
            header_reuse.batches.extend(batches::form(&knowledge, &units, &header_reuse.preludes, before, &mut memory));
        }
    }
    HeaderReuse { memory: Some(memory), ..header_reuse }
}
