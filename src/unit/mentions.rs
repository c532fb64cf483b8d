//! What each file says of CUDA and of its compiler, in every branch.

use super::assembly::Assembly;
use super::macro_uses::{self, within};
use super::obstacles::Obstacle;
use super::platform::{self, PlatformMacro, Topic};
use super::{assembly, hip_branches, obstacles};
use crate::sources::file::SourceFile;
use crate::sources::graph::IncludeGraph;
use crate::sources::lexer::Kind;
use crate::vendor::names::{self, Name};

/// Each list is sorted by token.
#[derive(Debug, Default)]
pub struct Mentions {
    pub names: Vec<(usize, Name)>,
    pub platform_macros: Vec<(usize, &'static PlatformMacro)>,
    /// The keyword of each `asm` statement.
    pub assembly: Vec<usize>,
    pub ptx: Assembly,
    pub tests_hip: bool,
    pub tests_rocm_switch: bool,
    pub obstacles: Vec<Obstacle>,
    /// Uses of macros that may expand to an obstacle.
    pub risky_macros: Vec<usize>,
    /// Segments; see [`hip_branches::before_hip_branch`].
    before_hip_branch: Vec<usize>,
}

impl Mentions {
    pub fn of(file: &SourceFile) -> Self {
        let mut mentions = Self::default();
        for token in (0..file.tokens.len()).filter(|&token| file.tokens[token].kind == Kind::Identifier) {
            mentions.note(token, &file.joined_word(token));
        }
        mentions
    }

    /// Takes note of one identifier, for a caller that makes its own pass over the tokens.
    #[inline]
    pub fn note(&mut self, token: usize, word: &[u8]) {
        // The first byte spares most identifiers every test but the table's.
        if matches!(word.first(), Some(b'_' | b'a' | b'C' | b'U')) {
            if assembly::is_keyword(word) {
                self.assembly.push(token);
            } else if platform::is_hip_macro(word) {
                self.tests_hip = true;
                self.tests_rocm_switch |= word == platform::ROCM_SWITCH;
            } else if let Some(entry) = platform::lookup(word) {
                return self.platform_macros.push((token, entry));
            }
        }
        if let Some(name) = names::lookup(word) {
            self.names.push((token, name));
        }
    }

    pub fn tests(&self, topic: Topic) -> bool {
        self.platform_macros.iter().any(|(_, entry)| entry.topic == topic)
    }

    /// Whether NVIDIA's macros keep their spelling in a conditional, so as not to switch off the project's code for HIP.
    pub fn is_before_hip_branch(&self, segment: usize) -> bool {
        self.before_hip_branch.binary_search(&segment).is_ok()
    }
}

/// Adds what follows from the words that were noted in all the files: the obstacles, and the macros that lead to them.
pub fn conclude(graph: &IncludeGraph, all: &mut [Mentions], lacks: obstacles::Lacks<'_>) {
    let ptx = assembly::find_ptx(graph, &all.iter().map(|file| file.assembly.as_slice()).collect::<Vec<_>>());
    for (id, (mentions, ptx)) in all.iter_mut().zip(ptx).enumerate() {
        mentions.obstacles = obstacles::find(graph, id, &mentions.names, &ptx.refusals, lacks);
        mentions.ptx = ptx;
        if mentions.tests_hip {
            mentions.before_hip_branch = hip_branches::before_hip_branch(&graph[id]);
        }
    }
    let risky = macro_uses::macros_leading_to(graph, |id, define| {
        !within(&all[id].obstacles, &define.tokens, |obstacle| obstacle.token).is_empty()
    });
    for (id, mentions) in all.iter_mut().enumerate() {
        mentions.risky_macros = macro_uses::uses(&graph[id], &risky);
    }
}
