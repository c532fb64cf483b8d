//! The names of headers and macros, where the headers themselves are not read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::vendor::headers;

const PYTHON: &str = "Python.h";

/// Whether the device compilers include this header before the first line.
pub fn is_implicit(name: &Path) -> bool {
    ["cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h", "vector_types.h", "hip/hip_runtime.h"]
        .iter()
        .any(|implicit| name.as_os_str() == *implicit)
}

/// Whether this is a header of the GPU toolkit or of Python. We do not read those.
pub fn is_foreign(name: &Path) -> bool {
    headers::lookup(name).is_some() || name.starts_with("hip") || name.as_os_str() == PYTHON
}

/// The order in which a batch reads the headers that its members open with. Python asks to come first.
pub fn in_batch_order<'a>(headers: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
    let mut seen = FxHashSet::default();
    let mut headers: Vec<_> = headers.filter(|&name| seen.insert(name)).collect();
    headers.sort_by_key(|name| name.as_os_str() != PYTHON);
    headers
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
