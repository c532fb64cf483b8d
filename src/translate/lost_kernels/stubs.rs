//! Functions that HIP compiles with nothing in them, or with only a refusal, where nvcc compiles working code.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::lexer::Kind;
use crate::sources::segments::Role;
use crate::unit::macro_uses::{macros_leading_to, uses, words_leading_to};
use crate::unit::platform::is_hip_macro;
use crate::unit::preprocess::chain_end;
use crate::unit::survey::{Root, TENSOR_LEVEL};

/// A longer run of code that can trap is a check, not a refusal. In tokens.
const LONGEST_REFUSAL: usize = 200;

/// The segments that a pass compiles.
type Compiled = FxHashSet<(FileId, usize)>;

/// What some tokens of a function come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Nothing,
    Refusal,
    Work,
}

pub struct Stub {
    pub file: FileId,
    /// Where to point.
    pub token: usize,
    name: usize,
    is_kernel: bool,
    effect: Effect,
    /// The code that another pass may compile instead.
    others: Vec<Range<usize>>,
}

impl Stub {
    pub fn message(&self, graph: &IncludeGraph) -> String {
        let kind = if self.is_kernel { "kernel" } else { "device function" };
        let rest = if self.effect == Effect::Refusal { "only a refusal in its place" } else { "no fallback" };
        format!("the {kind} `{}` loses this code under HIP, and has {rest}", graph[self.file].name(self.name))
    }
}

pub struct Stubs<'a> {
    graph: &'a IncludeGraph,
    /// `__global__` and `__device__`, each with the macros that lead to it.
    kernel_words: FxHashSet<&'a [u8]>,
    device_words: FxHashSet<&'a [u8]>,
    /// The project's functions and macros that end a kernel.
    aborts: OnceCell<FxHashSet<&'a [u8]>>,
}

impl<'a> Stubs<'a> {
    pub fn new(graph: &'a IncludeGraph, kernel_words: FxHashSet<&'a [u8]>) -> Self {
        Self { graph, kernel_words, device_words: words_leading_to(graph, &[b"__device__"]), aborts: OnceCell::new() }
    }

    /// Other functions than kernels count only if the unit calls them, and we lowered `__CUDA_ARCH__` below the level that
    /// nearly every library supports.
    pub fn in_unit(&self, root: &Root, ours: &Compiled) -> Vec<Stub> {
        let is_lowered = root.level_limit.is_some() && root.pass.level < TENSOR_LEVEL;
        let mut stubs = Vec::new();
        for &id in root.closure.iter().filter(|&&id| self.graph[id].segments.iter().any(|segment| segment.depth > 0)) {
            self.in_bodies(id, is_lowered, ours, &mut stubs);
            if is_lowered {
                self.among_definitions(id, ours, &mut stubs);
            }
        }
        let helpers = stubs.iter().filter(|stub| !stub.is_kernel).map(|stub| self.graph[stub.file].word(stub.name));
        let (helpers, mut called) = (helpers.collect(), FxHashSet::default());
        for &id in &root.closure {
            let file = &self.graph[id];
            let is_call = |&token: &usize| {
                ours.contains(&(id, file.segment_of(token)))
                    && (file.is_in_macro(token) || file.function_around(token).is_some())
            };
            called.extend(uses(file, &helpers).into_iter().filter(is_call).map(|token| file.word(token)));
        }
        stubs.retain(|stub| stub.is_kernel || called.contains(self.graph[stub.file].word(stub.name)));
        stubs
    }

    /// An empty helper may stand for a hint, such as a prefetch. That is no loss unless the real one gave a value.
    pub fn is_a_loss(&self, stub: &Stub, theirs: &Compiled) -> bool {
        let file = &self.graph[stub.file];
        let gives_a_value = |token: usize| {
            let word = file.word(token);
            word.starts_with(b"\"=") || word.starts_with(b"\"+") || (word == b"return" && file.word(token + 1) != b";")
        };
        stub.others.iter().any(|tokens| {
            self.effect(stub.file, tokens.clone(), theirs) == Effect::Work
                && (stub.is_kernel || stub.effect == Effect::Refusal || tokens.clone().any(gives_a_value))
        })
    }

    /// `None` for a function of the host.
    fn is_kernel(&self, file: &SourceFile, function: &Function) -> Option<bool> {
        let is_kernel = function.has_specifier(file, |word| self.kernel_words.contains(word));
        (is_kernel || function.has_specifier(file, |word| self.device_words.contains(word))).then_some(is_kernel)
    }

    /// The conditionals inside compiled functions from which we take no working code.
    fn in_bodies(&self, id: FileId, is_lowered: bool, ours: &Compiled, stubs: &mut Vec<Stub>) {
        let file = &self.graph[id];
        for (first, condition) in file.segments.iter().enumerate() {
            if !matches!(condition.role, Role::If(_)) || !ours.contains(&(id, first.wrapping_sub(1))) {
                continue;
            }
            let token = condition.tokens.start;
            let Some(function) = file.function_around(token) else { continue };
            let Some(is_kernel) = self.is_kernel(file, function).filter(|&is_kernel| is_kernel || is_lowered) else {
                continue;
            };
            let Some(end) = file.segments.get(chain_end(file, first)) else { continue };
            let is_deliberate = condition.tokens.clone().any(|token| is_hip_macro(file.word(token)));
            let chain = condition.tokens.end..end.tokens.start;
            let effect = self.effect(id, chain.clone(), ours);
            // A helper may have its fallback after the conditional.
            let after = || end.tokens.end..function.body.as_ref().map_or(0, |body| body.end);
            let falls_back =
                || !is_kernel && effect == Effect::Nothing && self.effect(id, after(), ours) == Effect::Work;
            if !is_deliberate && effect != Effect::Work && !falls_back() {
                stubs.push(Stub { file: id, token, name: function.name, is_kernel, effect, others: vec![chain] });
            }
        }
    }

    /// The functions that are defined again in another branch, and do nothing in ours.
    fn among_definitions(&self, id: FileId, ours: &Compiled, stubs: &mut Vec<Stub>) {
        let file = &self.graph[id];
        let is_candidate =
            |function: &&Function| function.body.is_some() && file.is_conditional(file.segment_of(function.name));
        let mut functions: Vec<_> = file.functions().iter().filter(is_candidate).collect();
        functions.sort_by_key(|function| file.word(function.name));
        for same_name in functions.chunk_by(|a, b| file.word(a.name) == file.word(b.name)) {
            let (compiled, skipped): (Vec<&Function>, Vec<&Function>) =
                same_name.iter().partition(|function| ours.contains(&(id, file.segment_of(function.name))));
            for function in compiled.into_iter().filter(|_| !skipped.is_empty()) {
                let effect = self.effect(id, function.body.clone().unwrap_or_default(), ours);
                if let Some(is_kernel) = self.is_kernel(file, function).filter(|_| effect != Effect::Work) {
                    let others = skipped.iter().filter_map(|other| other.body.clone()).collect();
                    stubs.push(Stub { file: id, token: function.name, name: function.name, is_kernel, effect, others });
                }
            }
        }
    }

    /// The most that the compiled code among `tokens` does.
    fn effect(&self, id: FileId, tokens: Range<usize>, compiled: &Compiled) -> Effect {
        let file = &self.graph[id];
        let segments = (file.segment_of(tokens.start)..file.segments.len())
            .take_while(|&index| file.segments[index].tokens.start < tokens.end)
            .filter(|&index| file.segments[index].role == Role::Code && compiled.contains(&(id, index)));
        let effect_of = |index: usize| {
            let whole = &file.segments[index].tokens;
            let code: Vec<_> =
                (whole.start.max(tokens.start)..whole.end.min(tokens.end)).take(LONGEST_REFUSAL).collect();
            let aborts = |&token: &usize| is_abort(file, token) || self.aborts().contains(file.word(token));
            if code.len() < LONGEST_REFUSAL && code.iter().any(aborts) && !code.iter().any(|&t| file.word(t) == b"for")
            {
                Effect::Refusal
            } else if code.split(|&token| matches!(file.word(token), b";" | b"{" | b"}")).all(|s| is_idle(file, s)) {
                Effect::Nothing
            } else {
                Effect::Work
            }
        };
        segments.map(effect_of).max().unwrap_or(Effect::Nothing)
    }

    fn aborts(&self) -> &FxHashSet<&'a [u8]> {
        self.aborts.get_or_init(|| {
            let graph = self.graph;
            let always_aborts = |file: &SourceFile, mut tokens: Range<usize>| {
                tokens.len() < LONGEST_REFUSAL
                    && tokens.clone().any(|token| is_abort(file, token))
                    && !tokens
                        .any(|token| matches!(file.word(token), b"?" | b"case" | b"return") || is_branch(file, token))
            };
            let mut functions = Vec::new();
            for (_, file) in graph.files() {
                for token in uses(file, &FxHashSet::from_iter([&b"__trap"[..], b"__brkpt"])) {
                    // One that aborts under a conditional is a stub, not the means of making one.
                    let is_plain = |function: &&Function| {
                        file.segments[file.segment_of(token)].depth
                            == file.segments[file.segment_of(function.name)].depth
                            && always_aborts(file, function.body.clone().unwrap_or_default())
                    };
                    functions
                        .extend(file.function_around(token).filter(is_plain).map(|function| file.word(function.name)));
                }
            }
            let mut names = macros_leading_to(graph, |id, define| always_aborts(&graph[id], define.tokens.clone()));
            names.extend(words_leading_to(graph, &functions));
            names
        })
    }
}

fn is_branch(file: &SourceFile, token: usize) -> bool {
    file.word(token) == b"if" && file.word_before(token, 1) != b"#"
}

/// `__trap()`, or an assertion that cannot hold.
fn is_abort(file: &SourceFile, token: usize) -> bool {
    let is_assertion = |word: &[u8]| word == b"assert" || word.ends_with(b"ASSERT");
    match file.word(token) {
        b"__trap" | b"__brkpt" | b"__builtin_trap" | b"__builtin_unreachable" | b"\"trap;\"" => true,
        word if is_assertion(word) && file.word(token + 1) == b"(" => match file.word(token + 2) {
            b"!" => file.word(token + 3).starts_with(b"\""),
            first => matches!(first, b"0" | b"false") && matches!(file.word(token + 3), b")" | b"&&" | b","),
        },
        _ => false,
    }
}

/// Whether a statement only quiets the compiler, or prints a message.
fn is_idle(file: &SourceFile, statement: &[usize]) -> bool {
    let words: Vec<_> = statement.iter().map(|&token| file.word(token)).collect();
    match words[..] {
        [] | [b"return"] | [b"return", b"false"] | [b"(", b"void", b")", _] | [b"printf", ..] => true,
        [b"return", _] => file.tokens[statement[1]].kind == Kind::Number,
        [name, b"(", ..] => memchr::memmem::find(name, b"UNUSED").is_some(),
        _ => false,
    }
}
