#pragma once

#include "common_cuda_helper.hpp"

namespace kw::gpu {

__global__ void abs_kernel(int64_t count, const float* input, float* output) {
  KW_FOR_EACH_ITEM(i, count) output[i] = fabsf(input[i]);
}

__global__ void add_kernel(int64_t count, const float* left, const float* right, float* output) {
  KW_FOR_EACH_ITEM(i, count) output[i] = left[i] + right[i];
}

__global__ void fused_relu_grad_kernel(int64_t count, const float* gradient, const float* other_gradient,
                                       const float* activation, float* output) {
  KW_FOR_EACH_ITEM(i, count) output[i] = activation[i] > 0.0f ? gradient[i] + other_gradient[i] : 0.0f;
}

}  // namespace kw::gpu
