// torch's own has handles for cuBLAS and the like too, which the emulator lacks.
#pragma once

#include <ATen/Context.h>
#include <ATen/MemoryOverlap.h>
#include <c10/util/Logging.h>
#include <kernelwright/torch.h>

namespace at::cuda::detail {
inline bool maybeOverlappingIndices(const TensorBase& tensor) { return has_internal_overlap(tensor) != MemOverlap::No; }
}  // namespace at::cuda::detail
