//! The functions that `toolchains/hip/compat/matrix_cores.h` leaves in a module for the pass. All that is particular to
//! a layout or a GPU is in them.

use rustc_hash::FxHashSet;

use super::syntax;

const PREFIX: &str = "kw_mfma_";
const ANYWHERE: &str = "kw_mfma_anywhere";
const IN_LAYOUT: &str = "kw_mfma_in_layout";
pub const PERMUTE: &str = "llvm.amdgcn.ds.bpermute";

/// Their names in one module.
pub struct Library<'a> {
    pub lane_with_rows: &'a str,
    pub lane_with_column: &'a str,
    pub lane_with_sums: &'a str,
    pub serves_second_warp: &'a str,
    pub suits_fast_version: &'a str,
    pub thread_of: &'a str,
    /// Those of LLVM's own that the module declares, and that may be called anywhere with no effect.
    pub pure_intrinsics: FxHashSet<&'a str>,
    /// For each kind of product: the whole of it in NVIDIA's layout, and one MFMA in its own.
    products: Vec<(&'a str, &'a str)>,
}

impl<'a> Library<'a> {
    /// `None` if the module multiplies nothing.
    pub fn of(module: &'a str, definitions: &[&'a str]) -> Option<Self> {
        // A comment above each declaration lists its attributes.
        let pure = module.split("\n; Function Attrs:").filter_map(|text| {
            let (attributes, declaration) = text.split_once('\n').filter(|(_, it)| it.starts_with("declare "))?;
            let name = syntax::call(declaration)?.function;
            (attributes.contains(" speculatable ") && name.starts_with("llvm.")).then_some(name)
        });
        let named = |part: &'static str| {
            let with_name = definitions.iter().filter_map(|&text| Some((syntax::call(text)?.function, text)));
            with_name.filter(move |(name, _)| name.contains(part))
        };
        let one = |part| named(part).next().map(|(name, _)| name);
        let with_mfma = |(name, text): (&'a str, &'a str)| {
            Some((name, named(IN_LAYOUT).find(|(mfma, _)| text.contains(&format!("@{mfma}(")))?.0))
        };
        Some(Self {
            lane_with_rows: one("kw_mfma_lane_with_rows")?,
            lane_with_column: one("kw_mfma_lane_with_column")?,
            lane_with_sums: one("kw_mfma_lane_with_sums")?,
            serves_second_warp: one("kw_mfma_serves_second_warp")?,
            suits_fast_version: one("kw_mfma_suits_fast_version")?,
            thread_of: one("kw_mfma_thread_of")?,
            pure_intrinsics: pure.collect(),
            products: named(ANYWHERE).filter_map(with_mfma).collect(),
        })
    }

    /// The MFMA that a function is made of, if it is a product.
    pub fn mfma_of(&self, function: &str) -> Option<&'a str> {
        self.products.iter().find(|(product, _)| *product == function).map(|&(_, mfma)| mfma)
    }
}

pub fn mentions_product(text: &str) -> bool {
    text.contains(ANYWHERE)
}

/// Has a call of the library's inlined, although the function forbids it. Any other line stays as it is.
pub fn inlined(line: &str) -> String {
    let is_ours = line.contains(PREFIX) && syntax::callee(line).is_some_and(|function| function.contains(PREFIX));
    if is_ours { syntax::always_inlined(line) } else { line.to_owned() }
}

/// Takes the library off the list of what must stay although nothing calls it. `None` for any other line.
pub fn released(line: &str) -> Option<String> {
    let (start, rest) = line.strip_prefix("@llvm.compiler.used = ")?.split_once(" [")?;
    let (type_, members) = rest.split_once(" x ")?.1.split_once("] [")?;
    let (mut members, end) = syntax::pieces(members);
    members.retain(|member| !member.contains(PREFIX));
    let list = format!("@llvm.compiler.used = {start} [{} x {type_}] [{}]{end}", members.len(), members.join(", "));
    Some(if members.is_empty() { String::new() } else { list })
}
