// torch's own launches a kernel, and only a project's sources are rewritten. Most include it for its other headers.
#pragma once

#include <ATen/ceil_div.h>
#include <ATen/cuda/CUDAContext.h>

#include <ATen/cuda/ApplyGridUtils.cuh>
#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/detail/IndexUtils.cuh>

namespace at::cuda {

enum class TensorArgType { ReadWrite, ReadOnly };

template <class A, class B, class Operation>
bool CUDA_tensor_apply2(TensorBase a, TensorBase b, Operation operation, TensorArgType = TensorArgType::ReadWrite,
                        TensorArgType = TensorArgType::ReadOnly) {
  TORCH_CHECK(a.is_cuda() && b.is_cuda(), "CUDA_tensor_apply2 takes CUDA tensors");
  if (a.numel() != b.numel()) return false;
  const auto first = detail::getTensorInfo<A, int64_t>(a);
  const auto second = detail::getTensorInfo<B, int64_t>(b);
  for (int64_t index = 0; index < a.numel(); ++index) {
    operation(first.data[detail::IndexToOffset<A, int64_t, -1>::get(index, first)],
              second.data[detail::IndexToOffset<B, int64_t, -1>::get(index, second)]);
  }
  return true;
}

}  // namespace at::cuda
