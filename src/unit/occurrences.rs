//! Finds a rare word in a file by searching its text, which is many times faster than a pass over its tokens.

use crate::sources::file::SourceFile;
use crate::sources::lexer::Kind;

/// The identifiers that start with `start`, in order.
pub fn starting_with<'a>(file: &'a SourceFile, start: &'a [u8]) -> impl Iterator<Item = usize> {
    let starts_a_word =
        |&at: &usize| at == 0 || !(file.text[at - 1].is_ascii_alphanumeric() || file.text[at - 1] == b'_');
    memchr::memmem::find_iter(&file.text, start).filter(starts_a_word).filter_map(|at| {
        // A word in a comment or a string is no token's start.
        let token = file.tokens.binary_search_by_key(&at, |token| token.range().start).ok()?;
        Some(token).filter(|&token| file.tokens[token].kind == Kind::Identifier)
    })
}

/// The identifiers that are `word`, in order.
pub fn of<'a>(file: &'a SourceFile, word: &'a [u8]) -> impl Iterator<Item = usize> {
    file.word_index().candidates([word].into_iter()).into_iter().filter(move |&token| file.word(token) == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_identifiers_in_code_count() {
        let file = SourceFile::from_text("lock /* lock */ \"lock\" unlock locked(lock)");
        assert_eq!(of(&file, b"lock").collect::<Vec<_>>(), [0, 5]);
        assert_eq!(starting_with(&file, b"lock").collect::<Vec<_>>(), [0, 3, 5]);
    }
}
