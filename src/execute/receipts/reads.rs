//! Everything that a finished action has read: what its tool reports, and what its command and its files name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::read::archive::ArchiveFile;
use rustc_hash::FxHashSet;

use super::depfile;
use super::files::{FileIndex, Files};
use crate::backend::command_words::CommandWords;
use crate::host::files::parent;
use crate::host::observed::Seen;
use crate::plan::{Action, Report};
use crate::toolchain::Toolchain;

const THIN_ARCHIVE: &[u8] = b"!<thin>\n";
/// The assembler's directives that read a file. The preprocessor knows nothing of them.
const EMBEDDING_DIRECTIVES: [&str; 2] = [".incbin", ".include"];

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
        let words = CommandWords::read(action.arguments.iter().chain(&toolchain.ambient_flags), &folder);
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
        let mentioned = words.mentioned_paths().map(|path| files.look_at(path)).collect::<Vec<_>>();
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

/// The members of a thin archive, or the files that inline assembly embeds. A name that macros make leads nowhere.
pub fn named_in(content: &[u8], path: &Path) -> Vec<PathBuf> {
    if content.starts_with(THIN_ARCHIVE) {
        let members = ArchiveFile::parse(content).into_iter().flat_map(|archive| archive.members()).flatten();
        return members.map(|member| parent(path).join(OsStr::from_bytes(member.name()))).collect();
    }
    if memchr::memchr(0, content).is_some() {
        return Vec::new();
    }
    embedded_names(content).map(|name| OsStr::from_bytes(name).into()).collect()
}

/// What follows each embedding directive, up to the next quote.
pub fn embedded_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = EMBEDDING_DIRECTIVES.iter().flat_map(move |directive| {
        memmem::find_iter(text, directive).filter(|&at| starts_a_statement(&text[..at])).map(|at| at + directive.len())
    });
    ends.filter_map(|end| {
        let rest = text[end..].trim_ascii_start();
        let rest = rest.strip_prefix(b"\\t").unwrap_or(rest);
        let name = rest.strip_prefix(b"\\").unwrap_or(rest).strip_prefix(b"\"")?;
        Some(&name[..name.iter().position(|byte| b"\"\\\n".contains(byte)).unwrap_or(name.len())])
    })
}

/// Tells a directive from the end of a name, as in `"options.include"`.
fn starts_a_statement(before: &[u8]) -> bool {
    matches!(before, [.., b'\\', b'n' | b't']) || !before.last().is_some_and(|byte| byte.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_assembler_directives_from_members() {
        let names = |text: &str| named_in(text.as_bytes(), Path::new("a.c"));
        assert_eq!(
            names(r#"asm("d:\n.incbin \"a b.bin\"; .include \"a.s\"");"#),
            ["a b.bin", "a.s"].map(PathBuf::from)
        );
        assert_eq!(names(r#"asm(".incbin \"" FILE "\"");"#), [PathBuf::new()]);
        assert!(names(r#"options.include = get("paths.include"); x .include_all();"#).is_empty());
    }
}
