//! Kernels that nvcc would build and hipcc will not, or will build with nothing in them.

mod stubs;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;

use self::stubs::Stubs;
use super::facts::Facts;
use crate::diagnostic::{Diagnostic, Result};
use crate::sources::declarations::is_attribute;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::lexer::Kind;
use crate::sources::macros::{Macros, Piece};
use crate::sources::segments::Role;
use crate::unit::macro_uses::{uses, within, words_leading_to};
use crate::unit::pass::{Compiler, LEVELS, Pass, RELEASES};
use crate::unit::platform::Topic;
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
    stubs: Stubs<'a>,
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
    let declarers = words_leading_to(graph, &[b"__global__"]);
    let in_reach: FxHashSet<_> = roots.iter().flat_map(|root| &root.closure).collect();
    let finder = Finder {
        walker: survey.walker(graph, &facts.mentions),
        sites: graph
            .files()
            .map(|(id, file)| if in_reach.contains(&id) { uses(file, &declarers) } else { Vec::new() })
            .collect(),
        stubs: Stubs::new(graph, declarers),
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
        ours.segments.extend(self.walker.walk(root.file, root.pass)?.segments);
        let skipped_site = |&id: &FileId| {
            self.sites[id].iter().any(|&site| !ours.segments.contains(&(id, graph[id].segment_of(site))))
        };
        let stubs = self.stubs.in_unit(root, &ours.segments);
        if stubs.is_empty() && !root.closure.iter().any(skipped_site) {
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
            for stub in stubs.iter().filter(|_| level >= root.pass.level) {
                if self.stubs.is_a_loss(stub, &theirs.segments) {
                    found.insert((stub.file, stub.token, stub.message(graph)));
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
