//! What one pass over each file's tokens learns, before any branch is known to be taken.

use std::ops::Index;

use super::macro_uses::{self, within};
use super::obstacles::{self, Obstacle};
use super::platform::{self, PlatformMacro, Topic};
use super::{COMPAT_FOLDER, Request, leniency, twins, warp_size};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::vendor::names::{self, Name};

/// Each list is sorted by token.
#[derive(Debug, Default)]
pub struct FileFacts {
    pub names: Vec<(usize, Name)>,
    pub platform_macros: Vec<(usize, &'static PlatformMacro)>,
    /// `cub`, `cuda` and `cuda_cub`, which are translated in some places only.
    pub namespaces: Vec<usize>,
    /// The first `<` of three.
    pub launches: Vec<usize>,
    pub pastes: Vec<usize>,
    /// The `f` of each `>::f<`.
    pub member_templates: Vec<usize>,
    /// Whether some braces hold a list of values that may narrow.
    pub has_braced_list: bool,
    pub assembly: Vec<usize>,
    pub builtin_names: Vec<usize>,
    /// Tokens that may show an assumption about the warp's size.
    pub lane_hints: Vec<usize>,
    pub obstacles: Vec<Obstacle>,
    /// Uses of macros that may expand to an obstacle.
    pub risky_macros: Vec<usize>,
    /// Segments; see [`platform::before_hip_branch`].
    pub before_hip_branch: Vec<usize>,
    pub tests_hip: bool,
    pub tests_rocm_switch: bool,
}

impl FileFacts {
    fn of(file: &SourceFile) -> Self {
        let mut facts = Self::default();
        for token in 0..file.tokens.len() {
            if !file.is_identifier(token) {
                match file.word(token) {
                    b"##" => facts.pastes.push(token),
                    b"}" if !facts.has_braced_list => facts.has_braced_list = leniency::may_narrow(file, token),
                    b"::" if file.word_before(token, 1) == b">" && file.word(token + 2) == b"<" => {
                        facts.member_templates.push(token + 1)
                    }
                    word if warp_size::is_lane_count(word) => facts.lane_hints.push(token),
                    b"<" if file.word(token + 1) == b"<" && file.word(token + 2) == b"<" => facts.launches.push(token),
                    _ => {}
                }
                continue;
            }
            let word = file.joined_word(token);
            match &*word {
                [_] | [_, _] => {}
                b"cub" | b"cuda" | b"cuda_cub" => facts.namespaces.push(token),
                b"asm" | b"__asm" | b"__asm__" => facts.assembly.push(token),
                word => {
                    if warp_size::gives_lane_mask(word) {
                        facts.lane_hints.push(token);
                    }
                    if twins::is_builtin_name(word) {
                        facts.builtin_names.push(token);
                    }
                    if let Some(entry) = platform::lookup(word) {
                        facts.platform_macros.push((token, entry));
                    } else if let Some(name) = names::lookup(word) {
                        facts.names.push((token, name));
                    } else if matches!(word[0], b'_' | b'U') && platform::is_hip_macro(word) {
                        facts.tests_hip = true;
                        facts.tests_rocm_switch |= word == platform::ROCM_SWITCH;
                    }
                }
            }
        }
        if facts.tests_hip {
            facts.before_hip_branch = platform::before_hip_branch(file);
        }
        facts
    }

    pub fn tests(&self, topic: Topic) -> bool {
        self.platform_macros.iter().any(|(_, entry)| entry.topic == topic)
    }

    pub fn is_before_hip_branch(&self, segment: usize) -> bool {
        self.before_hip_branch.binary_search(&segment).is_ok()
    }
}

#[derive(Debug)]
pub struct Facts(Vec<FileFacts>);

impl Facts {
    pub fn gather(request: &Request<'_>) -> Self {
        let graph = request.graph;
        let of = |(id, file)| {
            // An earlier translation's compatibility headers are HIP already.
            if request.layout.home(id).starts_with(COMPAT_FOLDER) {
                return FileFacts::default();
            }
            let facts = FileFacts::of(file);
            FileFacts { obstacles: obstacles::find(graph, id, &facts, request.hip_version), ..facts }
        };
        let mut all: Vec<_> = graph.files().map(of).collect();
        let risky = macro_uses::macros_leading_to(graph, |id, define| {
            !within(&all[id].obstacles, &define.tokens, |obstacle| obstacle.token).is_empty()
        });
        for (id, facts) in all.iter_mut().enumerate() {
            facts.risky_macros = macro_uses::uses(&graph[id], &risky);
        }
        Self(all)
    }
}

impl Index<FileId> for Facts {
    type Output = FileFacts;

    fn index(&self, id: FileId) -> &FileFacts {
        &self.0[id]
    }
}
