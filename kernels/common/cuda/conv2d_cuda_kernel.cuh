#pragma once

#include "common_cuda_helper.hpp"
#include "conv2d_math.hpp"

namespace kw::gpu {

__global__ void conv2d_kernel(int64_t count, kw_conv2d_params params, View input, View weight, const float* bias,
                              View output) {
  KW_FOR_EACH_ITEM(index, count) output.data[index] = conv2d_output(params, input, weight, bias, output, index);
}

}  // namespace kw::gpu
