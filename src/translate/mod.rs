//! CUDA to HIP, from an include graph to the files of a mirror. It reads and writes no file.
//!
//! A header has one translation, whoever includes it. What differs by unit is in the unit's prologue.

mod facts;
mod hazards;
mod includes;
mod indices;
mod input;
pub mod layout;
mod leniency;
mod lost_kernels;
mod output;
mod own_names;
mod own_types;
mod pasting;
mod prologue;
mod redefinitions;
mod rewrite;
mod torch_names;
mod untranslatable;
mod warps;

use self::facts::Facts;
pub use self::includes::{FORWARDER_MARK, library_header};
pub use self::input::TranslationInput;
pub use self::layout::COMPAT_FOLDER;
pub use self::output::Translation;
use self::own_names::OwnNames;
pub use self::own_types::parts_before;
pub use self::prologue::{opening, prologue_of};
pub use self::rewrite::{may_rename, translate_define};
use self::warps::Warps;
pub use self::warps::{
    CAPABILITY, MAY_DIFFER as WARPS_MAY_DIFFER, NATIVE as NATIVE_WARPS, QUERIES as DEVICE_QUERIES, other_warp_model,
};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::owned_tree::Output;
pub use crate::unit::survey::Finding;
use crate::unit::survey::Survey;

pub fn translate(input: &TranslationInput<'_>) -> Result<Translation> {
    let torch = input.torch;
    // A ROCm torch's builds define the second, and the first becomes it.
    let switches =
        torch.into_iter().flat_map(|_| <[_; 2]>::from(torch_names::SWITCH)).filter_map(|name| name.parse().ok());
    let defines: Vec<_> = input.defines.iter().cloned().chain(switches).collect();
    let input = &TranslationInput { defines: &defines, ..*input };
    let graph = input.graph;
    let facts = Facts::gather(input);
    let survey = Survey::take(&input.scope(), &facts.mentions)?;
    let own_names = OwnNames::find(graph, &facts, &survey);
    let pasted_names = pasting::aliases(graph, &facts, &own_names);

    let mut findings = survey.findings(graph, &facts.mentions);
    let mut warnings = lost_kernels::find(graph, &facts, &survey)?;
    warnings.extend(pasting::undefined_switches(graph, &facts, &survey));
    warnings.extend(hazards::find(input, &facts, &survey));
    let mut warps = Warps::choose(input, &facts, &survey)?;
    warnings.append(&mut warps.findings);
    indices::add_renames(input, &mut warps.renames);
    for (_, file) in graph.files() {
        if file.was_utf16 {
            let converted = Diagnostic::warning("utf16-source", "this file is UTF-16; its translation is UTF-8");
            warnings.push(converted.at(&file.path, 1).hint("save it as UTF-8, which nvcc needs too"));
        }
    }
    findings.extend(warnings.into_iter().map(|diagnostic| Finding { diagnostic, blocks: Vec::new() }));
    findings.sort_by(|a, b| (&a.diagnostic.file, a.diagnostic.line).cmp(&(&b.diagnostic.file, b.diagnostic.line)));
    findings.dedup_by(|a, b| a.diagnostic == b.diagnostic);

    let mends = leniency::mend(graph, &facts, &survey)?.into_iter().enumerate();
    let rewritten: Vec<_> = mends
        .map(|(id, mends)| rewrite::rewrite(input, id, &facts, &survey, &own_names, &warps.renames[id], mends))
        .collect();
    let prologues = prologue::Prologues::new(input, &survey, &rewritten, &pasted_names, &warps);
    let mut files: Vec<_> =
        graph.files().map(|(id, _)| Output::bytes(input.layout.home(id), prologues.finish(id))).collect();
    files.extend(prologues.compat_files().into_iter().filter(|file| input.layout.resident(&file.path).is_none()));
    files.extend(includes::forwarders(graph, input.layout, &survey.computed_includes));
    let (warp_models, multiplying_units) = (warps.models_of(input.units), prologues.multiplying_units());
    Ok(Translation { files, findings, warp_models, multiplying_units })
}
