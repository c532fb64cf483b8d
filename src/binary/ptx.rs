//! PTX text.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use super::contents::{Form, Module};
use super::fault::{Result, damaged};
use super::reader::Reader;
use super::symbol::text;
use crate::vocabulary::Backend;

const COMMENT: &str = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\z)";
/// The functions that the driver supplies to PTX.
const DRIVER_FUNCTIONS: [&str; 5] = ["vprintf", "malloc", "free", "__assertfail", "__profile"];

pub(super) fn bytes_regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is a valid constant")
}

static START: LazyLock<Regex> =
    LazyLock::new(|| bytes_regex(r"\A(?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*\.version\s"));
/// What gives a module its shape, and the comments and strings that may look like it.
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    bytes_regex(&format!(r#"{COMMENT}|"[^"\n]*"?|[{{}}();]|\.(?:entry|func)\b|\.target\s+sm_[0-9]+[af]?\b"#))
});

pub(super) fn starts(bytes: &[u8]) -> bool {
    START.is_match(bytes)
}

/// Reads a whole module, and fails if it stops within a function.
pub(super) fn read(reader: &mut Reader, code: &[u8]) -> Result<Module> {
    let (mut target, mut depth, mut is_in_heading) = (None, 0_isize, false);
    for token in STRUCTURE.find_iter(code).map(|found| found.as_bytes()) {
        depth += isize::from(matches!(token, b"{" | b"(")) - isize::from(matches!(token, b"}" | b")"));
        match token {
            b".entry" | b".func" => is_in_heading = true,
            b"{" | b";" => is_in_heading = false,
            _ if token.starts_with(b".target") => target = target.or(token.rsplit(|&byte| byte == b'_').next()),
            _ => {}
        }
    }
    let target = target.ok_or_else(|| damaged("the PTX names no target"))?;
    if depth != 0 || is_in_heading {
        return Err(damaged("the PTX ends within a function"));
    }
    let mut module = Module::default();
    module.add_image(Backend::Cuda, Some(format!("compute_{}", text(target))), Form::Ptx, false, &mut reader.budget)?;
    module.add_kernels(kernels(code), &mut reader.budget)?;
    Ok(module)
}

pub(super) fn kernels(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    memmem::find_iter(code, b".entry").filter_map(|at| {
        let after = &code[at + ".entry".len()..];
        let rest = after.trim_ascii_start();
        let length = rest.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"_$%".contains(byte))?;
        let is_declared = rest.len() < after.len() && b"({.".contains(rest[length..].trim_ascii_start().first()?);
        (is_declared && length > 0).then(|| &rest[..length])
    })
}

/// The functions that a module calls and lacks; it would fail to load.
pub fn undefined(code: &[u8]) -> Vec<&str> {
    let lines = str::from_utf8(code).unwrap_or_default().lines();
    lines
        .filter_map(|line| line.strip_prefix(".extern .func")?.rsplit(')').next()?.split_whitespace().next())
        .map(|name| name.trim_end_matches(['(', ';']))
        .filter(|name| !DRIVER_FUNCTIONS.contains(name) && !name.starts_with("cuda") && !name.starts_with("__cuda"))
        .collect()
}
