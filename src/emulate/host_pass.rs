//! `__CUDA_ARCH__`. nvcc compiles a source twice, and the emulator once, with the macro defined.
//!
//! So in host code the macro, and those that depend on it, get other names that mean what they would in nvcc's host
//! pass. A `__host__ __device__` function that uses one gets a body for each side.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::sources::file::SourceFile;
use crate::sources::macros::parts;
use crate::sources::segments::{Role, Segment, Test};
use crate::unit::code::{Code, ELSE, END_IF, IF};
use crate::unit::device_code::Body;
use crate::unit::edits::Edits;
use crate::unit::preprocess::{self, chain_end};
use crate::unit::qualifiers::Qualifiers;

const ARCH: &[u8] = b"__CUDA_ARCH__";
const HOST_PREFIX: &str = "kw_host_";

/// The macros that differ between the passes.
pub struct PassMacros<'a> {
    all: FxHashSet<&'a [u8]>,
    /// Those that one pass may lack. In code, such a name may then mean a function, so only conditions rename it.
    optional: FxHashSet<&'a [u8]>,
}

/// The segments that start each branch of a conditional, and the one that ends it.
fn branches(file: &SourceFile, first: usize) -> Vec<usize> {
    let end = Some(chain_end(file, first)).filter(|&end| end < file.segments.len());
    preprocess::branches(file, first).chain(end).collect()
}

/// `#ifndef __CUDA_ARCH__` around declarations, with no `#else`. Host code needs them, and device code does not mind.
fn is_host_only(file: &SourceFile, branches: &[usize]) -> bool {
    let &[first, last] = branches else { return false };
    let words: Vec<_> = file.segments[first].tokens.clone().map(|token| file.word(token)).collect();
    let asks_for_host = match file.segments[first].role {
        Role::If(Test::NotDefined) => words == [ARCH],
        _ => matches!(words[..], [b"!", b"defined", ARCH] | [b"!", b"defined", b"(", ARCH, b")"]),
    };
    asks_for_host && file.segments[first..last].iter().all(|segment| segment.role != Role::Define)
}

impl<'a> PassMacros<'a> {
    pub fn gather(files: &[&'a SourceFile]) -> Self {
        let mut pass_macros = Self { all: FxHashSet::from_iter([ARCH]), optional: FxHashSet::default() };
        loop {
            let known = pass_macros.all.len();
            files.iter().for_each(|file| pass_macros.learn_from(file));
            if pass_macros.all.len() == known {
                return pass_macros;
            }
        }
    }

    fn learn_from(&mut self, file: &'a SourceFile) {
        let defined = |segments: Range<usize>| {
            let defines = file.segments[segments].iter().filter(|segment| segment.role == Role::Define);
            defines.map(|define| file.macro_name(define))
        };
        for branches in self.conditionals(file) {
            let has_else = file.segments[branches[branches.len() - 2]].role == Role::Else(Test::Always);
            for name in defined(branches[0]..branches[branches.len() - 1]) {
                self.all.insert(name);
                if !has_else || !branches.windows(2).all(|pair| defined(pair[0]..pair[1]).any(|other| other == name)) {
                    self.optional.insert(name);
                }
            }
        }
        for define in file.defines() {
            if parts(file, define).1.any(|token| self.differs(file, token)) {
                self.all.insert(file.macro_name(define));
                // It may stand in for a function or a macro of that name only on some platforms.
                if define.depth > usize::from(file.include_guard().is_some()) {
                    self.optional.insert(file.macro_name(define));
                }
            }
        }
    }

    fn differs(&self, file: &SourceFile, token: usize) -> bool {
        let is_condition = || matches!(file.segments[file.segment_of(token)].role, Role::If(_) | Role::Else(_));
        self.all.contains(file.word(token)) && (!self.optional.contains(file.word(token)) || is_condition())
    }

    /// The outermost conditionals outside functions whose outcome may differ between the passes.
    fn conditionals(&self, file: &SourceFile) -> Vec<Vec<usize>> {
        let mut found: Vec<Vec<usize>> = Vec::new();
        for (first, segment) in file.segments.iter().enumerate().filter(|(_, s)| matches!(s.role, Role::If(_))) {
            let branches = branches(file, first);
            let differs =
                |&at: &usize| file.segments[at].tokens.clone().any(|token| self.all.contains(file.word(token)));
            let is_closed = file.segments[branches[branches.len() - 1]].role == Role::EndIf;
            if is_closed
                && branches.iter().any(differs)
                && found.last().is_none_or(|outer| outer[outer.len() - 1] < first)
                && file.function_around(segment.tokens.start).is_none()
            {
                found.push(branches);
            }
        }
        found
    }

    fn rename(&self, file: &SourceFile, tokens: impl Iterator<Item = usize>, edits: &mut Edits<'_>) {
        tokens.filter(|&token| self.differs(file, token)).for_each(|token| edits.before(token, HOST_PREFIX));
    }

    /// A directive as the host pass needs it, on a line of its own.
    fn host_directive(&self, file: &SourceFile, segment: &Segment, base: &Edits<'_>) -> Vec<u8> {
        let mut edits = base.clone();
        let named = usize::from(matches!(segment.role, Role::Define | Role::Undefine) && !segment.tokens.is_empty());
        if named == 1 {
            edits.before(segment.tokens.start, HOST_PREFIX);
        }
        self.rename(file, segment.tokens.clone().skip(named), &mut edits);
        let bytes =
            file.tokens[segment.tokens.start - 2].range().start..file.tokens[segment.tokens.end - 1].range().end;
        [b"\n", &edits.apply(bytes)[..]].concat()
    }

    /// `base` has the edits that both passes need, and `code` is the file's own. Lines that are added end in `#line`.
    pub fn rewrite<'f>(&self, code: &Code<'f>, bodies: &[Body], base: &Edits<'f>) -> Edits<'f> {
        let (file, mut edits) = (code.file, Edits::new(code.file));
        if !(0..file.tokens.len()).any(|token| self.all.contains(file.word(token))) {
            return edits;
        }
        let on_device: Vec<_> = bodies.iter().map(|body| body.tokens(code)).collect();
        let is_on_host = |&token: &usize| {
            self.all.contains(file.word(token))
                && file.function_around(token).is_some()
                && !on_device.iter().any(|tokens| tokens.contains(&token))
                && !matches!(file.segments[file.segment_of(token)].role, Role::Define | Role::Undefine)
        };
        self.rename(file, (0..file.tokens.len()).filter(is_on_host), &mut edits);
        bodies
            .iter()
            .filter(|body| body.qualifiers.has(Qualifiers::HOST))
            .for_each(|body| self.split(code, body, base, &mut edits));

        let conditionals = self.conditionals(file);
        let needs_host_copy = |segment: &Segment| {
            matches!(segment.role, Role::Define | Role::Undefine) && self.all.contains(file.macro_name(segment))
        };
        for (index, segment) in file.segments.iter().enumerate() {
            let mut host_lines = Vec::new();
            match conditionals.iter().find(|branches| (branches[0]..=branches[branches.len() - 1]).contains(&index)) {
                Some(branches) if index == branches[0] && is_host_only(file, branches) => {
                    self.rename(file, segment.tokens.clone(), &mut edits);
                }
                Some(branches) if index == branches[branches.len() - 1] => {
                    let whole = &file.segments[branches[0]..=index];
                    let is_needed = |s: &&Segment| {
                        needs_host_copy(s) || matches!(s.role, Role::If(_) | Role::Else(_) | Role::EndIf)
                    };
                    if whole.iter().any(needs_host_copy) {
                        host_lines
                            .extend(whole.iter().filter(is_needed).flat_map(|s| self.host_directive(file, s, base)));
                    }
                }
                None if needs_host_copy(segment) => host_lines = self.host_directive(file, segment, base),
                _ => {}
            }
            // A `#line` in a branch that is skipped has no effect, so each branch sets the count again.
            if !host_lines.is_empty() || matches!(segment.role, Role::Else(_) | Role::EndIf) {
                let last = segment.tokens.end - 1;
                edits.after(last, [host_lines, format!("\n#line {}", file.line(last) + 1).into()].concat());
            }
        }
        edits
    }

    fn split(&self, code: &Code<'_>, body: &Body, base: &Edits<'_>, edits: &mut Edits<'_>) {
        let (file, tokens) = (code.file, body.tokens(code));
        let depth = (body.open()..body.close).try_fold(0_usize, |depth, at| match code.word(at) {
            IF => Some(depth + 1),
            ELSE => (depth > 0).then_some(depth),
            END_IF => depth.checked_sub(1),
            _ => Some(depth),
        });
        if depth != Some(0) || !tokens.clone().any(|token| self.differs(file, token)) {
            return;
        }
        let mut on_host = base.clone();
        self.rename(file, tokens.clone(), &mut on_host);
        let copy = on_host.apply(file.tokens[tokens.start].range().start..file.tokens[tokens.end].range().end);
        edits.after(tokens.start, " if (kw_emulator::on_device()) {");
        let (first, last) = (file.line(tokens.start), file.line(tokens.end));
        edits.after(
            tokens.end,
            [format!(" else\n#line {first}\n").into(), copy, format!("\n#line {last}\n}}").into()].concat(),
        );
    }
}
