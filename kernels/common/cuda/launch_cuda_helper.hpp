// What every launcher shares.
#pragma once

#include "common_cuda_helper.hpp"
#include "kernels.h"

namespace kw::gpu {

constexpr unsigned kThreadsPerBlock = 256;
// More blocks than this fill no GPU better; each thread takes several items instead.
constexpr int64_t kMostBlocks = 4096;

inline kw_status status_of(cudaError_t error) { return error == cudaSuccess ? KW_OK : KW_LAUNCH_FAILED; }

// Runs kernel(count, arguments...). An empty grid is an error to the runtime, so it is not launched.
template <class... Parameters, class... Arguments>
kw_status launch(void (*kernel)(int64_t, Parameters...), void* stream, int64_t count, Arguments... arguments) {
  if (count == 0) return KW_OK;
  const int64_t needed = (count - 1) / kThreadsPerBlock + 1;
  const auto blocks = static_cast<unsigned>(needed < kMostBlocks ? needed : kMostBlocks);
  kernel<<<blocks, kThreadsPerBlock, 0, static_cast<cudaStream_t>(stream)>>>(count, arguments...);
  return status_of(cudaGetLastError());
}

}  // namespace kw::gpu
