//! The folders whose places a compile keeps out of its result.

use crate::backend::plain_paths::is_plain_byte;
use crate::options::without_search_option;

const FLAG: &str = "-ffile-prefix-map=";

/// Each plain folder, with no slash at its end, and what the result calls it.
#[derive(Debug, Default)]
pub struct PathMap(Vec<(String, String)>);

impl PathMap {
    /// The map that a command's flags spell.
    pub fn of(arguments: &[String]) -> Self {
        let pairs = arguments.iter().filter_map(|word| word.split_once(FLAG)?.1.split_once("/="));
        let mut map = Self::default();
        pairs.for_each(|(folder, name)| map.add(folder, name));
        map
    }

    pub(super) fn add(&mut self, folder: &str, name: &str) {
        let folder = folder.trim_end_matches('/');
        self.0.extend((!folder.is_empty()).then(|| (folder.to_owned(), name.to_owned())));
    }

    pub(super) fn flag(folder: &str, name: &str) -> String {
        format!("{FLAG}{folder}/={name}")
    }

    pub(super) fn flags(&self) -> impl Iterator<Item = String> {
        self.folders().map(|(folder, name)| Self::flag(folder, name))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn folders(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(folder, name)| (folder.as_str(), name.as_str()))
    }

    /// The index of the innermost folder that holds `path`, and the rest of the path, from its slash.
    pub fn find<'a>(&self, path: &'a str) -> Option<(usize, &'a str)> {
        let rests =
            self.0.iter().enumerate().filter_map(|(index, (folder, _))| Some((index, path.strip_prefix(folder)?)));
        rests.filter(|(_, rest)| rest.is_empty() || rest.starts_with('/')).min_by_key(|(_, rest)| rest.len())
    }

    /// `text` with each folder that starts a path replaced by what `new` gives for its index.
    pub fn rewrite(&self, text: &str, new: impl Fn(usize) -> Option<String>) -> String {
        let is_separator = |c: char| !(c.is_ascii() && is_plain_byte(c as u8));
        let mut rewritten = String::with_capacity(text.len());
        for piece in text.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let path = without_search_option(word);
            match self.find(path).and_then(|(index, rest)| Some((new(index)?, rest))) {
                Some((folder, rest)) => {
                    rewritten.extend([&word[..word.len() - path.len()], &folder, rest, &piece[word.len()..]]);
                }
                None => rewritten += piece,
            }
        }
        rewritten
    }

    /// `text` as it would be in any checkout.
    pub fn portable(&self, text: &str) -> String {
        self.rewrite(text, |index| Some(placeholder(index)))
    }

    /// Undoes [`Self::portable`], for this checkout.
    pub fn restore(&self, text: &str) -> String {
        self.undo(text, |index| Some(placeholder(index)))
    }

    /// Undoes [`Self::rewrite`].
    pub fn undo(&self, text: &str, new: impl Fn(usize) -> Option<String>) -> String {
        let pairs = self.0.iter().enumerate().filter_map(|(index, (folder, _))| Some((new(index)?, folder)));
        pairs.fold(text.to_owned(), |text, (new, folder)| text.replace(&new, folder))
    }
}

fn placeholder(index: usize) -> String {
    format!("<folder {index}>")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::words;

    #[test]
    fn only_whole_folders_at_the_start_of_a_path_move() {
        let map = PathMap::of(&words(&["-ffile-prefix-map=/src/=", "-Xcompiler=-ffile-prefix-map=/src/kit/=toolkit/"]));
        let text = "-I/src é/src/a.cu:3: /src2/a /usr/src/a -iquote,/src/kit/include";
        let portable = "-I<folder 0> é<folder 0>/a.cu:3: /src2/a /usr/src/a -iquote,<folder 1>/include";
        assert_eq!(map.portable(text), portable);
        assert_eq!(map.restore(portable), text);
    }
}
