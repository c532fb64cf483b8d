#include "elementwise_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_abs_gpu(kw_context context, int64_t count, const float* input, float* output) {
  return launch(abs_kernel, context, count, input, output);
}

kw_status kw_add_gpu(kw_context context, int64_t count, const float* left, const float* right, float* output) {
  return launch(add_kernel, context, count, left, right, output);
}

kw_status kw_fused_relu_grad_gpu(kw_context context, int64_t count, const float* gradient, const float* other_gradient,
                                 const float* activation, float* output) {
  return launch(fused_relu_grad_kernel, context, count, gradient, other_gradient, activation, output);
}
