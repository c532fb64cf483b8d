//! Finds words in a file by a fingerprint of each token. Most searches are for names that the file does not have.

use super::lexer::Token;

const FINGERPRINTS: usize = 1 << 12;

#[derive(Debug)]
struct Set([u64; FINGERPRINTS / 64]);

impl Set {
    fn of(fingerprints: impl Iterator<Item = u16>) -> Self {
        let mut set = Self([0; FINGERPRINTS / 64]);
        fingerprints.for_each(|print| set.0[usize::from(print) % FINGERPRINTS / 64] |= 1 << (print % 64));
        set
    }

    fn has(&self, print: u16) -> bool {
        self.0[usize::from(print) % FINGERPRINTS / 64] >> (print % 64) & 1 == 1
    }
}

#[inline]
fn fingerprint(word: &[u8]) -> u16 {
    let byte = |at: usize| word.get(at).copied().unwrap_or(0);
    let length = word.len();
    let sample = u32::from_le_bytes([byte(length / 4), byte(length / 2), byte(length * 3 / 4), length as u8]);
    (sample.wrapping_mul(0x9e37_79b1) >> (32 - FINGERPRINTS.ilog2())) as u16
}

#[derive(Debug)]
pub struct WordIndex {
    of_tokens: Vec<u16>,
    present: Set,
}

impl WordIndex {
    pub(super) fn of(text: &[u8], tokens: &[Token]) -> Self {
        let of_tokens: Vec<_> = tokens.iter().map(|token| fingerprint(&text[token.range()])).collect();
        Self { present: Set::of(of_tokens.iter().copied()), of_tokens }
    }

    /// The tokens that are one of `words`, in order, among a few that are not.
    pub fn candidates<'a>(&self, words: impl Iterator<Item = &'a [u8]>) -> Vec<usize> {
        let mut prints = words.map(fingerprint).filter(|&print| self.present.has(print)).peekable();
        if prints.peek().is_none() {
            return Vec::new();
        }
        let wanted = Set::of(prints);
        self.of_tokens.iter().enumerate().filter(|(_, print)| wanted.has(**print)).map(|(token, _)| token).collect()
    }
}
