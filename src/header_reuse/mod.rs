//! Spares a torch extension the parsing of torch's headers for every source, wherever that cannot change a result.
//!
//! hipcc and the host compiler get precompiled headers. nvcc has none, so it gets batches of sources. So does a large
//! extension, and the host code of many small ones, since each unit instantiates torch's templates anew even over a
//! precompiled header.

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
use self::input::Side;
use self::library::Library;
use self::memory::Memory;
use self::outline::Knowledge;
use crate::abilities::Translation;
use crate::options::{self, Role};
use crate::sources::file::SourceFile;
use crate::unit::macro_uses;
use crate::unit::pass::{Compiler, Pass, Standard, USUAL_HIP};

#[derive(Debug, Default)]
pub struct HeaderReuse {
    pub preludes: Vec<Prelude>,
    pub batches: Vec<Batch>,
    /// The first target of those that it shares its preludes with.
    pub family: usize,
    /// What the next build must know of this choice. `None` if shortcuts are off.
    pub memory: Option<Memory>,
}

/// Chooses for targets that are compiled with the same options, and so can share their precompiled headers.
pub fn choose(family: &[ReuseInput<'_>]) -> Vec<HeaderReuse> {
    let Some(first @ ReuseInput { target, toolchain, torch, .. }) = family.first() else { return Vec::new() };
    let graphs: Vec<_> = family.iter().map(|request| &request.target.graph).collect();
    let folders = [&torch.torch.include_folders()[..], &target.settings.system_include];
    let macros_of = |graph| macro_uses::defines(graph).map(|(_, file, define)| file.macro_name(define)).collect();
    let project_macros: Vec<FxHashSet<_>> = graphs.iter().copied().map(macros_of).collect();
    let host_flags = target.settings.host_flags.and(&toolchain.host_flags);
    let device_flags = target.settings.device_flags.and(&toolchain.device_flags);
    let compiler = match toolchain.backend.abilities().translation {
        Some(Translation::Hip) => Compiler::Hip(USUAL_HIP),
        Some(Translation::Emulated) => Compiler::Emulator,
        None => Compiler::Nvcc,
    };

    let nothing_yet = |request: &ReuseInput<'_>| HeaderReuse {
        memory: Some(request.before.without_grouping()),
        ..Default::default()
    };
    let mut chosen: Vec<_> = family.iter().map(nothing_yet).collect();
    for (is_device, flags) in [(false, host_flags), (true, device_flags)] {
        // Such a header is text that we have not read, in front of every source.
        if flags.has(Role::PreInclude) {
            continue;
        }
        let defines_of =
            |request: &ReuseInput<'_>| SourceFile::of_defines(&flags.defines(&request.target.settings.defines));
        let given: Vec<_> = family.iter().map(defines_of).collect();
        let pass = Pass::first(compiler, Standard::default(), is_device);
        let units: Vec<_> = family.iter().map(|request| request.units(is_device)).collect();
        let library = Library::read(folders, graphs.iter().copied().zip(&units), |name| first.seen_as(name));
        let side = |(index, request): (usize, _)| {
            let (graph, given, project_macros) = (graphs[index], &given[index], &project_macros[index]);
            let knowledge = Knowledge { graph, given, library: &library, project_macros, pass };
            Side { request, knowledge, units: units[index].clone() }
        };
        choose_for_one_compiler(&Vec::from_iter(family.iter().enumerate().map(side)), &mut chosen);
    }
    chosen
}

fn choose_for_one_compiler(sides: &[Side<'_>], chosen: &mut [HeaderReuse]) {
    let (is_device, backend) = (sides[0].knowledge.pass.is_device_unit, sides[0].request.toolchain.backend);
    let is_nvcc = is_device && backend.compiler() == options::Compiler::Nvcc;
    let is_large = |side: &Side<'_>| side.units.len() >= batches::LARGEST;
    let form = |side, preludes: &[Prelude], chosen: &mut HeaderReuse| {
        batches::form(side, preludes, chosen.memory.get_or_insert_default())
    };

    // Small targets keep the processors busy between them, so each can be one batch, whatever its sources open with.
    let is_one_batch = |side| is_nvcc || (!sides[0].is_for_hipcc() && sides.len() > 1 && !is_large(side));
    let batch_first = |(side, chosen)| if is_one_batch(side) { form(side, &[], chosen) } else { Vec::new() };
    let batches: Vec<_> = sides.iter().zip(&mut *chosen).map(batch_first).collect();
    let preludes = if is_nvcc { vec![Vec::new(); sides.len()] } else { preludes::choose(sides, &batches) };
    for (((side, chosen), mut preludes), mut batches) in sides.iter().zip(chosen).zip(preludes).zip(batches) {
        preludes.retain(|prelude| !sides.iter().any(|side| side.request.before.refuses(prelude)));
        if !is_nvcc && is_large(side) {
            batches = form(side, &preludes, chosen);
        }
        chosen.preludes.extend(preludes);
        if side.is_for_hipcc() {
            preludes::lengthen(side, &batches, &mut chosen.preludes);
        }
        chosen.batches.extend(batches);
    }
}
