//! The names of headers and macros, where the headers themselves are not read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::vendor::headers;

/// Whether the device compilers include this header before the first line.
pub fn is_implicit(name: &Path) -> bool {
    ["cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h", "vector_types.h", "hip/hip_runtime.h"]
        .iter()
        .any(|implicit| name.as_os_str() == *implicit)
}

/// Whether this is a header of the GPU toolkit or of Python. We do not read those.
pub fn is_foreign(name: &Path) -> bool {
    headers::lookup(name).is_some() || name.starts_with("hip") || name.as_os_str() == "Python.h"
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
