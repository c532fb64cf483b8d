//! A file's code as the compiler would see it, as far as registering operators goes.
//!
//! Nothing is configured, so no include is followed. Only the macros that lead to a registration are expanded.

use rustc_hash::FxHashSet;

use crate::sources::file::SourceFile;
use crate::sources::macros::{self, Macros, Piece};
use crate::sources::segments::{Role, Segment};
use crate::unit::hip_branches::is_switch_for_hip;
use crate::unit::macro_uses::MacroUsers;
use crate::unit::possible;

/// A token, with the line that it is on or that its macro was called on.
pub type Word<'a> = (Piece<'a>, u32);

/// The macros of a whole tree.
pub struct Expansion<'a> {
    /// The registration macros themselves, which are read and never expanded.
    landmarks: &'a [&'a [u8]],
    /// Those that lead to a registration.
    wrappers: FxHashSet<&'a [u8]>,
    shared: Macros<'a>,
}

impl<'a> Expansion<'a> {
    pub fn of(files: &'a [SourceFile], landmarks: &'a [&'a [u8]]) -> Self {
        let defines: Vec<_> = files.iter().flat_map(|file| defines(file).map(move |define| (file, define))).collect();
        let mut users = MacroUsers::default();
        for &(file, define) in &defines {
            let is_call = |token| matches!(file.word_before(token, 1), b"." | b"->");
            users.add(file, define, |token| !is_member_name(file.word(token)) || is_call(token));
        }
        let wrappers = users.leading_to(&[landmarks, &MEMBERS].concat());
        // Another file's plain macro may be called `CUDA`; only those with parameters, and wrappers, are shared.
        let mut shared = Macros::default();
        for &(file, define) in defines.iter().rev() {
            if macros::parts(file, define).0.is_some() || wrappers.contains(file.macro_name(define)) {
                shared.obey(file, define);
            }
        }
        Self { landmarks, wrappers, shared }
    }

    fn is_expanded(&self, name: &[u8]) -> bool {
        self.wrappers.contains(name) || self.landmarks.contains(&name)
    }

    pub fn may_register(&self, file: &SourceFile) -> bool {
        (0..file.tokens.len()).any(|token| self.is_expanded(file.word(token)) || is_member_name(file.word(token)))
    }

    /// The code that a build for ROCm, or for anything else, may compile.
    pub fn code(&self, file: &'a SourceFile, is_rocm: bool) -> Vec<Word<'a>> {
        let known = |name: &[u8]| is_switch_for_hip(name).then_some(is_rocm);
        let (mut macros, mut words) = (self.shared.clone(), Vec::new());
        for (segment, _) in file.segments.iter().zip(possible::segments(file, &known)).filter(|(_, is_live)| *is_live) {
            macros.obey(file, segment);
            if segment.role == Role::Code {
                self.expand(file, segment, &macros, &mut words);
            }
        }
        words
    }

    fn expand(&self, file: &'a SourceFile, code: &Segment, macros: &Macros<'a>, words: &mut Vec<Word<'a>>) {
        let mut token = code.tokens.start;
        while token < code.tokens.end {
            let is_call = self.is_expanded(file.word(token)) || is_member_name(file.word(token));
            let mut end = token + 1;
            if is_call && file.word(end) == b"(" {
                end = file.closing_parenthesis(end, code.tokens.end).map_or(end, |close| close + 1);
            }
            let expanded = is_call.then(|| macros.expand(file, token..end, self.landmarks)).flatten();
            let line = file.line(token);
            match expanded {
                Some(pieces) => words.extend(pieces.into_iter().map(|piece| (piece, line))),
                None => words.extend(macros::pieces(file, token..end).map(|piece| (piece, line))),
            }
            token = end;
        }
    }
}

/// The methods of a `torch::Library` that register.
const MEMBERS: [&[u8]; 2] = [b"impl", b"def"];

pub fn is_member_name(word: &[u8]) -> bool {
    MEMBERS.contains(&word)
}

fn defines(file: &SourceFile) -> impl Iterator<Item = &Segment> {
    let segments = file.segments.iter().zip(possible::segments(file, &|_| None));
    segments.filter(|(segment, is_live)| *is_live && segment.role == Role::Define).map(|(segment, _)| segment)
}
