// What every launcher shares.
#pragma once

#include "common_cuda_helper.hpp"
#include "kernels.h"

namespace kw::gpu {

constexpr unsigned kThreadsPerBlock = 256;
// More blocks than this fill no GPU better; each thread takes several items instead.
constexpr int64_t kMostBlocks = 4096;

inline kw_status status_of(cudaError_t error) {
  if (error == cudaSuccess) return KW_OK;
  return kw_fail(error == cudaErrorMemoryAllocation ? KW_OUT_OF_MEMORY : KW_LAUNCH_FAILED, "%s",
                 cudaGetErrorString(error));
}

inline cudaStream_t stream_of(kw_context context) { return static_cast<cudaStream_t>(context.stream); }

inline kw_status clear(kw_context context, float* data, int64_t count) {
  if (count == 0) return KW_OK;
  return status_of(cudaMemsetAsync(data, 0, static_cast<size_t>(count) * sizeof(float), stream_of(context)));
}

// Runs kernel(count, arguments...). An empty grid is an error to the runtime, so it is not launched.
template <class... Parameters, class... Arguments>
kw_status launch(void (*kernel)(int64_t, Parameters...), kw_context context, int64_t count, Arguments... arguments) {
  if (count == 0) return KW_OK;
  const int64_t needed = (count - 1) / kThreadsPerBlock + 1;
  const auto blocks = static_cast<unsigned>(needed < kMostBlocks ? needed : kMostBlocks);
  kernel<<<blocks, kThreadsPerBlock, 0, stream_of(context)>>>(count, arguments...);
  return status_of(cudaGetLastError());
}

}  // namespace kw::gpu
