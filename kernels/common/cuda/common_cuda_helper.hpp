// What every kernel shares: a grid that strides over its items.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

#define KW_FOR_EACH_ITEM(index, count)                                                              \
  for (int64_t index = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; index < (count); \
       index += static_cast<int64_t>(gridDim.x) * blockDim.x)
