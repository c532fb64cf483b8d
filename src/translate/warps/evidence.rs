//! Signs that code was written for whole wavefronts, and so would be wrong with warps of 32.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::lane_code::LaneCode;
use super::words::{self, LaneWord, REACH};
use crate::diagnostic::Result;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::translate::input::TranslationInput;
use crate::unit::declared::declaration;
use crate::unit::macro_uses::{uses, within};
use crate::unit::pass::Pass;
use crate::unit::survey::Root;
use crate::unit::walker::Walker;
use crate::vendor::torch;
use crate::vocabulary::{Define, Language};

/// What hipcc defines for the GPUs with 64 lanes. A project's branch for them is the one that matters.
const WIDE_TARGET: [&str; 6] =
    ["__GFX8__", "__GFX9__", "__gfx90a__", "__gfx942__", "__AMDGCN_WAVEFRONT_SIZE=64", "__AMDGCN_WAVEFRONT_SIZE__=64"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sign {
    /// The code may well be right with either width.
    pub is_weak: bool,
    pub file: FileId,
    pub token: usize,
    /// To follow "since".
    pub reason: String,
}

pub struct Evidence<'a> {
    /// By file. A sign counts only in the units that compile it.
    signs: BTreeMap<FileId, Vec<Sign>>,
    /// The names that stand for a wavefront's width.
    pub widths: FxHashSet<&'a [u8]>,
    given: SourceFile,
}

impl<'a> Evidence<'a> {
    pub fn gather(input: &TranslationInput<'a>, code: &LaneCode<'a>) -> Self {
        let wide_target = WIDE_TARGET.iter().filter_map(|define| define.parse().ok());
        let given: Vec<Define> = input.defines.iter().cloned().chain(wide_target).collect();
        let mut evidence =
            Self { signs: BTreeMap::new(), widths: FxHashSet::default(), given: SourceFile::of_defines(&given) };
        for (id, _) in code.graph.files() {
            evidence.add_words(code, id);
            evidence.add_numbers(code, id);
        }
        evidence.add_names(code);
        evidence.add_options(input, code);
        evidence.add_torch(code);
        evidence
    }

    fn add(&mut self, file: FileId, token: usize, is_weak: bool, reason: String) {
        self.signs.entry(file).or_default().push(Sign { is_weak, file, token, reason });
    }

    fn add_words(&mut self, code: &LaneCode<'a>, id: FileId) {
        let file = &code.graph[id];
        for &(token, word) in &code.facts[id].lane_words {
            let name = || file.name(token);
            if word == LaneWord::Wavefront {
                self.widths.insert(file.word(token));
                self.add(id, token, false, format!("`{}` is about the whole wavefront", name()));
            } else if Language::of(&file.path) == Some(Language::Hip) && word != LaneWord::Query {
                self.add(id, token, false, format!("this source is written in HIP, and uses `{}`", name()));
            } else if file.word(token) == b"__ballot" && code.is_for_hip(id, token) {
                self.add(id, token, true, "this branch for HIP takes a ballot of the whole wavefront".to_owned());
            } else if word == LaneWord::Shuffle && reaches_past_32_lanes(file, token) && code.is_for_hip(id, token) {
                self.add(id, token, false, "this branch for HIP shuffles across 64 lanes".to_owned());
            }
        }
    }

    fn add_numbers(&mut self, code: &LaneCode<'a>, id: FileId) {
        let file = &code.graph[id];
        for &token in &code.facts[id].lane_numbers {
            let value = words::number(file, token);
            let counts_64_lanes = match value {
                Some(6 | 63 | 64) if words::splits_thread_index(file, token, 64) => {
                    code.is_for_hip(id, token) && (file.is_in_macro(token) || code.is_among_operations(id, token))
                }
                Some(value @ (32 | 64)) => {
                    let bound: &[u8] = if value == 32 { b"=" } else { b"<" };
                    file.word_before(token, 1) == bound && code.is_for_hip(id, token) && bounds_a_shuffle(file, token)
                }
                _ => false,
            };
            if counts_64_lanes {
                self.add(id, token, false, "this branch for HIP counts 64 lanes".to_owned());
            } else if value == Some(u64::MAX) && code.is_for_hip(id, token) && is_lane_mask(code, id, token) {
                self.add(id, token, true, "this branch for HIP has a mask of 64 lanes".to_owned());
            }
        }
    }

    /// The names that are given the value 64, and that say, or are used as if, they were the width.
    fn add_names(&mut self, code: &LaneCode<'a>) {
        let graph = code.graph;
        let named = |value| {
            graph.files().flat_map(move |(id, file)| {
                let numbers =
                    code.facts[id].lane_numbers.iter().filter(move |&&token| words::number(file, token) == Some(value));
                numbers.filter_map(move |&token| Some((id, token, file.word(words::name_given_to(file, token)?))))
            })
        };
        let unclear: FxHashSet<_> = named(64)
            .filter(|&(id, token, name)| !words::names_the_width(name) && code.is_for_hip(id, token))
            .map(|(_, _, name)| name)
            .collect();
        let also_32: FxHashSet<_> = named(32).map(|(_, _, name)| name).collect();
        let mut used_as_width = FxHashSet::default();
        for (id, file) in graph.files() {
            for token in uses(file, &unclear) {
                let follows_the_vendor = also_32.contains(file.word(token)) && code.is_among_operations(id, token);
                if follows_the_vendor || counts_lanes(code, id, token) {
                    used_as_width.insert(file.word(token));
                }
            }
        }
        for (id, token, name) in named(64) {
            if words::names_the_width(name) || used_as_width.contains(name) && code.is_for_hip(id, token) {
                self.widths.insert(name);
                self.add(id, token, false, format!("`{}` is 64 here", String::from_utf8_lossy(name)));
            }
        }
    }

    /// `-DWARP_SIZE=64`, and `-DLANES=warpSize`, whose value the translation cannot reach.
    fn add_options(&mut self, input: &TranslationInput<'a>, code: &LaneCode<'a>) {
        for define in input.defines {
            let is_64 = define.value().trim_matches(['(', ')']) == "64";
            if !(define.value().contains("warpSize") || is_64 && words::names_the_width(define.name().as_bytes())) {
                continue;
            }
            let names = FxHashSet::from_iter([define.name().as_bytes()]);
            for (id, file) in code.graph.files() {
                for token in uses(file, &names) {
                    self.add(id, token, false, format!("-D{define} gives `{}` a wavefront's width", define.name()));
                }
            }
            self.widths.extend(names);
        }
    }

    fn add_torch(&mut self, code: &LaneCode<'a>) {
        let graph = code.graph;
        if !graph.outside_headers().any(|name| torch::is_header(&name.path)) {
            return;
        }
        let wavefront = &torch::V1.wavefront;
        let names = wavefront.names.iter().chain(&wavefront.properties).map(String::as_bytes).collect();
        let found: Vec<_> =
            graph.files().flat_map(|(id, file)| uses(file, &names).into_iter().map(move |token| (id, token))).collect();
        let is_declared = |&&(id, token): &&(FileId, usize)| declaration(&graph[id], token).is_some();
        let own: FxHashSet<_> = found.iter().filter(is_declared).map(|&(id, token)| graph[id].word(token)).collect();
        for &(id, token) in found.iter().filter(|&&(id, token)| !own.contains(graph[id].word(token))) {
            let (file, name) = (&graph[id], graph[id].name(token));
            let is_about_wavefronts = if wavefront.properties.contains(&name) {
                code.words(id, LaneWord::Query).next().is_some()
            } else {
                !matches!(file.word_before(token, 1), b"." | b"->") && !file.word_before(token, 2).ends_with(b"cub")
            };
            if is_about_wavefronts {
                self.widths.insert(file.word(token));
                self.add(id, token, false, format!("torch's `{name}` takes a warp to be a wavefront"));
            }
        }
        for (id, file) in graph.files() {
            for token in uses(file, &FxHashSet::from_iter([wavefront.query.as_bytes()])) {
                if file.word_before(token, 2) == b"cuda" {
                    self.add(id, token, false, format!("torch's `{}` gives a wavefront's width", wavefront.query));
                }
            }
        }
    }

    /// The strongest sign in what a unit compiles for a GPU with 64 lanes.
    pub fn in_unit(&self, code: &LaneCode<'a>, root: &Root) -> Result<Option<&Sign>> {
        let signs: Vec<_> = root.closure.iter().filter_map(|id| self.signs.get(id)).flatten().collect();
        if signs.is_empty() {
            return Ok(None);
        }
        let walker = Walker { graph: code.graph, mentions: &code.facts.mentions, given: &self.given };
        let mut compiled = FxHashSet::default();
        for is_device_pass in [root.pass.is_device_pass, false] {
            compiled.extend(walker.walk_with(root.file, Pass { is_device_pass, ..root.pass }, |_, _, _| {})?.segments);
        }
        let is_compiled = |sign: &&Sign| {
            let file = &code.graph[sign.file];
            let mut segment = file.segment_of(sign.token);
            // Conditions are not listed as compiled. One counts if it is outermost, or what it guards or follows is.
            let is_condition =
                |index: usize| matches!(file.segments[index].role, Role::If(_) | Role::Else(_) | Role::EndIf);
            if is_condition(segment) && (!file.is_conditional(segment) || compiled.contains(&(sign.file, segment + 1)))
            {
                return true;
            }
            while segment > 0 && is_condition(segment) {
                segment -= 1;
            }
            compiled.contains(&(sign.file, segment))
        };
        Ok(signs.into_iter().filter(is_compiled).min())
    }
}

/// A shuffle with a width of 64, or with no width and a distance of 32.
fn reaches_past_32_lanes(file: &SourceFile, call: usize) -> bool {
    let arguments = words::arguments(file, call);
    let is_literal = |token: usize, value: fn(u64) -> bool| {
        words::number(file, token).is_some_and(value) && matches!(file.word(token + 1), b"," | b")")
    };
    match arguments.get(1 + usize::from(file.word(call).ends_with(b"_sync"))..) {
        Some(&[lane]) => is_literal(lane, |lane| (32..64).contains(&lane)),
        Some(&[_, width]) => is_literal(width, |width| width == 64),
        _ => false,
    }
}

/// Whether `token` is in the head of a loop that starts by shuffling.
fn bounds_a_shuffle(file: &SourceFile, token: usize) -> bool {
    let is_shuffle = |t: &usize| {
        let name = file.word(*t).to_ascii_lowercase();
        file.word(t + 1) == b"("
            && [b"shfl".as_slice(), b"shuffle"].iter().any(|part| memchr::memmem::find(&name, part).is_some())
    };
    let halves_or_doubles = |t: usize| {
        matches!(
            (file.word(t), file.word(t + 1), file.word(t + 2)),
            (b"/" | b"*", b"=", b"2") | (b">" | b"<", b">=" | b"<=", b"1")
        )
    };
    (token..token + 16).any(halves_or_doubles)
        && words::is_in_loop_head(file, token)
        && (token..token + REACH / 2).any(|t| is_shuffle(&t))
}

/// Whether the name at `token` splits a thread's index among warp operations, or bounds a loop of shuffles.
fn counts_lanes(code: &LaneCode<'_>, id: FileId, token: usize) -> bool {
    let file = &code.graph[id];
    let splits = matches!(file.word_before(token, 1), b"%" | b"/") && words::is_thread_index(file, token, 2)
        || file.word_before(token, 2) == b"&" && words::is_thread_index(file, token, 3);
    splits && code.is_among_operations(id, token) || bounds_a_shuffle(file, token)
}

/// Whether the 64 set bits at `token` are an operation's first argument, or have a mask's name.
fn is_lane_mask(code: &LaneCode<'_>, id: FileId, token: usize) -> bool {
    let file = &code.graph[id];
    let is_argument = within(&code.facts[id].lane_words, &(token.saturating_sub(2)..token), |&(call, _)| call)
        .iter()
        .any(|(_, word)| word.is_operation());
    let name = words::name_given_to(file, token).map(|name| file.name(name).to_ascii_lowercase());
    is_argument
        || name.is_some_and(|name| {
            ["full", "warp", "lane"].iter().any(|part| name.contains(part)) && name.contains("mask")
        })
}
