//! Everything that a finished action has read: what its tool reports, and what its command and its files name.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::depfile;
use super::files::{FileIndex, Files};
use crate::backend::plain_paths::leads_outside;
use crate::host::observed::Seen;
use crate::options::CommandWords;
use crate::plan::{Action, Report};
use crate::toolchain::Toolchain;

#[derive(Debug, Default)]
pub struct Reads {
    pub files: Vec<FileIndex>,
    /// Files that a flag names, which the tool may as well have written.
    pub mentioned: Vec<FileIndex>,
    /// A file that the tool says it has read, and that is not there now.
    pub vanished: Option<FileIndex>,
    /// A source that embeds a file whose name we cannot tell.
    pub opaque: Option<FileIndex>,
}

impl Reads {
    pub fn of(action: &Action, toolchain: &Toolchain, files: &mut Files) -> Self {
        let folder = files.folder().to_owned();
        let words = CommandWords::read(action.arguments.iter().chain(&toolchain.device_flags), &folder);
        let mut reads = Self::default();
        reads.files.extend(action.inputs.iter().map(|input| files.look_at(Path::new(input))));
        reads.files.extend(words.response_files.iter().map(|file| files.look_at(file)));
        let text = |file: &str| std::fs::read(folder.join(file)).unwrap_or_default();
        match &action.report {
            Report::None => {}
            Report::Compiler(file) => {
                let log = action.header_log().map(|log| text(&log)).unwrap_or_default();
                for path in depfile::of_compiler(&text(file)).into_iter().chain(depfile::of_header_log(&log)) {
                    let index = files.look_at(&path);
                    reads.files.push(index);
                    if files[index].seen == Seen::Nothing {
                        reads.vanished = Some(index);
                    }
                }
            }
            Report::Linker(file) => {
                // What is gone was a temporary file of the linker's own.
                let listing = text(file);
                let listed =
                    depfile::of_linker(&listing, &folder).into_iter().filter(|path| folder.join(path).exists());
                reads.files.extend(listed.map(|path| files.look_at(&path)));
            }
        }
        if !matches!(action.report, Report::Compiler(_)) {
            reads.files.extend(words.library_candidates(&toolchain.library_path).map(|path| files.look_at(&path)));
        }
        let mentioned = words
            .mentioned_paths()
            .filter(|path| leads_outside(path))
            .map(|path| files.look_at(path))
            .collect::<Vec<_>>();
        reads.mentioned = mentioned.into_iter().filter(|&index| files[index].seen != Seen::Nothing).collect();
        reads.add_named_files(&words, files);
        reads
    }

    fn add_named_files(&mut self, words: &CommandWords, files: &mut Files) {
        let mut pending: Vec<_> = self.files.iter().copied().filter(|&index| !files[index].names.is_empty()).collect();
        let mut done = FxHashSet::default();
        while let Some(index) = pending.pop() {
            if !done.insert(index) {
                continue;
            }
            for name in files[index].names.clone() {
                // Assemblers look in the working directory, and then in the include folders.
                let folders = std::iter::once(Path::new("")).chain(words.include_folders());
                let places: Vec<_> = folders.map(|folder| files.look_at(&folder.join(&name))).collect();
                if places.iter().all(|&place| files[place].seen == Seen::Nothing) {
                    self.opaque = Some(index);
                }
                self.files.extend(&places);
                pending.extend(places);
            }
        }
    }
}
