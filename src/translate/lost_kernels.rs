//! Kernels that nvcc would build and hipcc will not, or will build with nothing in them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::facts::Facts;
use crate::diagnostic::{Diagnostic, Result};
use crate::sources::declarations::is_attribute;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::lexer::Kind;
use crate::sources::macros::{Macros, Piece};
use crate::sources::segments::Role;
use crate::unit::macro_uses::{macros_leading_to, uses, within};
use crate::unit::pass::{Compiler, LEVELS, Pass, RELEASES};
use crate::unit::platform::Topic;
use crate::unit::preprocess::branches;
use crate::unit::survey::{Root, Survey};
use crate::unit::walker::Walker;

/// The oldest architecture that current toolkits build for.
const OLDEST_LEVEL: u32 = 750;
const CURE: &str = "give it a version that HIP can compile, under `#ifdef __HIP_PLATFORM_AMD__`";

/// What one compiler makes of a unit.
#[derive(Default)]
struct View {
    /// Each kernel, with the file and token that declare it.
    kernels: BTreeMap<Vec<u8>, (FileId, usize)>,
    segments: FxHashSet<(FileId, usize)>,
}

struct Finder<'a> {
    walker: Walker<'a>,
    /// For each file, the tokens that may declare a kernel.
    sites: Vec<Vec<usize>>,
    /// `__trap` and what leads to it.
    aborts: FxHashSet<&'a [u8]>,
}

pub fn find(graph: &IncludeGraph, facts: &Facts, survey: &Survey) -> Result<Vec<Diagnostic>> {
    let depends_on_platform = |&id: &FileId| {
        facts.mentions[id].tests_hip
            || facts.mentions[id].tests(Topic::Architecture)
            || facts.mentions[id].tests(Topic::Release)
    };
    let roots: Vec<_> = survey
        .roots
        .iter()
        .filter(|root| root.pass.is_device_unit && root.closure.iter().any(depends_on_platform))
        .collect();
    if roots.is_empty() {
        return Ok(Vec::new());
    }
    let leading_to = |words: &[&'static [u8]]| {
        let mut names = macros_leading_to(graph, |id, define| {
            define.tokens.clone().any(|token| words.contains(&graph[id].word(token)))
        });
        names.extend(words);
        names
    };
    let declarers = leading_to(&[b"__global__"]);
    let in_reach: FxHashSet<_> = roots.iter().flat_map(|root| &root.closure).collect();
    let finder = Finder {
        walker: survey.walker(graph, &facts.mentions),
        sites: graph
            .files()
            .map(|(id, file)| if in_reach.contains(&id) { uses(file, &declarers) } else { Vec::new() })
            .collect(),
        aborts: leading_to(&[b"__trap", b"no_device_code"]),
    };
    let mut found = BTreeSet::new();
    for root in roots {
        finder.compare(root, &mut found)?;
    }
    let diagnostic = |(id, token, message): (FileId, usize, String)| {
        graph[id].locate(Diagnostic::warning("lost-kernel", message).hint(CURE), token)
    };
    Ok(found.into_iter().map(diagnostic).collect())
}

impl<'a> Finder<'a> {
    fn compare(&self, root: &Root, found: &mut BTreeSet<(FileId, usize, String)>) -> Result<()> {
        let graph = self.walker.graph;
        let mut ours = View::default();
        ours.segments.extend(self.walker.walk_with(root.file, root.pass, |_, _, _| {})?.segments);
        let skipped_site = |&id: &FileId| {
            self.sites[id].iter().any(|&site| !ours.segments.contains(&(id, graph[id].segment_of(site))))
        };
        let emptied: Vec<_> = root.closure.iter().flat_map(|&id| self.emptied_kernels(id, &ours)).collect();
        if emptied.is_empty() && !root.closure.iter().any(skipped_site) {
            return Ok(());
        }
        let ours = self.view(root.file, root.pass)?;
        let tests_level = root.closure.iter().any(|&id| self.walker.mentions[id].tests(Topic::Architecture));
        let levels = LEVELS.into_iter().filter(|&level| level >= OLDEST_LEVEL.min(root.pass.level));
        for level in levels.take(if tests_level { usize::MAX } else { 1 }) {
            let theirs =
                self.view(root.file, Pass { compiler: Compiler::Nvcc, level, release: RELEASES[0], ..root.pass })?;
            for (name, &(id, token)) in theirs.kernels.iter().filter(|(name, _)| !ours.kernels.contains_key(*name)) {
                found.insert((
                    id,
                    token,
                    format!("nvcc builds the kernel `{}`, and HIP will not", String::from_utf8_lossy(name)),
                ));
            }
            // Code for older GPUs, or that only NVIDIA needs, is no loss unless it was all that there was.
            for (id, name, chain) in emptied.iter().filter(|_| level >= root.pass.level) {
                let file = &graph[*id];
                if chain.clone().any(|segment| self.does_work(*id, segment, &theirs)) {
                    let message =
                        format!("the kernel `{}` loses this code under HIP, and has no fallback", file.name(*name));
                    found.insert((*id, file.segments[chain.start].tokens.start, message));
                }
            }
        }
        Ok(())
    }

    fn view(&self, unit: FileId, pass: Pass) -> Result<View> {
        let mut kernels = BTreeMap::new();
        let seen = self.walker.walk_with(unit, pass, |id, index, macros| {
            let (file, segment) = (&self.walker.graph[id], &self.walker.graph[id].segments[index]);
            let sites =
                if segment.role == Role::Code { within(&self.sites[id], &segment.tokens, |&site| site) } else { &[] };
            for (position, &site) in sites.iter().enumerate() {
                let limit = sites.get(position + 1).copied().unwrap_or(segment.tokens.end);
                for name in declared_kernels(file, site..limit, macros) {
                    kernels.entry(name).or_insert((id, site));
                }
            }
        })?;
        Ok(View { kernels, segments: seen.segments.into_iter().collect() })
    }

    fn does_work(&self, id: FileId, index: usize, view: &View) -> bool {
        let (file, segment) = (&self.walker.graph[id], &self.walker.graph[id].segments[index]);
        // A long run of code that can trap is a check, not a refusal.
        let is_refusal =
            || segment.tokens.len() < 200 && segment.tokens.clone().any(|token| self.aborts.contains(file.word(token)));
        segment.role == Role::Code && view.segments.contains(&(id, index)) && !is_refusal()
    }

    /// The conditionals inside compiled kernels from which we take no working code: file, kernel name and segments.
    fn emptied_kernels(&self, id: FileId, ours: &View) -> Vec<(FileId, usize, Range<usize>)> {
        let file = &self.walker.graph[id];
        let is_reached = |first: usize| ours.segments.contains(&(id, first.wrapping_sub(1)));
        let chains = (0..file.segments.len())
            .filter(|&first| matches!(file.segments[first].role, Role::If(_)) && is_reached(first));
        let emptied = |first: usize| {
            let chain = first..file.segments[branches(file, first).last()?].next_branch;
            let token = file.segments[first].tokens.start;
            let kernel = file.function_around(token).filter(|function| function.is_kernel(file))?;
            let is_deliberate =
                file.segments[first].tokens.clone().any(|t| crate::unit::platform::is_hip_macro(file.word(t)));
            (!is_deliberate && !chain.clone().any(|segment| self.does_work(id, segment, ours))).then_some((
                id,
                kernel.name,
                chain,
            ))
        };
        chains.filter_map(emptied).collect()
    }
}

/// The kernels in the declaration or macro call that starts `tokens`.
fn declared_kernels<'a>(file: &'a SourceFile, tokens: Range<usize>, macros: &Macros<'a>) -> Vec<Vec<u8>> {
    let call_end =
        (file.word(tokens.start + 1) == b"(").then(|| file.closing_parenthesis(tokens.start + 1, tokens.end)).flatten();
    let end = (call_end.unwrap_or(tokens.start)..tokens.end)
        .find(|&token| matches!(file.word(token), b"{" | b";"))
        .unwrap_or(tokens.end);
    let pieces = macros.expand(file, tokens.start..end, &[]).unwrap_or_default();
    let is_name = |pair: &&[Piece<'_>]| {
        pair[0].kind == Kind::Identifier && !is_attribute(&pair[0].text) && (pair[1].is(b"(") || pair[1].is(b"<"))
    };
    let name = |declaration: &[Piece<'_>]| {
        let mut depth = 0;
        let outermost = declaration.windows(2).filter(|pair| {
            depth += i32::from(pair[0].is(b"(")) - i32::from(pair[0].is(b")"));
            depth == 0
        });
        outermost.into_iter().find(is_name).map(|pair| pair[0].text.to_vec())
    };
    pieces.split(|piece| piece.is(b"__global__")).skip(1).filter_map(name).collect()
}
