//! CUDA to HIP, from an include graph to the files of a mirror. It reads and writes no file.
//!
//! A header has one translation, whoever includes it. What differs by unit is in the unit's prologue.

mod facts;
mod includes;
pub mod layout;
mod leniency;
mod lost_kernels;
mod macro_uses;
mod obstacles;
mod own_names;
mod own_types;
mod pasting;
mod platform;
mod prologue;
mod rewrite;
mod survey;
mod torch_names;
mod twins;
mod warps;

use self::facts::Facts;
use self::layout::Layout;
use self::own_names::OwnNames;
use self::survey::Survey;
use self::warps::Warps;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::owned_tree::Output;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::vendor::torch::Hipify;
use crate::vocabulary::{Define, Version, WarpModel};

pub use self::includes::{FORWARDER_MARK, library_header};
pub use self::prologue::{COMPAT_FOLDER, opening};
pub use self::rewrite::translate_define;
pub use self::warps::{MAY_DIFFER as WARPS_MAY_DIFFER, other_warp_model};

/// What to translate, and for which HIP.
#[derive(Debug)]
pub struct Request<'a> {
    pub graph: &'a IncludeGraph,
    pub layout: &'a Layout,
    /// The files that are compiled on their own.
    pub units: &'a [FileId],
    pub defines: &'a [Define],
    /// The value of `__CUDA_ARCH__`, instead of the one that would be chosen.
    pub cuda_arch: Option<u32>,
    /// `None` lets the code decide.
    pub warp: Option<WarpModel>,
    /// `None` if no compiler is at hand.
    pub hip_version: Option<Version>,
    /// Whether any target has 64 lanes.
    pub has_wide_warps: bool,
    /// Also renames torch's own headers and names, for a ROCm torch that this hipify made.
    pub torch: Option<Hipify>,
}

impl Request<'_> {
    /// With no compiler at hand, the oldest release that has HIP's libraries and today's GPUs.
    fn hip(&self) -> Version {
        self.hip_version.unwrap_or(Version(6, 4))
    }
}

/// Something that translation could not make right.
#[derive(Clone, Debug)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The units that cannot compile if the code it points at is used.
    pub blocks: Vec<FileId>,
}

#[derive(Debug)]
pub struct Translation {
    /// The mirror's sources: one for each file of the graph, in order, then the generated ones.
    pub files: Vec<Output>,
    pub findings: Vec<Finding>,
    /// Those of its units: one, unless only some of them need native warps.
    pub warp_models: Vec<WarpModel>,
}

pub fn translate(request: &Request<'_>) -> Result<Translation> {
    let torch = request.torch;
    // A ROCm torch's builds define the second, and the first becomes it.
    let switches =
        torch.into_iter().flat_map(|_| <[_; 2]>::from(torch_names::SWITCH)).filter_map(|name| name.parse().ok());
    let defines: Vec<_> = request.defines.iter().cloned().chain(switches).collect();
    let request = &Request { defines: &defines, ..*request };
    let graph = request.graph;
    let facts = Facts::gather(request);
    let survey = Survey::take(request, &facts)?;
    let own_names = OwnNames::find(graph, &facts, &survey);
    let pasted_names = pasting::aliases(graph, &facts, &own_names);

    let mut findings = survey.findings(graph, &facts);
    let mut warnings = lost_kernels::find(graph, &facts, &survey)?;
    warnings.extend(pasting::undefined_switches(graph, &facts, &survey));
    let mut warps = Warps::choose(request, &facts, &survey)?;
    warnings.append(&mut warps.findings);
    for (_, file) in graph.files() {
        if file.was_utf16 {
            let converted = Diagnostic::warning("utf16-source", "this file is UTF-16; its translation is UTF-8");
            warnings.push(converted.at(&file.path, 1).hint("save it as UTF-8, which nvcc needs too"));
        }
    }
    findings.extend(warnings.into_iter().map(|diagnostic| Finding { diagnostic, blocks: Vec::new() }));
    findings.sort_by(|a, b| (&a.diagnostic.file, a.diagnostic.line).cmp(&(&b.diagnostic.file, b.diagnostic.line)));
    findings.dedup_by(|a, b| a.diagnostic == b.diagnostic);

    let rewritten: Vec<_> = graph
        .files()
        .map(|(id, _)| rewrite::rewrite(request, id, &facts[id], &survey, &own_names, &warps.renames[id]))
        .collect();
    let prologues = prologue::Prologues::new(request, &survey, &rewritten, &pasted_names, &warps);
    let mut files: Vec<_> =
        graph.files().map(|(id, _)| Output::bytes(request.layout.home(id), prologues.finish(id))).collect();
    files.extend(prologues.compat_files().into_iter().filter(|file| request.layout.resident(&file.path).is_none()));
    files.extend(includes::forwarders(graph, request.layout, &survey.computed_includes));
    Ok(Translation { files, findings, warp_models: warps.models_of(request.units) })
}
