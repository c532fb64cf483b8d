//! A file's code, or one macro's, as a row of words to look around in.

use std::num::NonZeroU32;
use std::ops::Range;

use super::edits::Edits;
use crate::sources::file::SourceFile;
use crate::sources::macros::parts;
use crate::sources::segments::{Role, Test};

// The words that stand for whole directives.
pub const IF: &[u8] = b"#if";
pub const ELSE: &[u8] = b"#else";
pub const END_IF: &[u8] = b"#endif";
pub const PRAGMA: &[u8] = b"#pragma";

/// Twelve bytes, since a source at the size limit has tens of millions.
#[derive(Clone, Copy)]
struct Word {
    /// For a directive, its last token.
    token: u32,
    /// One more than the place of the other bracket of a pair.
    partner: Option<NonZeroU32>,
    role: Role,
}

impl Word {
    fn new(token: usize, role: Role) -> Self {
        Self { token: token as u32, partner: None, role }
    }

    fn text(self, file: &SourceFile) -> &[u8] {
        match self.role {
            Role::If(_) => IF,
            Role::Else(_) => ELSE,
            Role::EndIf => END_IF,
            Role::Pragma => PRAGMA,
            _ => file.word(self.token as usize),
        }
    }

    fn pair_with(&mut self, at: usize) {
        self.partner = self.partner.or(NonZeroU32::new(at as u32 + 1));
    }
}

pub struct Code<'a> {
    pub file: &'a SourceFile,
    /// Set if this is a macro's replacement.
    pub macro_name: Option<&'a [u8]>,
    words: Vec<Word>,
}

impl<'a> Code<'a> {
    /// The code outside directives, then each macro's.
    pub fn all_in(file: &'a SourceFile) -> Vec<Self> {
        let word = |token| Word::new(token, Role::Code);
        let (mut words, mut macros, mut resumes_at) = (Vec::new(), Vec::new(), 0);
        for (index, segment) in file.segments.iter().enumerate() {
            let directive = || Word::new(segment.tokens.end - 1, segment.role);
            match segment.role {
                _ if index < resumes_at => {}
                Role::Code => words.extend(segment.tokens.clone().map(word)),
                Role::If(test) => {
                    words.push(directive());
                    if test == Test::Expression && segment.tokens.len() == 1 && file.word(segment.tokens.start) == b"0"
                    {
                        let is_last =
                            file.segments.get(segment.next_branch).is_none_or(|next| next.role == Role::EndIf);
                        resumes_at = segment.next_branch + usize::from(!is_last);
                    }
                }
                Role::Else(_) | Role::EndIf | Role::Pragma => words.push(directive()),
                Role::Define => {
                    let replacement = parts(file, segment).1.map(word).collect();
                    macros.push(Self::new(file, Some(file.macro_name(segment)), replacement));
                }
                _ => {}
            }
        }
        macros.insert(0, Self::new(file, None, words));
        macros
    }

    /// Pairs the brackets. Each branch of a conditional starts from the same open ones, and the first decides the rest.
    fn new(file: &'a SourceFile, macro_name: Option<&'a [u8]>, mut words: Vec<Word>) -> Self {
        let mut open: Vec<Vec<usize>> = Vec::new();
        let mut conditionals: Vec<[Option<Vec<Vec<usize>>>; 2]> = Vec::new();
        let merge = |first: Option<Vec<Vec<usize>>>, later: Vec<Vec<usize>>| match first {
            None => later,
            Some(mut first) => {
                for (own, other) in first.iter_mut().zip(later).filter(|(own, other)| own[0] != other[0]) {
                    own.extend(other);
                }
                first
            }
        };
        for at in 0..words.len() {
            match words[at].text(file) {
                b"(" | b"[" | b"{" => open.push(vec![at]),
                b")" | b"]" | b"}" => {
                    for opener in open.pop().unwrap_or_default() {
                        words[opener].pair_with(at);
                        words[at].pair_with(opener);
                    }
                }
                IF => conditionals.push([Some(open.clone()), None]),
                ELSE => {
                    if let Some([before, ended]) = conditionals.last_mut() {
                        let branch = std::mem::replace(&mut open, before.clone().unwrap_or_default());
                        *ended = Some(merge(ended.take(), branch));
                    }
                }
                END_IF => open = merge(conditionals.pop().and_then(|[_, ended]| ended), open),
                _ => {}
            }
        }
        Self { file, macro_name, words }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Empty past either end.
    pub fn word(&self, at: usize) -> &'a [u8] {
        self.words.get(at).map_or(&[], |word| word.text(self.file))
    }

    pub fn word_before(&self, at: usize) -> &'a [u8] {
        self.word(at.wrapping_sub(1))
    }

    pub fn token(&self, at: usize) -> usize {
        self.words[at].token as usize
    }

    pub fn partner(&self, at: usize) -> Option<usize> {
        Some(self.words.get(at)?.partner?.get() as usize - 1)
    }

    pub fn is_directive(&self, at: usize) -> bool {
        matches!(self.word(at), IF | ELSE | END_IF | PRAGMA)
    }

    pub fn is_identifier(&self, at: usize) -> bool {
        at < self.len() && !self.is_directive(at) && self.file.is_identifier(self.token(at))
    }

    /// An identifier that can start or continue an expression.
    pub fn is_name(&self, at: usize) -> bool {
        let is_keyword = matches!(
            self.word(at),
            b"if" | b"else" | b"for" | b"while" | b"do" | b"switch" | b"return" | b"constexpr" | b"auto"
        );
        self.is_identifier(at) && !is_keyword
    }

    /// The place after a word, or after all that it opens.
    pub fn next(&self, at: usize) -> usize {
        self.partner(at).unwrap_or(at).max(at) + 1
    }

    /// The places from `start` on that are in no further bracket, up to and with the one that closes around them.
    pub fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        let step = |&at: &usize| (!matches!(self.word(at), b")" | b"]" | b"}")).then(|| self.next(at));
        std::iter::successors(Some(start), step).take_while(|&at| at < self.len())
    }

    pub fn find(&self, accepts: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&at| accepts(self.word(at)))
    }

    /// The words on one line.
    pub fn spell(&self, words: Range<usize>) -> Vec<u8> {
        let spell = |at| {
            let gap: &[u8] = if self.file.touches_next(self.token(at)) { b"" } else { b" " };
            [&self.file.joined_word(self.token(at)), gap].concat()
        };
        words.filter(|&at| !self.is_directive(at)).flat_map(spell).collect::<Vec<_>>().trim_ascii_end().to_vec()
    }

    pub fn erase(&self, words: Range<usize>, edits: &mut Edits<'_>) {
        words.filter(|&at| !self.is_directive(at)).for_each(|at| edits.replace(self.token(at), ""));
    }
}
