//! Follows a unit's directives, and takes every branch that cannot be ruled out without reading the libraries' headers.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::library::Library;
use super::names::{is_foreign, is_implicit};
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::{Definition, Macros, parts};
use crate::sources::segments::{Role, Segment};
use crate::sources::system_headers::is_standard_header;
use crate::unit::pass::{Compiler, Pass};
use crate::unit::platform::is_presence_test;
use crate::unit::preprocess::{Cursor, DEPTH_LIMIT, INCLUDE_LIMIT, holds};

/// No Linux compiler defines these.
const FOREIGN: [&str; 8] =
    ["_WIN32", "_WIN64", "_MSC_VER", "__APPLE__", "__CYGWIN__", "__MINGW32__", "__ANDROID__", "__CUDACC_RTC__"];
/// The starts of the macros of the C library, Python and the GPU toolkits that programs test for.
const LIBRARY_PREFIXES: [&str; 12] =
    ["_", "M_", "CU", "HIP", "ROC", "THRUST", "PY", "Py", "FLT_", "DBL_", "INT", "UINT"];

/// What is known before a unit's first line.
pub struct Knowledge<'a> {
    pub graph: &'a IncludeGraph,
    /// The `-D` options, as `#define` lines.
    pub given: &'a SourceFile,
    pub library: &'a Library,
    /// The macros that any file of the project defines.
    pub project_macros: &'a FxHashSet<&'a [u8]>,
    pub pass: Pass,
}

impl Knowledge<'_> {
    /// Whether a macro that the compiler may predefine is defined, where that is sure.
    fn predefines(&self, name: &[u8]) -> Option<bool> {
        let is_translated = matches!(self.pass.compiler, Compiler::Hip(_));
        match name {
            // The translation decides where these are kept.
            b"__CUDACC__" | b"__NVCC__" if is_translated && self.pass.is_device_unit => None,
            b"__cplusplus"
            | b"__linux__"
            | b"__GNUC__"
            | b"__CUDACC__"
            | b"__NVCC__"
            | b"__HIPCC__"
            | b"__HIP__"
            | b"__HIP_PLATFORM_AMD__" => Some(self.pass.macros().get(name).is_some()),
            b"__HIP_PLATFORM_HCC__" if !is_translated => Some(false),
            _ => FOREIGN.iter().any(|foreign| foreign.as_bytes() == name).then_some(false),
        }
    }

    /// Whether only the compiler defines this macro, so that no header can change what a test of it finds.
    pub fn is_compilers(&self, name: &[u8]) -> bool {
        let is_language_feature = name.starts_with(b"__cpp_") && !name.starts_with(b"__cpp_lib_");
        let is_foreign = FOREIGN.iter().any(|foreign| foreign.as_bytes() == name);
        is_language_feature || is_foreign || matches!(name, b"__CUDA_ARCH__" | b"__cplusplus")
    }

    pub fn library_may_define(&self, name: &[u8]) -> bool {
        LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
            || self.library.defines(name)
            || (matches!(self.pass.compiler, Compiler::Hip(_)) && name == b"USE_CUDA")
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// A header of torch, Python or the GPU toolkit. The standard ones may come in any order, so they are left out.
    Header(&'a HeaderName),
    /// The start of a project file that a compiler reads only once.
    EnterOnce(FileId),
    LeaveOnce,
    /// The `#define` of an include guard.
    Guard,
    /// A conditional whose outcome is known.
    Decided,
    /// One whose outcome is not. `Fork` starts its first branch that may be taken, and `Branch` each later one.
    Fork,
    Branch,
    Join,
    /// `#define` or `#undef`.
    Macro,
    Pragma,
    Code,
    /// An include whose effect cannot be known.
    Opaque,
}

impl Step<'_> {
    /// Whether headers that come after it mean what they would have meant before it.
    pub fn keeps_opening(self) -> bool {
        matches!(self, Self::Header(_) | Self::EnterOnce(_) | Self::LeaveOnce | Self::Guard | Self::Decided)
    }
}

pub trait Visitor<'a> {
    /// `None` ends the walk.
    fn visit(&mut self, step: Step<'a>, file: &'a SourceFile, segment: &'a Segment, macros: &Macros<'a>) -> Option<()>;
}

/// Whether the walk reached the end, and the macros that it took to be undefined on the way.
pub fn walk<'a>(knowledge: &Knowledge<'a>, unit: FileId, visitor: &mut impl Visitor<'a>) -> (bool, BTreeSet<String>) {
    let mut macros = Macros::default();
    macros.define_all(knowledge.given);
    let (entered, unsure, assumed) = Default::default();
    let mut walk = Walk { knowledge, visitor, macros, entered, unsure, assumed, forked: Vec::new(), includes: 0 };
    let is_whole = walk.file(unit, 0).is_some();
    (is_whole, walk.assumed)
}

struct Walk<'a, 'w, V> {
    knowledge: &'w Knowledge<'a>,
    visitor: &'w mut V,
    macros: Macros<'a>,
    /// The files that are read only once.
    entered: FxHashSet<FileId>,
    /// Macros that were set in a branch that may not be taken.
    unsure: FxHashSet<&'a [u8]>,
    assumed: BTreeSet<String>,
    /// For each conditional that encloses this place, whether it is undecided.
    forked: Vec<bool>,
    includes: usize,
}

impl<'a, V: Visitor<'a>> Walk<'a, '_, V> {
    fn visit(&mut self, step: Step<'a>, id: FileId, segment: usize) -> Option<()> {
        let file = &self.knowledge.graph[id];
        self.visitor.visit(step, file, &file.segments[segment], &self.macros)
    }

    fn file(&mut self, id: FileId, depth: usize) -> Option<()> {
        let (file, mut cursor, mut goes_on) = (&self.knowledge.graph[id], Cursor::default(), true);
        loop {
            let next = cursor.advance(file, |branch| self.branch(id, branch, &mut goes_on));
            if !goes_on || depth + self.forked.len() >= DEPTH_LIMIT {
                return None;
            }
            let Some(index) = next else { return Some(()) };
            let (segment, name) = (&file.segments[index], file.macro_name(&file.segments[index]));
            match segment.role {
                Role::EndIf if self.forked.pop() == Some(true) => self.visit(Step::Join, id, index)?,
                Role::Define | Role::Undefine => {
                    let is_guard = index == 1 && file.defines_its_guard();
                    self.visit(if is_guard { Step::Guard } else { Step::Macro }, id, index)?;
                    self.macros.obey(file, segment);
                    if self.forked.contains(&true) {
                        self.unsure.insert(name);
                    }
                }
                Role::Include => self.include(id, index, depth)?,
                Role::IncludeNext => self.visit(Step::Opaque, id, index)?,
                Role::Pragma if name != b"once" => self.visit(Step::Pragma, id, index)?,
                Role::Code => self.visit(Step::Code, id, index)?,
                _ => {}
            }
        }
    }

    fn branch(&mut self, id: FileId, branch: usize, goes_on: &mut bool) -> Option<bool> {
        let file = &self.knowledge.graph[id];
        let has_forked = matches!(file.segments[branch].role, Role::Else(_)) && self.forked.pop() == Some(true);
        let verdict = self.decide(file, branch);
        self.forked.push(has_forked || verdict.is_none());
        let step = match verdict {
            Some(false) => Step::Decided,
            _ if has_forked => Step::Branch,
            Some(true) => Step::Decided,
            None => Step::Fork,
        };
        *goes_on = *goes_on && self.visit(step, id, branch).is_some();
        verdict
    }

    fn decide(&mut self, file: &'a SourceFile, branch: usize) -> Option<bool> {
        let segment = &file.segments[branch];
        if let Some(guard) = file.include_guard().filter(|guard| branch == 0 && !self.knowledge.library.defines(guard))
        {
            return Some(self.macros.get(guard).is_none());
        }
        let (mut macros, mut assumed) = (self.macros.clone(), Vec::new());
        for token in segment.tokens.clone().filter(|&token| file.is_identifier(token)) {
            let (name, is_presence) = (file.word(token), is_presence_test(file, token));
            match (self.macros.get(name), self.knowledge.predefines(name)) {
                _ if matches!(name, b"defined" | b"true" | b"false") => {}
                _ if self.unsure.contains(name) => return None,
                (Some(Definition::Directive(definer, define)), _) => {
                    let is_plain = parts(definer, define).1.all(|token| !definer.is_identifier(token));
                    (is_presence || is_plain).then_some(())?;
                }
                (Some(Definition::Integer(_)), _) | (None, Some(false)) => {}
                (None, Some(true)) => is_presence.then(|| macros.define(name, Definition::Integer(1)))?,
                // Once the project has defined it, nothing could check that it was undefined here.
                (None, None)
                    if self.knowledge.library_may_define(name) || self.knowledge.project_macros.contains(name) =>
                {
                    return None;
                }
                (None, None) => assumed.push(file.name(token)),
            }
        }
        self.assumed.extend(assumed);
        Some(holds(file, segment, &macros, &[], &|_| false))
    }

    fn include(&mut self, id: FileId, segment: usize, depth: usize) -> Option<()> {
        let Knowledge { graph, library, pass, .. } = *self.knowledge;
        self.includes += 1;
        let Some((reference, target)) = graph.edge_at(id, segment).filter(|_| self.includes < INCLUDE_LIMIT) else {
            return self.visit(Step::Opaque, id, segment);
        };
        let name = &reference.name;
        let Some(target) = target else {
            if is_standard_header(&name.path) || (pass.is_device_unit && is_implicit(&name.path)) {
                return Some(());
            }
            let is_known = library.has(&name.path) || is_foreign(&name.path);
            return self.visit(if is_known { Step::Header(name) } else { Step::Opaque }, id, segment);
        };
        let file = &graph[target];
        if self.entered.contains(&target) {
            // An `#undef` of its guard has it read again.
            let is_skipped = file.include_guard().is_none_or(|guard| self.macros.get(guard).is_some());
            return if is_skipped { Some(()) } else { self.visit(Step::Opaque, id, segment) };
        }
        if self.forked.contains(&true) {
            return self.visit(Step::Opaque, id, segment);
        }
        let has_pragma =
            |pragma: &Segment| pragma.role == Role::Pragma && pragma.depth == 0 && file.macro_name(pragma) == b"once";
        if !(file.defines_its_guard() || file.segments.iter().any(has_pragma)) {
            return self.file(target, depth + 1);
        }
        self.entered.insert(target);
        self.visit(Step::EnterOnce(target), id, segment)?;
        self.file(target, depth + 1)?;
        self.visit(Step::LeaveOnce, id, segment)
    }
}
