//! The lists that tools leave of the files they have read.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// The prerequisites of the first rule in a compiler's depfile.
pub fn of_compiler(text: &[u8]) -> Vec<Cow<'_, Path>> {
    prerequisite_lines(text).flat_map(names).collect()
}

/// Linkers put one name on each line, and GNU's escape nothing in it.
pub fn of_linker<'a>(text: &'a [u8], folder: &Path) -> Vec<Cow<'a, Path>> {
    let mut paths = Vec::new();
    for line in prerequisite_lines(text) {
        let whole = Path::new(OsStr::from_bytes(line));
        if folder.join(whole).is_file() {
            paths.push(whole.into());
        } else {
            paths.extend(names(line));
        }
    }
    paths
}

/// clang's log of headers has one on each line, escaped as in a string.
pub fn of_header_log(text: &[u8]) -> Vec<Cow<'_, Path>> {
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    lines.map(|line| unescaped(line, &[b"\\\\", b"\\\""])).collect()
}

/// A name as a compiler would write it in a depfile.
pub fn escaped(name: &str) -> String {
    name.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}

/// The lines of the first rule, without its target and without the marks that join them.
fn prerequisite_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let start = memchr::memchr(b':', text).map_or(text.len(), |colon| colon + 1);
    let mut goes_on = true;
    text[start..].split(|&byte| byte == b'\n').map_while(move |line| {
        let joined = line.strip_suffix(b"\\");
        std::mem::replace(&mut goes_on, joined.is_some()).then(|| joined.unwrap_or(line).trim_ascii())
    })
}

fn names(line: &[u8]) -> Vec<Cow<'_, Path>> {
    let (mut names, mut start) = (Vec::new(), 0);
    let gaps = memchr::memchr_iter(b' ', line).filter(|&at| !line[..at].ends_with(b"\\"));
    for end in gaps.chain([line.len()]) {
        if start < end {
            names.push(unescaped(&line[start..end], &[b"\\ ", b"\\#", b"\\:", b"$$"]));
        }
        start = end + 1;
    }
    names
}

/// Each of `pairs` stands for its second byte.
fn unescaped<'a>(mut text: &'a [u8], pairs: &[&[u8; 2]]) -> Cow<'a, Path> {
    if memchr::memchr2(b'\\', b'$', text).is_none() {
        return Path::new(OsStr::from_bytes(text)).into();
    }
    let mut name = Vec::new();
    while !text.is_empty() {
        let length = if pairs.iter().any(|pair| text.starts_with(*pair)) { 2 } else { 1 };
        name.push(text[length - 1]);
        text = &text[length..];
    }
    Cow::Owned(OsString::from_vec(name).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_any_name_that_a_compiler_writes() {
        let odd = "/a b/c(1)#$,:.h";
        let text = format!("a.o : a.c {} \\\n  b\\c.h\n\nb\\c.h:\n", escaped(odd));
        assert_eq!(of_compiler(text.as_bytes()), ["a.c", odd, "b\\c.h"].map(Path::new));
        assert_eq!(of_header_log(b"/a b.h\nc\\\\d\\\".h\n"), ["/a b.h", "c\\d\".h"].map(Path::new));
    }

    #[test]
    fn reads_the_lists_of_both_families_of_linkers() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a $$b.a"), "").unwrap();
        let paths = of_linker(b"out: \\\n  a $$b.a \\\n c\\ d.a\n\nc\\ d.a:\n", folder.path());
        assert_eq!(paths[paths.len() - 2..], ["a $$b.a", "c d.a"].map(Path::new));
    }
}
