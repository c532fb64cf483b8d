//! The record that a build leaves in what it links: an ELF note of `key=value` lines.

use std::fmt::Write;

use super::fault::{Result, damaged};
use super::symbol::text;

pub const SECTION: &str = ".note.kernelwright";
pub const OWNER: &str = "kernelwright";
pub const NOTE_TYPE: u32 = 1;
/// More than any vendor has.
const MAX_ARCHS: usize = 256;

/// How kernelwright built a binary, or an archive that was linked into it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Stamp {
    /// The version of this record. A field that a newer one lacks is empty.
    pub format: u32,
    /// The backend's name, which may be one that this release lacks.
    pub backend: String,
    /// The architectures that were asked for; `compute_80` is PTX.
    pub archs: Vec<String>,
    /// For ROCm, the warp models of its sources: `32`, `native` or both. Empty in a stamp from before there was a choice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warp: Vec<String>,
    /// The compiler's name and version.
    pub compiler: String,
    /// The target's name.
    pub target: String,
    /// Builds the target in its project's folder, given `--backend` and `--arch`.
    pub rebuild: String,
}

impl Stamp {
    /// The format that this release writes, and the newest that it knows all of.
    pub const FORMAT: u32 = 1;

    /// Reads a note's descriptor. Keys that it does not know are a newer release's.
    pub(super) fn parse(descriptor: &[u8]) -> Result<Self> {
        let value = |key: &str| {
            let mut lines = descriptor.split(|&byte| byte == b'\n');
            lines.find_map(|line| line.strip_prefix(key.as_bytes())?.strip_prefix(b"=")).map(text).unwrap_or_default()
        };
        let list =
            |key| value(key).split(',').filter(|item| !item.is_empty()).take(MAX_ARCHS).map(str::to_owned).collect();
        Ok(Self {
            format: value("format").parse().map_err(|_| damaged("its stamp has no format version"))?,
            backend: value("backend"),
            archs: list("archs"),
            warp: list("warp"),
            compiler: value("compiler"),
            target: value("target"),
            rebuild: value("rebuild"),
        })
    }

    /// The note's descriptor.
    pub(crate) fn render(&self) -> String {
        let fields = [
            ("format", &self.format.to_string()),
            ("backend", &self.backend),
            ("archs", &self.archs.join(",")),
            ("warp", &self.warp.join(",")),
            ("compiler", &self.compiler),
            ("target", &self.target),
            ("rebuild", &self.rebuild),
        ];
        fields.into_iter().fold(String::new(), |mut text, (key, value)| {
            let _ = writeln!(text, "{key}={}", value.replace(char::is_control, " "));
            text
        })
    }
}
