#include "tensor_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

// How the generated entry points allocate tensors on the GPU, and change their layouts.

kw_status kw_allocate_gpu(kw_context, int64_t count, float** data) {
  const cudaError_t error = cudaMalloc(reinterpret_cast<void**>(data), static_cast<size_t>(count) * sizeof(float));
  // The next launch must not be blamed for it.
  if (error != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status_of(error);
}

// Freeing waits for the work that may still use the memory.
kw_status kw_release_gpu(kw_context, float* data) { return status_of(cudaFree(data)); }

// Every operator here that takes tensors has rank 4.
kw_status kw_convert_gpu(kw_context context, const kw_tensor* from, const kw_tensor* to) {
  const kw::View result = kw::view(to);
  return launch(convert_layout_kernel, context, result.size(), kw::view(from), result);
}
