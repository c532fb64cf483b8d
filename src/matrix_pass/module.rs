//! Rewrites the text of one of LLVM's modules, a function at a time.

use rustc_hash::FxHashSet;

use super::analysis::Analysis;
use super::kernel::Kernel;
use super::library::{self, Library, inlined};
use super::{fast_version, syntax, versions};

/// A function, and what stands between it and the one before. The module's last part has no function.
struct Part<'a> {
    before: &'a str,
    function: &'a str,
}

impl<'a> Part<'a> {
    fn all(module: &'a str) -> Vec<Self> {
        let split = |part: &'a str| part.split_at(part.find("\ndefine ").unwrap_or(part.len()));
        module.split_inclusive("\n}\n").map(split).map(|(before, function)| Self { before, function }).collect()
    }

    fn head_and_body(&self) -> Option<(&'a str, &'a str)> {
        self.function.trim_start().strip_suffix("}\n")?.split_once('\n')
    }

    fn is_kernel(&self) -> bool {
        self.head_and_body().is_some_and(|(head, _)| head.contains(" amdgpu_kernel "))
    }

    /// The function's name, if it may be inlined. A comment above it lists its attributes.
    fn inlinable_name(&self) -> Option<&'a str> {
        let is_forbidden = self.before.lines().next_back().is_some_and(|line| line.contains(" noinline "));
        Some(syntax::call(self.function)?.function).filter(|_| !is_forbidden && !self.is_kernel())
    }
}

/// Asks for the functions that multiply to be inlined, since only in a kernel is it known what all lanes have alike.
/// `None` if clang has left no such function.
pub fn with_products_in_kernels(module: &str) -> Option<String> {
    let (parts, mut multiplying) = (Part::all(module), FxHashSet::default());
    let candidates = Vec::from_iter(parts.iter().filter_map(|part| Some((part.inlinable_name()?, part.function))));
    let calls = |line: &str, functions: &FxHashSet<&str>| syntax::callee(line).is_some_and(|it| functions.contains(it));
    loop {
        let multiplies = |text: &str| library::mentions_product(text) || text.lines().any(|it| calls(it, &multiplying));
        let found: FxHashSet<_> =
            candidates.iter().filter(|(_, text)| multiplies(text)).map(|&(name, _)| name).collect();
        if std::mem::replace(&mut multiplying, found).len() == multiplying.len() {
            break;
        }
    }
    let marked = |line: &str| if calls(line, &multiplying) { syntax::always_inlined(line) } else { line.to_owned() };
    (!multiplying.is_empty()).then(|| module.split_inclusive('\n').map(marked).collect())
}

pub fn rewrite(module: &str) -> String {
    let parts = Part::all(module);
    let Some(library) = Library::of(module, &Vec::from_iter(parts.iter().map(|part| part.function))) else {
        return module.to_owned();
    };
    let mut text = String::new();
    for part in &parts {
        text.extend(part.before.split_inclusive('\n').map(|line| library::released(line).unwrap_or(line.to_owned())));
        match with_fast_version(part, &library) {
            Some(rewritten) => text += &rewritten,
            None => text.extend(part.function.split_inclusive('\n').map(inlined)),
        }
    }
    text
}

fn with_fast_version(part: &Part<'_>, library: &Library<'_>) -> Option<String> {
    let (head, body) = part.head_and_body().filter(|(_, body)| part.is_kernel() && library::mentions_product(body))?;
    // An entry with no name has the number after the last argument's.
    let label =
        if body.starts_with(' ') { format!("{}:\n", syntax::call(head)?.arguments.len()) } else { String::new() };
    // Only a switch takes several lines.
    let body = label + &body.replace("\n    i", " i").replace("\n  ]", " ]");
    let analysis = Analysis::of(Kernel::parse(&body), library)?;
    let changes = fast_version::write(&analysis, library);
    Some(format!("\n{head}\n{}\n}}\n", versions::print(&analysis, library, &changes)))
}
