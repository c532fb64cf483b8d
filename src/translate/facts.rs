//! What one pass over each file's tokens learns, before any branch is known to be taken.

use std::ops::Index;

use super::macro_uses::{self, within};
use super::obstacles::{self, Obstacle};
use super::platform::{self, PlatformMacro, Topic};
use super::warps::{self, LaneWord};
use super::{COMPAT_FOLDER, Request, leniency, twins};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::Kind;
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
    pub launch_bounds: Vec<usize>,
    pub builtin_names: Vec<usize>,
    pub lane_words: Vec<(usize, LaneWord)>,
    /// Numbers that may show an assumption about the warp's size.
    pub lane_numbers: Vec<usize>,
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
        for (token, piece) in file.tokens.iter().enumerate() {
            let word = &file.text[piece.range()];
            match piece.kind {
                Kind::Identifier if word.len() > 2 => {
                    let word = file.joined_word(token);
                    facts.lane_words.extend(LaneWord::at(file, token, &word).map(|kind| (token, kind)));
                    facts.note_identifier(token, &word);
                }
                Kind::Punctuation if matches!(word[0], b'#' | b'}' | b':' | b'<') => {
                    facts.note_punctuation(file, token)
                }
                Kind::Number if warps::may_count_lanes(word) => facts.lane_numbers.push(token),
                _ => {}
            }
        }
        if facts.tests_hip {
            facts.before_hip_branch = platform::before_hip_branch(file);
        }
        facts
    }

    fn note_punctuation(&mut self, file: &SourceFile, token: usize) {
        let is = |offset: usize, text: &[u8]| file.word(token + offset) == text;
        match file.word(token) {
            b"##" => self.pastes.push(token),
            b"}" if !self.has_braced_list => self.has_braced_list = leniency::may_narrow(file, token),
            b"::" if file.word_before(token, 1) == b">" && is(2, b"<") => self.member_templates.push(token + 1),
            b"<" if is(1, b"<") && is(2, b"<") => self.launches.push(token),
            _ => {}
        }
    }

    #[inline]
    fn note_identifier(&mut self, token: usize, word: &[u8]) {
        // The first byte spares most identifiers every test but the table's.
        if matches!(word.first(), Some(b'_' | b'a' | b'c' | b'h' | b'o' | b'C' | b'U')) {
            match word {
                b"cub" | b"cuda" | b"cuda_cub" => self.namespaces.push(token),
                b"__launch_bounds__" => self.launch_bounds.push(token),
                b"asm" | b"__asm" | b"__asm__" => self.assembly.push(token),
                _ if twins::is_builtin_name(word) => self.builtin_names.push(token),
                _ if matches!(word[0], b'_' | b'U') && platform::is_hip_macro(word) => {
                    self.tests_hip = true;
                    self.tests_rocm_switch |= word == platform::ROCM_SWITCH;
                }
                _ => {
                    if let Some(entry) = platform::lookup(word) {
                        return self.platform_macros.push((token, entry));
                    }
                }
            }
        }
        if let Some(name) = names::lookup(word) {
            self.names.push((token, name));
        }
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
            FileFacts { obstacles: obstacles::find(graph, id, &facts, request.hip()), ..facts }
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
