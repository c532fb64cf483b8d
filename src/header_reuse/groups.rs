//! The two ways in which units share the reading of headers.

use std::path::PathBuf;

use crate::sources::graph::FileId;

/// A header to precompile, and the units that begin as it does.
#[derive(Clone, Debug)]
pub struct Prelude {
    pub text: String,
    /// The libraries' headers in it, by the names that the project gives them.
    pub headers: Vec<PathBuf>,
    /// The earlier prelude of its target that it is made over.
    pub base: Option<usize>,
    pub is_for_device: bool,
    pub users: Vec<FileId>,
    /// How many it has in all targets.
    pub all_users: usize,
    /// Changes with any of torch's headers, even for an older one.
    pub fingerprint: String,
}

/// Units that are compiled as one. They share their prelude, if they have one.
#[derive(Debug)]
pub struct Batch {
    pub members: Vec<FileId>,
    /// For each member, the macros to restore after it.
    pub passing_macros: Vec<Vec<String>>,
    /// The prologue that the members share, and the library headers that any of them begins with.
    pub opening: String,
    /// Directives that fail unless what was assumed of the members holds.
    pub assertions: String,
}

/// Stops the compiler if one of these macros is defined after all.
pub fn assert_undefined<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let assertion = |name| format!("#ifdef {name}\n#error {name} was taken to be undefined\n#endif\n");
    names.into_iter().map(assertion).collect()
}
