//! Rewrites CUDA sources so that the host compiler can build them for the emulator. It reads and writes no file.
//!
//! The result calls what `toolchains/emulator/include/kernelwright/hooks.h` declares, and keeps its line numbers.

mod functions;
mod host_pass;
mod launches;
mod names;
mod obstacles;
mod places;
mod shared;
mod stores;
mod survey;

use std::path::Path;

use rustc_hash::FxHashSet;

use self::host_pass::PassMacros;
use self::names::Names;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::parent;
use crate::host::owned_tree::Output;
use crate::manifest::Target;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;
use crate::translate::layout::Layout;
use crate::translate::{Finding, Translation};
use crate::unit::assembly;
use crate::unit::code::Code;
use crate::unit::device_code;
use crate::unit::device_code::Body;
use crate::unit::edits::Edits;
use crate::unit::linkage::shared_device_symbol;
use crate::unit::mentions::{self, Mentions};
use crate::unit::obstacles::Lacks;
use crate::unit::pass::USUAL_HIP;
use crate::unit::qualifiers::Qualifiers;
use crate::vendor::emulator;
use crate::vocabulary::Language;

pub const WAVE32: &str = "wave32";
pub const WAVE64: &str = "wave64";

/// Returns the mirror, and the value of `__CUDA_ARCH__` to compile it with.
pub fn rewrite(target: &Target, layout: &Layout) -> Result<(Translation, u32)> {
    let (graph, given) = (&target.graph, SourceFile::of_defines(&target.settings.defines));
    let files: Vec<_> = graph.files().map(|(_, file)| file).collect();
    let codes: Vec<_> = files.iter().chain([&&given]).map(|file| Code::all_in(file)).collect();
    let device_units: Vec<_> = target.device_units().map(|unit| unit.file).collect();
    let c_units = target.units.iter().filter(|unit| unit.language == Language::C);
    let read_as_c: FxHashSet<_> = c_units.flat_map(|unit| graph.closure(unit.file)).collect();
    let names = Names::gather(codes.iter().flatten());
    let is_global = |word: &[u8]| names.qualifiers.get(word).has(Qualifiers::GLOBAL);
    let functions = files.iter().flat_map(|&file| file.functions().iter().map(move |function| (file, function)));
    let kernels = functions.filter(|(file, function)| function.has_specifier(file, is_global));
    let rewriter = Rewriter {
        kernels: kernels.map(|(file, function)| file.word(function.name)).collect(),
        names,
        pass_macros: PassMacros::gather(&files),
        has_private_variables: device_units.len() > 1
            && !target.settings.rdc.unwrap_or_else(|| shared_device_symbol(graph, &device_units).is_some()),
    };

    let mut mentions: Vec<_> = files.iter().map(|file| Mentions::of(file)).collect();
    mentions::conclude(graph, &mut mentions, Lacks { hip: USUAL_HIP, header: &|name| !emulator::has_header(name) });

    let (mut outputs, mut warnings) = (Vec::new(), Vec::new());
    for (id, file) in graph.files() {
        let mut edits = Edits::new(file);
        mentions[id].obstacles.iter().for_each(|obstacle| obstacles::set_aside(file, obstacle, &mut edits));
        mentions[id].ptx.edit(&mut edits);
        mend_directives(graph, layout, id, &mut edits);
        if !read_as_c.contains(&id) {
            edits = rewriter.rewrite(&codes[id], edits, &mut warnings);
        }
        outputs.push(Output::bytes(layout.home(id), edits.apply(0..file.text.len())));
    }
    let (cuda_arch, mut findings) = survey::take(target, &mentions, &given)?;
    findings.extend(warnings.into_iter().map(|diagnostic| Finding { diagnostic, blocks: Vec::new() }));
    Ok((Translation { files: outputs, findings, warp_models: Vec::new(), multiplying_units: Vec::new() }, cuda_arch))
}

/// The macros that bring in the large parts of the device library which a target may need.
pub fn optional_parts(graph: &IncludeGraph) -> impl Iterator<Item = &'static str> {
    let mentions = |accepts: fn(&[u8]) -> bool| {
        graph.files().any(|(_, file)| (0..file.tokens.len()).any(|token| accepts(file.word(token))))
    };
    let simd = mentions(|word| word.starts_with(b"__v") && !word.ends_with(b"__"));
    let ptx = mentions(assembly::is_keyword);
    simd.then_some("KERNELWRIGHT_USES_SIMD").into_iter().chain(ptx.then_some("KERNELWRIGHT_USES_PTX"))
}

/// Makes each header name mean in the mirror what it meant in the sources, and drops nvcc's loop hints.
fn mend_directives(graph: &IncludeGraph, layout: &Layout, id: FileId, edits: &mut Edits<'_>) {
    let file = &graph[id];
    for (reference, target) in graph.edges(id) {
        let role = file.segments[reference.segment].role;
        match target {
            None => {}
            Some(target) if role == Role::IncludeNext || layout.leads_to(id, &reference.name, target) => {}
            Some(target) => {
                // A macro's value is resolved where the macro is included, so it starts from the mirror's root.
                let from = if role == Role::Define { Path::new("") } else { parent(layout.home(id)) };
                edits.before(reference.tokens.start, layout.direct_name(from, target).spelling());
                reference.tokens.clone().for_each(|token| edits.replace(token, ""));
            }
        }
    }
    for hint in file.segments.iter().filter(|segment| file.is_unroll(segment)) {
        edits.erase(hint.tokens.start - 2..hint.tokens.end);
    }
}

struct Rewriter<'a> {
    names: Names<'a>,
    kernels: FxHashSet<&'a [u8]>,
    pass_macros: PassMacros<'a>,
    has_private_variables: bool,
}

impl<'a> Rewriter<'a> {
    /// `codes` are one file's. The edits that enclose others come first, since those at one place keep their order.
    fn rewrite(&self, codes: &[Code<'a>], mut inner: Edits<'a>, warnings: &mut Vec<Diagnostic>) -> Edits<'a> {
        let file = codes[0].file;
        let bodies: Vec<_> = codes.iter().map(|code| device_code::on_device(code, &self.names.qualifiers)).collect();
        let mut outer = Edits::new(file);
        for (code, bodies) in codes.iter().zip(&bodies) {
            launches::rewrite(code, &self.names.configurations, &self.kernels, &mut inner);
            for declaration in shared::declarations(code, &self.names.qualifiers) {
                shared::rewrite(code, &declaration, &self.names.qualifiers, &mut inner);
            }
            if self.has_private_variables {
                functions::make_variables_private(code, &mut inner);
            }
            bodies.iter().for_each(|body| functions::drop_second_inline(code, body, &mut inner));
            stores::wrap_in_macro(code, bodies, &self.names, &mut inner);
            functions::wrap_kernels(code, bodies, &mut outer);
        }
        outer.extend(self.pass_macros.rewrite(&codes[0], &bodies[0], &inner));
        for (code, bodies) in codes.iter().zip(&bodies) {
            for body in bodies.iter().filter(|body| !body.qualifiers.has(Qualifiers::CONSTEXPR)) {
                match places::track(code, body, &self.names) {
                    Some(edits) => outer.extend(edits),
                    None => warnings.extend(untracked(code, body)),
                }
            }
        }
        outer.extend(inner);
        outer
    }
}

/// Warns of a function whose lanes cannot be kept in step, if it looks as if they need to be.
fn untracked(code: &Code<'_>, body: &Body) -> Option<Diagnostic> {
    let needs_step =
        |word: &[u8]| word.starts_with(b"__shfl") || matches!(word, b"volatile" | b"__activemask" | b"__ballot_sync");
    (body.head.start..body.close).any(|at| needs_step(code.word(at))).then(|| {
        let message = "the emulator cannot follow this function's statements, so its lanes may not meet as in hardware";
        let warning = Diagnostic::warning("lanes-untracked", message).hint("keep each `#if` around whole statements");
        code.file.locate(warning, code.token(body.open()))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str = "__global__ __device__ __host__ __shared__ extern volatile __CUDA_ARCH__ asm \"a.b;\" k x ( ) { } [ ] \
        ; , = * & : :: ## < > <<< >>> if else for while do case return template \\\n \n \n#if~A\n \n#if~0\n \n#else\n \
        \n#endif\n \n#ifdef~__CUDA_ARCH__\n \n#define~M \n#define\n \n#pragma~unroll\n __global__~void~k(){ f(x); x[0]=1;";

    fn rewritten(text: &str) -> String {
        let file = SourceFile::from_text(text);
        let codes = Code::all_in(&file);
        let rewriter = Rewriter {
            kernels: FxHashSet::default(),
            names: Names::gather(codes.iter()),
            pass_macros: PassMacros::gather(&[&file]),
            has_private_variables: true,
        };
        let edits = rewriter.rewrite(&codes, Edits::new(&file), &mut Vec::new());
        String::from_utf8(edits.apply(0..text.len())).unwrap()
    }

    #[test]
    fn host_code_is_left_as_it_is() {
        let text = "friend S& operator<<<>(S&, T); A<B<C<int>>> x; void f() { asm(\"pause\"); while (g()) y[0] = 1; }";
        assert_eq!(rewritten(text), text);
    }

    #[test]
    fn a_statement_that_a_conditional_cuts_is_not_marked() {
        let text = "__device__ void f() { if (a)\n#if A\n g();\n#else\n h();\n#endif\n}";
        assert_eq!(rewritten(text), text);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_keeps_its_lines(pieces in prop::collection::vec(prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), 0..40)) {
            let text = pieces.join(" ").replace('~', " ");
            let result = rewritten(&text);
            prop_assert!(result.contains("#line") || result.matches('\n').count() == text.matches('\n').count(), "{result}");
        }
    }
}
