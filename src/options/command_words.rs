//! The files and folders that a finished command names, also in response files and in what it passes on to other tools.

use std::path::{Path, PathBuf};

use super::flags::Flags;
use super::table::{Compiler, Role};

const OPTIONS_FILE_FLAGS: [&str; 2] = ["-optf", "--options-file"];
/// Flags whose values are lists of another tool's words.
const PASSING_FLAGS: [&str; 8] =
    ["-Wl,", "-Wa,", "-Wp,", "-Xcompiler=", "-Xlinker=", "-Xptxas=", "--compiler-options=", "--linker-options="];
/// Flags that come before another tool's word.
const PASSING_WORDS: [&str; 5] = ["-Xlinker", "-Xcompiler", "-Xclang", "-Xpreprocessor", "-Xarch_host"];
/// The flags whose value is a file that the tool writes.
const OUTPUT_FLAGS: [&str; 7] = ["-o", "-MF", "-MT", "-Map", "--Map", "--dependency-file", "-ftime-trace"];

#[derive(Debug, Default)]
pub struct CommandWords {
    /// A flag and a value that `=` had joined to it are two words here.
    words: Vec<String>,
    flags: Flags,
    /// Absolute, or from the folder that the command runs in.
    pub response_files: Vec<PathBuf>,
}

impl CommandWords {
    /// `folder` is where the command runs.
    pub fn read<'a>(arguments: impl IntoIterator<Item = &'a String>, folder: &Path) -> Self {
        let mut command = Self::default();
        arguments.into_iter().for_each(|word| command.add(word, folder));
        command.flags = Flags::parse(&command.words, Compiler::Gcc);
        command
    }

    fn add(&mut self, word: &str, folder: &Path) {
        if word.starts_with("-D") || PASSING_WORDS.contains(&word) {
            return;
        }
        if let Some(list) = PASSING_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
            return list.split(',').for_each(|word| self.add(word, folder));
        }
        if let Some(file) = word.strip_prefix('@') {
            return self.add_response_file(file, folder);
        }
        if self.words.last().is_some_and(|flag| OPTIONS_FILE_FLAGS.contains(&flag.as_str())) {
            self.words.pop();
            return word.split(',').for_each(|file| self.add_response_file(file, folder));
        }
        // A `=` after a slash is part of a path, as in `-I/a=b`.
        match word.split_once('=').filter(|(flag, _)| flag.starts_with('-') && !flag.contains('/')) {
            Some((flag, value)) => {
                self.words.push(flag.to_owned());
                self.add(value, folder);
            }
            None => self.words.push(word.to_owned()),
        }
    }

    fn add_response_file(&mut self, file: &str, folder: &Path) {
        if self.response_files.iter().any(|known| known == Path::new(file)) {
            return;
        }
        self.response_files.push(file.into());
        let bytes = std::fs::read(folder.join(file)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).replace('\r', " ");
        let words = shlex::split(&text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        words.iter().for_each(|word| self.add(word, folder));
    }

    /// Each word, after the one before it.
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let words = self.words.iter().map(String::as_str);
        std::iter::once("").chain(words.clone()).zip(words)
    }

    pub fn include_folders(&self) -> impl Iterator<Item = &Path> {
        self.flags.values(&Role::SEARCH).map(Path::new)
    }

    /// Every file that a `-l` could mean in the folders of `-L` and in `more_folders`, whether it exists or not.
    pub fn library_candidates(&self, more_folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
        let given = self.flags.values(&[Role::LibraryFolder]).map(PathBuf::from);
        let folders: Vec<_> = given.chain(more_folders.iter().cloned()).collect();
        let mut candidates = Vec::new();
        for library in self.flags.values(&[Role::Library]) {
            let names = match library.strip_prefix(':') {
                Some(file) => vec![file.to_owned()],
                None => vec![format!("lib{library}.so"), format!("lib{library}.a")],
            };
            candidates.extend(folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))));
        }
        candidates.into_iter()
    }

    /// The words that may name a file that is read: the tool itself, a plug-in, a profile, a spec file.
    pub fn mentioned_paths(&self) -> impl Iterator<Item = &Path> {
        let values = self.pairs().filter(|(previous, _)| !OUTPUT_FLAGS.contains(previous));
        values.filter(|(previous, _)| !previous.ends_with("-prefix-map")).map(|(_, word)| Path::new(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_files_and_folders_in_every_spelling() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("outer"), "-I '/a b' @outer\r\n-Wl,@inner\r\n").unwrap();
        std::fs::write(folder.path().join("inner"), "-L /lib -l:v.a").unwrap();
        let line = "/cc -DX=/d --options-file=outer -Xcompiler=-iquote,/q -specs=/s -Wl,-Map=/m -lz -o /out";
        let words = CommandWords::read(&shlex::split(line).unwrap(), folder.path());
        assert_eq!(words.response_files, ["outer", "inner"].map(PathBuf::from));
        assert!(words.include_folders().eq(["/a b", "/q"].map(Path::new)));
        assert!(words.library_candidates(&[]).eq(["/lib/v.a", "/lib/libz.so", "/lib/libz.a"].map(PathBuf::from)));
        assert!(
            words
                .mentioned_paths()
                .filter(|path| path.is_absolute())
                .eq(["/cc", "/a b", "/lib", "/q", "/s"].map(Path::new))
        );
    }
}
