//! The headers and runtime that stand in for the CUDA toolkit.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::vendor::compat;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/toolchains/emulator");

/// The one source to compile and link.
pub const RUNTIME: &str = "runtime/runtime.cpp";

/// Toolkit headers that hold nothing which the emulator's `cuda_runtime.h` lacks.
const PARTS_OF_THE_RUNTIME: &str = "builtin_types.h cuda_device_runtime_api.h cuda_profiler_api.h \
    device_atomic_functions.h device_functions.h device_launch_parameters.h device_types.h driver_functions.h \
    driver_types.h host_defines.h math_functions.h sm_20_atomic_functions.h sm_30_intrinsics.h sm_32_intrinsics.h \
    sm_60_atomic_functions.h sm_61_intrinsics.h vector_functions.h vector_types.h";

const STANDARD_HEADERS: &str = "cuda/std/array cuda/std/cassert cuda/std/cfloat cuda/std/climits cuda/std/cmath \
    cuda/std/cstddef cuda/std/cstdint cuda/std/limits cuda/std/tuple cuda/std/type_traits cuda/std/utility";

/// Toolkit headers, and the header of the emulator's that each one is.
const OTHER_NAMES: [(&str, &str); 8] = [
    ("cooperative_groups/memcpy_async.h", "cooperative_groups.h"),
    ("cooperative_groups/reduce.h", "cooperative_groups.h"),
    ("cooperative_groups/scan.h", "cooperative_groups.h"),
    ("cuda_bf16.hpp", "cuda_bf16.h"),
    ("cuda_fp16.hpp", "cuda_fp16.h"),
    ("cuda_pipeline.h", "kernelwright/parts/pipeline.h"),
    ("cuda_pipeline_primitives.h", "kernelwright/parts/pipeline.h"),
    ("math_constants.h", "kernelwright/parts/math_constants.h"),
];

/// The compatibility headers for HIP that are plain arithmetic, and so serve here too.
const SHARED_PARTS: &str = "base cache_hints dot_product math_constants min_max packed pipeline simd simd_min_max small_floats wmma \
    group_algorithms group_copy groups lanes warp";
const RESPELLINGS: [(&str, &str); 6] = [
    ("#include \"bf16.h\"\n#include \"lanes.h\"\n", ""),
    ("__hip_bfloat16", "__nv_bfloat16"),
    ("<hip/hip_runtime.h>", "\"../runtime_types.h\""),
    ("__HIPCC__", "__CUDACC__"),
    (" HIP_", " CUDART_"),
    ("__attribute__((enable_if(true, \"\")))", ""),
];

fn other_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all_as = |names: &'static str, real| names.split_whitespace().map(move |name| (name, real));
    all_as(PARTS_OF_THE_RUNTIME, "cuda_runtime.h")
        .chain(all_as(STANDARD_HEADERS, "kernelwright/cuda_std.h"))
        .chain(OTHER_NAMES)
}

/// Each file's path and text.
pub fn files() -> Vec<(PathBuf, String)> {
    let (mut files, mut folders) = (Vec::new(), vec![&FILES]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(folder.files().map(|file| (file.path().into(), String::from_utf8_lossy(file.contents()).into())));
    }
    files.extend(other_names().map(|(name, real)| (Path::new("include").join(name), format!("#include <{real}>\n"))));
    files.extend(SHARED_PARTS.split_whitespace().filter_map(|part| {
        let text = RESPELLINGS.iter().fold(compat::text(part)?.to_owned(), |text, (hip, own)| text.replace(hip, own));
        Some((format!("include/kernelwright/parts/{part}.h").into(), text))
    }));
    files
}

pub fn has_header(name: &Path) -> bool {
    FILES.get_file(Path::new("include").join(name)).is_some()
        || other_names().any(|(other, _)| name == Path::new(other))
}
