//! The files that a file tells a tool to read, which no depfile lists.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::read::archive::ArchiveFile;

use crate::host::files::parent;

const THIN_ARCHIVE: &[u8] = b"!<thin>\n";

/// The assembler's directives that read a file. The preprocessor knows nothing of them.
const EMBEDDING_DIRECTIVES: [&str; 2] = [".incbin", ".include"];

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
