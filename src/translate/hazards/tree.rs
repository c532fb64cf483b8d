//! The compiled code of a tree, as the hazards search it. Few files hold a suspect, so only those are read as `Code`.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::diagnostic::Diagnostic;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::parts;
use crate::sources::segments::{Role, Segment};
use crate::translate::facts::Facts;
use crate::unit::code::Code;
use crate::unit::device_code::{self, Body};
use crate::unit::macro_uses::{self, within};
use crate::unit::occurrences;
use crate::unit::qualifiers::{QualifierWords, Qualifiers};
use crate::unit::survey::Survey;

/// How many names are followed through the whole tree, which keeps the time linear in its size.
const SEARCH_LIMIT: usize = 256;

/// A file, and a token in it.
pub type Place = (FileId, usize);

/// A place as a word of its file's or its macro's code.
#[derive(Clone, Copy)]
pub struct Spot<'t> {
    pub id: FileId,
    pub code: &'t Code<'t>,
    pub at: usize,
    /// The kernel or device function around it.
    pub body: Option<&'t Body>,
}

impl Spot<'_> {
    pub fn place(&self) -> Place {
        (self.id, self.code.token(self.at))
    }

    pub fn is_in_kernel(&self) -> bool {
        self.body.is_some_and(|body| body.qualifiers.has(Qualifiers::GLOBAL))
    }

    /// The words of the function or the macro around it.
    pub fn scope(&self) -> Range<usize> {
        let (code, token) = (self.code, self.code.token(self.at));
        match code.file.function_around(token).filter(|_| code.macro_name.is_none()) {
            Some(function) => {
                let end = function.body.as_ref().map_or(token, |body| body.end);
                position(code, function.name)..position(code, end)
            }
            None if code.macro_name.is_some() => 0..code.len(),
            None => self.at..self.at + 1,
        }
    }

    /// The name by which other code reaches it: that of its macro or its function.
    pub fn owner(&self) -> Option<&[u8]> {
        let file = self.code.file;
        self.code.macro_name.or_else(|| Some(file.word(file.function_around(self.code.token(self.at))?.name)))
    }
}

/// The first word of `code` that is at or after `token`.
fn position(code: &Code<'_>, token: usize) -> usize {
    let (mut low, mut high) = (0, code.len());
    while low < high {
        let middle = low.midpoint(high);
        if code.token(middle) < token { low = middle + 1 } else { high = middle }
    }
    low
}

type CodeWithBodies<'a> = (Code<'a>, Vec<Body>);

pub struct Tree<'a> {
    pub graph: &'a IncludeGraph,
    pub facts: &'a Facts,
    pub survey: &'a Survey,
    /// By file: its own code, and then that of each macro which has any, with their device functions.
    codes: Vec<OnceCell<Vec<CodeWithBodies<'a>>>>,
    device_macros: OnceCell<FxHashSet<&'a [u8]>>,
    macros_without_parameters: OnceCell<FxHashSet<&'a [u8]>>,
    qualifiers: OnceCell<QualifierWords<'a>>,
    searches: Cell<usize>,
}

impl<'a> Tree<'a> {
    pub fn new(graph: &'a IncludeGraph, facts: &'a Facts, survey: &'a Survey) -> Self {
        let codes = graph.files().map(|_| OnceCell::new()).collect();
        let (device_macros, macros_without_parameters, qualifiers, searches) = Default::default();
        Self { graph, facts, survey, codes, device_macros, macros_without_parameters, qualifiers, searches }
    }

    pub fn word(&self, (id, token): Place) -> &'a [u8] {
        self.graph[id].word(token)
    }

    pub fn segment(&self, (id, token): Place) -> &'a Segment {
        let file = &self.graph[id];
        &file.segments[file.segment_of(token)]
    }

    /// Whether some unit compiles the place, as code or as part of a macro.
    pub fn is_compiled(&self, (id, token): Place) -> bool {
        let segment = self.graph[id].segment_of(token);
        self.survey.is_compiled(id, segment)
            && matches!(self.graph[id].segments[segment].role, Role::Code | Role::Define)
    }

    /// The compiled uses of those names in CUDA's table that are accepted.
    pub fn cuda_names(&self, accepts: impl Fn(&[u8]) -> bool) -> Vec<Place> {
        let mut found = Vec::new();
        for (id, file) in self.graph.files() {
            let tokens = self.facts.mentions[id].names.iter().map(|&(token, _)| token);
            found.extend(tokens.filter(|&token| accepts(file.word(token))).map(|token| (id, token)));
        }
        found.retain(|&place| self.is_compiled(place));
        found
    }

    /// The compiled identifiers that start with `start`.
    pub fn words_starting_with(&self, start: &[u8]) -> Vec<Place> {
        let mut found = Vec::new();
        for (id, file) in self.graph.files() {
            found.extend(occurrences::starting_with(file, start).map(|token| (id, token)));
        }
        found.retain(|&place| self.is_compiled(place));
        found
    }

    /// The compiled uses of one of the project's names. There are none once too many names have been asked for.
    pub fn uses(&self, name: &[u8]) -> Vec<Place> {
        if self.searches.replace(self.searches.get() + 1) >= SEARCH_LIMIT {
            return Vec::new();
        }
        let all = self.graph.files().flat_map(|(id, file)| occurrences::of(file, name).map(move |token| (id, token)));
        all.filter(|&place| self.is_compiled(place)).collect()
    }

    /// The compiled launches, each by its first `<`.
    pub fn launches(&self) -> impl Iterator<Item = Place> {
        let all = self
            .graph
            .files()
            .flat_map(|(id, _)| self.facts[id].lenient.launches.iter().map(move |&token| (id, token)));
        all.filter(|&(id, token)| self.graph[id].word_before(token, 1) != b"operator" && self.is_compiled((id, token)))
    }

    /// The compiled code that reaches any of `places`, which are sorted: those that are in no macro, and the uses of the
    /// macros that lead to the others.
    pub fn reaching(&self, places: &[Place]) -> Vec<Place> {
        let is_code = |place: &Place| self.segment(*place).role == Role::Code;
        let mut found: Vec<_> = places.iter().copied().filter(is_code).collect();
        if found.len() == places.len() {
            return found;
        }
        let macros = macro_uses::macros_leading_to(self.graph, |id, define| {
            let first = places.partition_point(|&place| place < (id, define.tokens.start));
            places.get(first).is_some_and(|&place| place < (id, define.tokens.end))
        });
        let plain = self.macros_without_parameters.get_or_init(|| {
            let plain = macro_uses::defines(self.graph).filter(|(_, file, define)| parts(file, define).0.is_none());
            plain.map(|(_, file, define)| file.macro_name(define)).collect()
        });
        for (id, file) in self.graph.files() {
            // One with parameters is expanded only where it is called, or given to another macro.
            let may_expand = |&token: &usize| {
                let is_argument =
                    matches!(file.word_before(token, 1), b"(" | b",") && matches!(file.word(token + 1), b")" | b",");
                plain.contains(file.word(token)) || file.word(token + 1) == b"(" || is_argument
            };
            let uses = macro_uses::uses(file, &macros).into_iter().filter(may_expand).map(|token| (id, token));
            found.extend(uses.filter(|place| is_code(place) && self.is_compiled(*place)));
        }
        found.sort_unstable();
        found
    }

    /// Whether a word is `__global__` or `__device__`, or a macro that may hold one.
    pub fn may_mean_device(&self, word: &[u8]) -> bool {
        is_device_word(word) || self.device_macros().contains(word)
    }

    fn device_macros(&self) -> &FxHashSet<&'a [u8]> {
        self.device_macros.get_or_init(|| {
            macro_uses::macros_leading_to(self.graph, |id, define| {
                define.tokens.clone().any(|token| is_device_word(self.graph[id].word(token)))
            })
        })
    }

    fn qualifiers(&self) -> &QualifierWords<'a> {
        self.qualifiers.get_or_init(|| {
            let defines_one = |file: &&SourceFile| {
                let mut defines = file.segments.iter().filter(|segment| segment.role == Role::Define);
                defines.any(|define| self.device_macros().contains(file.macro_name(define)))
            };
            let files = self.graph.files().map(|(_, file)| file).filter(defines_one);
            QualifierWords::of(files.flat_map(Code::all_in).collect::<Vec<_>>().iter())
        })
    }

    pub fn spot(&self, (id, token): Place) -> Option<Spot<'_>> {
        let codes = self.codes[id].get_or_init(|| {
            let codes =
                Code::all_in(&self.graph[id]).into_iter().filter(|code| code.macro_name.is_none() || code.len() > 0);
            codes
                .map(|code| (device_code::on_device(&code, self.qualifiers()), code))
                .map(|(bodies, code)| (code, bodies))
                .collect()
        });
        let segment = self.segment((id, token));
        let (code, bodies) = match segment.role {
            Role::Define => within(&codes[1..], &segment.tokens, |(code, _)| code.token(0)).first()?,
            _ => &codes[0],
        };
        let at = position(code, token);
        if at == code.len() || code.token(at) != token {
            return None;
        }
        let started = &bodies[..bodies.partition_point(|body| body.head.start <= at)];
        // Lambdas follow the function that holds them, and no function has very many.
        let body = started[started.len().saturating_sub(64)..].iter().find(|body| body.open() < at && at < body.close);
        Some(Spot { id, code, at, body })
    }

    pub fn locate(&self, diagnostic: Diagnostic, (id, token): Place) -> Diagnostic {
        self.graph[id].locate(diagnostic, token)
    }

    /// A second place in a message, as `name.cu:12`.
    pub fn cite(&self, (id, token): Place) -> String {
        let file = &self.graph[id];
        format!("{}:{}", file.path.file_name().unwrap_or_default().display(), file.line(token))
    }
}

fn is_device_word(word: &[u8]) -> bool {
    matches!(word, b"__global__" | b"__device__")
}
