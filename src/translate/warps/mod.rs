//! The width of a warp. It is 32, unless the user asks for native warps or a project's own code for HIP needs them.

mod assumptions;
mod evidence;
mod lane_code;
mod respelling;
pub mod words;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use self::assumptions::Followers;
use self::evidence::{Evidence, Sign};
use self::lane_code::LaneCode;
pub use self::respelling::QUERIES;
use self::words::{LaneWord, Rename};
use super::facts::Facts;
use super::input::TranslationInput;
use super::layout::part_path;
use super::own_types::is_written_for_cuda;
use crate::diagnostic::{Diagnostic, Level, Result, counted};
use crate::sources::graph::FileId;
use crate::unit::linkage::shared_device_symbol;
use crate::unit::survey::{Root, Survey};
use crate::vocabulary::WarpModel;

/// 1 or 0. Defining it chooses the model, as `--warp` does.
pub const NATIVE: &str = "KERNELWRIGHT_NATIVE_WARPS";
/// The compute capability that the host is told of, as in `89`, if not the GPU's own.
pub const CAPABILITY: &str = "KERNELWRIGHT_CAPABILITY";
/// Lets an object link with those of the other model.
pub const MAY_DIFFER: &str = "KERNELWRIGHT_WARP_MODELS_MAY_DIFFER";
/// With native warps, it keeps the functions that take a mask within 32 lanes.
const MASKS_OF_32: &str = "KERNELWRIGHT_WARPS_OF_32";

/// Adds the cure to a complaint that code of both models is linked.
pub fn other_warp_model(complaint: Diagnostic) -> Diagnostic {
    complaint.hint(format!(
        "build both with the same --warp; if neither launches the other's kernels or shares its warp code, \
         pass -D{MAY_DIFFER}"
    ))
}

#[derive(Debug)]
pub struct Warps {
    /// That of any unit which is not an exception.
    pub model: WarpModel,
    /// The units that keep 32 lanes in a tree whose other units need native warps.
    pub exceptions: BTreeSet<FileId>,
    pub renames: Vec<Vec<Rename>>,
    pub findings: Vec<Diagnostic>,
}

impl Warps {
    pub fn choose(input: &TranslationInput<'_>, facts: &Facts, survey: &Survey) -> Result<Self> {
        let code = LaneCode::new(input.graph, facts);
        let chooser = Chooser { input, survey, code: &code };
        let mut warps = Self {
            model: WarpModel::Lanes32,
            exceptions: BTreeSet::new(),
            renames: vec![Vec::new(); input.graph.files().len()],
            findings: Vec::new(),
        };
        let defined = input.defines.iter().rfind(|define| define.name() == NATIVE);
        let defined = defined.map(|define| if define.value() == "0" { WarpModel::Lanes32 } else { WarpModel::Native });
        let is_cuda = is_written_for_cuda(input);
        if is_cuda {
            warps.renames = respelling::renames(&code, input.defines.iter().any(|define| define.name() == CAPABILITY));
        }
        match defined.or(input.warp) {
            None if !is_cuda => warps.model = chooser.model_as_written(),
            Some(WarpModel::Native) => {
                warps.model = WarpModel::Native;
                warps.findings = chooser.assumptions_of_32();
            }
            Some(WarpModel::Lanes32) => warps.findings = chooser.assumptions_of_64()?,
            None => chooser.follow_the_code(&mut warps)?,
        }
        if !input.has_wide_warps {
            warps.findings.retain(|finding| finding.level == Level::Note);
        }
        Ok(warps)
    }

    /// The models that `units` are compiled under.
    pub fn models_of(&self, units: &[FileId]) -> Vec<WarpModel> {
        let has_exception = units.iter().any(|unit| self.exceptions.contains(unit));
        has_exception.then_some(WarpModel::Lanes32).into_iter().chain([self.model]).collect()
    }
}

struct Chooser<'a> {
    input: &'a TranslationInput<'a>,
    survey: &'a Survey,
    code: &'a LaneCode<'a>,
}

impl Chooser<'_> {
    fn is_compiled(&self, id: FileId, token: usize) -> bool {
        self.survey.is_compiled(id, self.code.graph[id].segment_of(token))
    }

    fn first_word(&self, id: FileId, accepts: impl Fn(LaneWord) -> bool) -> Option<usize> {
        let mut words = self.code.facts[id].lane_words.iter();
        words.find(|&&(token, word)| accepts(word) && self.is_compiled(id, token)).map(|&(token, _)| token)
    }

    /// The model of a tree that is HIP already: the one that its translation recorded, or else HIP's own.
    fn model_as_written(&self) -> WarpModel {
        let (graph, layout) = (self.code.graph, self.input.layout);
        let part =
            |name| graph.files().find(|(id, _)| layout.home(*id).ends_with(part_path(name))).map(|(_, file)| file);
        let is_native = match part("warp_model") {
            Some(file) => memchr::memmem::find(&file.text, format!("#define {NATIVE} 1").as_bytes()).is_some(),
            None => part("lanes").is_some() || graph.files().any(|(id, _)| self.first_word(id, |_| true).is_some()),
        };
        if is_native { WarpModel::Native } else { WarpModel::Lanes32 }
    }

    /// Whether the old macro has made the code right, as it does where nothing reads `warpSize`.
    fn masks_suffice(&self) -> bool {
        self.input.defines.iter().any(|define| define.name() == MASKS_OF_32)
            && self.code.graph.files().all(|(id, _)| self.first_word(id, |word| word == LaneWord::Size).is_none())
    }

    fn warn(&self, id: FileId, mut found: Vec<assumptions::Assumption>, cure: &str) -> Vec<Diagnostic> {
        let file = &self.code.graph[id];
        found.retain(|&(token, _)| self.is_compiled(id, token));
        found.sort();
        found.dedup_by_key(|(token, _)| file.line(*token));
        let warning = |(token, message)| file.locate(Diagnostic::warning("warp-size", message).hint(cure), token);
        found.into_iter().map(warning).collect()
    }

    fn assumptions_of_32(&self) -> Vec<Diagnostic> {
        const CURE: &str = "use `warpSize` and masks of 64 bits, or build with --warp 32";
        let files = self.code.graph.files().filter(|_| !self.masks_suffice());
        files.flat_map(|(id, _)| self.warn(id, assumptions::idioms(self.code, id), CURE)).collect()
    }

    fn assumptions_of_64(&self) -> Result<Vec<Diagnostic>> {
        let evidence = Evidence::gather(self.input, self.code);
        let mut signs = BTreeSet::new();
        for root in &self.survey.roots {
            signs.extend(evidence.in_unit(self.code, root)?.filter(|sign| !sign.is_weak));
        }
        let warning = |sign: &Sign| {
            let warning =
                Diagnostic::warning("warp-size", format!("warps have 32 lanes, as asked, but {}", sign.reason));
            let cure = "leave --warp and the manifest's `warp` out, so that this code gets native warps";
            self.code.graph[sign.file].locate(warning.hint(cure), sign.token)
        };
        Ok(signs.into_iter().map(warning).collect())
    }

    /// Gives native warps to the units that need them, and to those that are bound to such a unit.
    fn follow_the_code(&self, warps: &mut Warps) -> Result<()> {
        let (graph, roots) = (self.code.graph, &self.survey.roots);
        let evidence = Evidence::gather(self.input, self.code);
        let mut causes: Vec<Option<&Sign>> = Vec::new();
        for root in roots {
            let sign = evidence.in_unit(self.code, root)?;
            causes.push(sign.filter(|sign| !(sign.is_weak && self.assumes_32(root))));
        }
        let Some(&first) = causes.iter().flatten().min() else { return Ok(()) };
        warps.model = WarpModel::Native;
        self.spread(&mut causes, first);

        let has_device_words = |root: &Root| self.has_word(root, |word| word != LaneWord::Query);
        let is_mixed = roots.iter().zip(&causes).any(|(root, cause)| cause.is_none() && has_device_words(root));
        let (mut counts, mut native_files) = (BTreeMap::<&Sign, usize>::new(), BTreeMap::new());
        for (root, cause) in roots.iter().zip(causes) {
            let only_asks = !has_device_words(root) && self.has_word(root, |word| word == LaneWord::Query);
            if let Some(sign) = cause {
                *counts.entry(sign).or_default() += 1;
                native_files.extend(root.closure.iter().map(|&id| (id, sign)));
            } else if only_asks {
                warps.findings.extend(self.ambiguous_queries(root).filter(|_| is_mixed));
            } else if root.pass.is_device_unit {
                warps.exceptions.insert(root.file);
            }
        }
        for (sign, count) in counts {
            let message = format!(
                "warps are native, of 64 lanes on gfx8 and gfx9, in {}, since {}",
                counted(count, "source"),
                sign.reason
            );
            let note = Diagnostic::note("warp-model", message).hint("--warp 32 or --warp native overrides it");
            warps.findings.push(graph[sign.file].locate(note, sign.token));
        }
        if self.masks_suffice() {
            return Ok(());
        }
        let followers = Followers::new(self.code, &evidence.widths, |id, token| self.is_compiled(id, token));
        for (id, sign) in native_files {
            let cause = &graph[sign.file];
            let cure = format!(
                "warps are native here because of {}:{}; give the width explicitly, or move this to a source \
                 that does not read that line",
                cause.path.file_name().unwrap_or_default().display(),
                cause.line(sign.token)
            );
            let mut strays = followers.strays(self.code, id, |token| self.is_compiled(id, token));
            strays.extend(assumptions::ptx_on_warps(self.code, id));
            warps.findings.extend(self.warn(id, strays, &cure));
        }
        Ok(())
    }

    fn has_word(&self, root: &Root, accepts: impl Fn(LaneWord) -> bool + Copy) -> bool {
        root.closure.iter().any(|&id| self.first_word(id, accepts).is_some())
    }

    fn assumes_32(&self, root: &Root) -> bool {
        let has_idiom =
            |&id: &FileId| assumptions::idioms(self.code, id).iter().any(|&(token, _)| self.is_compiled(id, token));
        root.closure.iter().any(has_idiom)
    }

    /// Units that share warp code, or call each other's device functions, must agree: a linker keeps one copy.
    fn spread<'s>(&self, causes: &mut [Option<&'s Sign>], first: &'s Sign) {
        let (graph, roots) = (self.code.graph, &self.survey.roots);
        let device_units: Vec<_> = roots.iter().filter(|root| root.pass.is_device_unit).map(|root| root.file).collect();
        if causes.contains(&None) && shared_device_symbol(graph, &device_units).is_some() {
            return causes.iter_mut().for_each(|cause| _ = cause.get_or_insert(first));
        }
        let warp_files: FxHashSet<_> =
            graph.files().map(|(id, _)| id).filter(|&id| self.first_word(id, |_| true).is_some()).collect();
        let mut users: BTreeMap<FileId, Vec<usize>> = BTreeMap::new();
        for (index, root) in roots.iter().enumerate() {
            root.closure
                .iter()
                .filter(|id| warp_files.contains(id))
                .for_each(|&id| users.entry(id).or_default().push(index));
        }
        let mut pending: Vec<_> = (0..roots.len()).filter(|&index| causes[index].is_some()).collect();
        while let Some(index) = pending.pop() {
            for other in roots[index].closure.iter().filter_map(|id| users.remove(id)).flatten() {
                if causes[other].is_none() {
                    causes[other] = causes[index];
                    pending.push(other);
                }
            }
        }
    }

    /// A source with no warp code of its own cannot tell which of two widths it is asking for.
    fn ambiguous_queries(&self, root: &Root) -> impl Iterator<Item = Diagnostic> {
        root.closure.iter().filter_map(|&id| {
            let token = self.first_word(id, |word| word == LaneWord::Query)?;
            let message = "this gives a wavefront's width, but some of the target's kernels have warps of 32";
            let cure = "ask in the source that holds the kernel, or choose one width with --warp";
            Some(self.code.graph[id].locate(Diagnostic::warning("warp-size", message).hint(cure), token))
        })
    }
}
