//! Targets whose kernels all stand under conditions that did not hold.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::binary::summary::Summary;
use crate::binary::{self, Depth};
use crate::diagnostic::{Diagnostic, quoted_list};
use crate::plan::{Plan, Prepared, Product};
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;

/// A warning for each such target, at the first of its kernels.
pub fn lost_kernels(plan: &Plan, targets: &[Prepared], build_folder: &Path) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for products in plan.products.chunk_by(|a, b| a.target == b.target) {
        let prepared = &targets[products[0].target];
        let units: Vec<_> = prepared.target.device_units().map(|unit| unit.file).collect();
        if units.is_empty() || has_a_kernel(&units, prepared) {
            continue;
        }
        let Some((file, kernel, macros)) = first_conditional_kernel(&prepared.target.graph) else { continue };
        if products.iter().any(|product| may_hold_kernels(product, prepared, build_folder, file.word(kernel))) {
            continue;
        }
        let message = format!(
            "`{}` has no kernels: this one, `{}`, stands under a test of {}",
            prepared.target.name,
            file.name(kernel),
            quoted_list(macros)
        );
        let hint = "define what its condition needs with -D, or with `defines` in kernelwright.toml";
        warnings.push(file.locate(Diagnostic::warning("no-kernels", message).hint(hint), kernel));
    }
    warnings
}

fn may_hold_kernels(product: &Product, prepared: &Prepared, build_folder: &Path, name: &[u8]) -> bool {
    let Ok(bytes) = binary::map(&build_folder.join(&product.built)) else { return true };
    if !prepared.backend.abilities().has_readable_code {
        // No list of kernels can be read, but each has a symbol.
        return memchr::memmem::find(&bytes, name).is_some();
    }
    // The symbol of a kernel's launcher spares unpacking the device code.
    if memchr::memmem::find(&bytes, b"__device_stub__").is_some() {
        return true;
    }
    binary::read(&bytes, None, Depth::Everything).map_or(true, |(_, members)| !Summary::of(&members).kernels.is_empty())
}

/// Its file, the token of its name, and the macros that decide whether it is compiled.
fn first_conditional_kernel(graph: &IncludeGraph) -> Option<(&SourceFile, usize, Vec<String>)> {
    let mut includes = FxHashMap::default();
    for (id, file) in graph.files() {
        for (reference, target) in graph.edges(id) {
            includes.entry(target).or_insert((file, reference.segment));
        }
    }
    for (id, file) in graph.files() {
        // A header may be included under a condition, instead of holding one.
        let around_includes = includes.get(&Some(id)).map(|&(includer, segment)| tested_macros(includer, segment));
        for kernel in kernels(file) {
            let mut macros = tested_macros(file, file.segment_of(kernel.name));
            if macros.is_empty() && !kernel.has_specifier(file, |word| word == b"template") {
                macros = around_includes.clone().unwrap_or_default();
            }
            if !macros.is_empty() {
                return Some((file, kernel.name, macros));
            }
        }
    }
    None
}

/// The names in the conditions that enclose a segment, and in the earlier branches of those.
fn tested_macros(file: &SourceFile, segment: usize) -> Vec<String> {
    let (mut names, mut depth) = (Vec::new(), file.segments[segment].depth);
    let guards = usize::from(file.include_guard().is_some());
    for earlier in file.segments[..segment].iter().rev() {
        if depth <= guards {
            break;
        }
        if matches!(earlier.role, Role::If(_) | Role::Else(_)) && earlier.depth + 1 == depth {
            let words = earlier.tokens.clone().filter(|&token| file.is_identifier(token)).map(|token| file.name(token));
            names.extend(words.filter(|word| word != "defined"));
            depth -= usize::from(matches!(earlier.role, Role::If(_)));
        }
    }
    names.sort();
    names.dedup();
    names
}

/// Whether one of the units has a kernel that no compiler may leave out.
pub(super) fn has_a_kernel(units: &[FileId], prepared: &Prepared) -> bool {
    units.iter().map(|&unit| &prepared.target.graph[unit]).any(|file| {
        kernels(file).any(|kernel| {
            let may_be_dropped = kernel.has_specifier(file, |word| matches!(word, b"template" | b"static" | b"inline"));
            !may_be_dropped && !file.is_conditional(file.segment_of(kernel.name))
        })
    })
}

fn kernels(file: &SourceFile) -> impl Iterator<Item = &Function> {
    file.functions().iter().filter(|function| function.is_kernel(file) && function.body.is_some())
}
