//! What one pass over each file's tokens learns, before any branch is known to be taken.

use std::ops::Index;

use super::input::TranslationInput;
use super::layout::COMPAT_FOLDER;
use super::leniency::words::LenientWords;
use super::redefinitions;
use super::warps::words::{LaneWord, may_count_lanes};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::Kind;
use crate::unit::mentions::{self, Mentions};
use crate::unit::obstacles::Lacks;

/// Each list is sorted by token.
#[derive(Debug, Default)]
pub struct FileFacts {
    /// `cub`, `cuda` and the like, which are translated in some places only.
    pub namespaces: Vec<usize>,
    pub pastes: Vec<usize>,
    pub lenient: LenientWords,
    pub builtin_names: Vec<usize>,
    pub lane_words: Vec<(usize, LaneWord)>,
    /// Numbers that may show an assumption about the warp's size.
    pub lane_numbers: Vec<usize>,
}

impl FileFacts {
    fn of(file: &SourceFile) -> (Self, Mentions) {
        let (mut facts, mut mentions) = <(Self, Mentions)>::default();
        for (token, piece) in file.tokens.iter().enumerate() {
            let word = &file.text[piece.range()];
            match piece.kind {
                Kind::Identifier if word.len() > 2 => {
                    let word = file.joined_word(token);
                    facts.lane_words.extend(LaneWord::at(file, token, &word).map(|kind| (token, kind)));
                    facts.note_identifier(token, &word);
                    mentions.note(token, &word);
                }
                Kind::Punctuation if word == b"##" => facts.pastes.push(token),
                Kind::Punctuation if matches!(word[0], b'}' | b':' | b'<' | b'.' | b'-' | b'[') => {
                    facts.lenient.note_punctuation(file, token, word)
                }
                Kind::Number if may_count_lanes(word) => facts.lane_numbers.push(token),
                _ => {}
            }
        }
        (facts, mentions)
    }

    #[inline]
    fn note_identifier(&mut self, token: usize, word: &[u8]) {
        self.lenient.note_identifier(token, word);
        // The first byte spares most identifiers every test.
        if matches!(word.first(), Some(b'_' | b'a' | b'c' | b'h' | b'o' | b'C' | b'U')) {
            match word {
                b"cub" | b"cuda" | b"cuda_cub" | b"cuda_category" => self.namespaces.push(token),
                _ if redefinitions::is_builtin_name(word) => self.builtin_names.push(token),
                _ => {}
            }
        }
    }
}

#[derive(Debug)]
pub struct Facts {
    files: Vec<FileFacts>,
    /// By file: what the model of a unit needs, noted in the same pass.
    pub mentions: Vec<Mentions>,
}

impl Facts {
    pub fn gather(input: &TranslationInput<'_>) -> Self {
        let of = |(id, file)| {
            // An earlier translation's compatibility headers are HIP already.
            if input.layout.home(id).starts_with(COMPAT_FOLDER) { Default::default() } else { FileFacts::of(file) }
        };
        let (files, mut mentions): (Vec<_>, Vec<_>) = input.graph.files().map(of).unzip();
        mentions::conclude(input.graph, &mut mentions, Lacks { hip: input.hip(), header: &|_| false });
        Self { files, mentions }
    }
}

impl Index<FileId> for Facts {
    type Output = FileFacts;

    fn index(&self, id: FileId) -> &FileFacts {
        &self.files[id]
    }
}
