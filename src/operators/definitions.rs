//! The functions of a project that the generated entry points call, found by their names.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::sources::declarations::Function;
use crate::sources::file::{HeaderName, SourceFile};
use crate::unit::possible;
use crate::vocabulary::{Backend, Language};

pub use crate::abilities::Device;

/// The steps of `kw_runtime::Memory`, in its order.
pub const MEMORY_STEPS: [&str; 3] = ["allocate", "release", "convert"];

impl Device {
    pub fn of(backend: Backend) -> Self {
        backend.abilities().device
    }

    /// The name of an operator's, or a memory step's, function for this device.
    pub fn function(self, stem: &str) -> String {
        format!("kw_{stem}_{self}")
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.noun().to_lowercase())
    }
}

pub fn entry_point(operator: &str) -> String {
    format!("kw_{operator}")
}

pub fn check_function(operator: &str) -> String {
    format!("kw_{operator}_check")
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub file: PathBuf,
    pub line: u32,
    pub has_c_linkage: bool,
}

/// The functions that a source defines for others to call, under a backend.
pub fn defined_in(file: &SourceFile, backend: Backend) -> Vec<Definition> {
    let is_live =
        possible::segments(file, &|name| (name == b"__HIP_PLATFORM_AMD__").then_some(backend.translates_to_hip()));
    let is_c = Language::of(&file.path) == Some(Language::C);
    let blocks = extern_c_blocks(file);
    let is_extern_c = |function: &Function| {
        blocks[..blocks.partition_point(|block| block.start < function.name)]
            .last()
            .is_some_and(|block| block.contains(&function.name))
            || (function.specifiers.start..function.name).any(|token| file.word(token) == b"\"C\"")
    };
    let shared = file.functions().iter().filter(|function| {
        function.body.is_some()
            && is_live[file.segment_of(function.name)]
            && !function.has_specifier(file, |word| word == b"static")
    });
    shared
        .map(|function| Definition {
            name: file.name(function.name),
            file: file.path.clone(),
            line: file.line(function.name),
            has_c_linkage: is_c || is_extern_c(function),
        })
        .collect()
}

/// The tokens of the outermost `extern "C"` blocks, in order.
fn extern_c_blocks(file: &SourceFile) -> Vec<Range<usize>> {
    let (mut blocks, mut depth) = (Vec::<Range<usize>>::new(), 0);
    for token in 0..file.tokens.len() {
        match file.word(token) {
            b"{" if depth > 0 => depth += 1,
            b"{" if file.word_before(token, 1) == b"\"C\"" => {
                blocks.push(token..file.tokens.len());
                depth = 1;
            }
            b"}" if depth > 0 => {
                depth -= 1;
                if let (0, Some(block)) = (depth, blocks.last_mut()) {
                    block.end = token;
                }
            }
            _ => {}
        }
    }
    blocks
}

pub fn by_name<'a>(files: impl Iterator<Item = &'a SourceFile>, backend: Backend) -> FxHashMap<String, Definition> {
    let mut all = FxHashMap::default();
    for definition in files.flat_map(|file| defined_in(file, backend)) {
        all.entry(definition.name.clone()).or_insert(definition);
    }
    all
}

/// A generated file's name and text.
pub const COMMON_HEADER: (&str, &str) = ("kernelwright.h", include_str!("../../toolchains/dispatch/kernelwright.h"));

pub fn is_common_header(name: &HeaderName) -> bool {
    name.path == Path::new(COMMON_HEADER.0)
}
