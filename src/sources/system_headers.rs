//! Header names that belong to the system, and so are never a reason to infer an include folder.

use std::path::Path;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::vendor::headers;

const C_AND_POSIX: &str = "aio alloca assert byteswap complex ctype dirent dlfcn elf endian err errno error execinfo \
    fcntl features fenv float fnmatch getopt glob iconv immintrin inttypes iso646 libgen limits link locale malloc math \
    memory netdb omp poll pthread pwd regex sched search semaphore setjmp signal stdalign stdarg stdatomic stdbool \
    stddef stdint stdio stdlib string strings syslog termios tgmath threads time uchar unistd utime wchar wctype";

/// Whether the C or C++ library has a header of this name.
pub fn is_standard_header(name: &Path) -> bool {
    static STEMS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| C_AND_POSIX.split_whitespace().collect());
    let Some(text) = name.to_str() else { return false };
    let is_c_header = text.strip_suffix(".h").is_some_and(|stem| STEMS.contains(stem));
    let is_cpp_header = text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    is_c_header || is_cpp_header || text.starts_with("sys/")
}

/// Whether the C or C++ library, the CUDA toolkit or ROCm has a header of this name.
pub fn is_system_header(name: &Path) -> bool {
    is_standard_header(name)
        || name.as_os_str().as_encoded_bytes().starts_with(b"hip/")
        || headers::lookup(name).is_some()
}

/// Whether a folder is the C library's, a GPU toolkit's, torch's or Python's own, and so no part of any project.
pub fn is_system_folder(folder: &Path) -> bool {
    is_cuda_toolkit_folder(folder)
        || ["hip/hip_version.h", "gnu-versions.h", "ATen/Config.h", "torch/nn/pimpl-inl.h", "pylifecycle.h"]
            .iter()
            .any(|file| folder.join(file).is_file())
}

pub fn is_cuda_toolkit_folder(folder: &Path) -> bool {
    ["cuda_runtime.h", "driver_types.h"].iter().all(|file| folder.join(file).is_file())
}
