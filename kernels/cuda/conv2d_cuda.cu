#include "conv2d_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_conv2d_gpu(kw_context context, kw_conv2d_params params, const kw_tensor* input, const kw_tensor* weight,
                        const float* bias, kw_tensor* output) {
  const kw::View result = kw::view(output);
  return launch(conv2d_kernel, context, result.size(), params, kw::view(input), kw::view(weight), bias, result);
}
