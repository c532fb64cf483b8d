#include <math.h>

#include "kernels.h"

kw_status kw_abs_cpu(kw_context, int64_t count, const float* input, float* output) {
  for (int64_t i = 0; i < count; ++i) output[i] = fabsf(input[i]);
  return KW_OK;
}

kw_status kw_add_cpu(kw_context, int64_t count, const float* left, const float* right, float* output) {
  for (int64_t i = 0; i < count; ++i) output[i] = left[i] + right[i];
  return KW_OK;
}

kw_status kw_fused_relu_grad_cpu(kw_context, int64_t count, const float* gradient, const float* other_gradient,
                                 const float* activation, float* output) {
  for (int64_t i = 0; i < count; ++i) output[i] = activation[i] > 0.0f ? gradient[i] + other_gradient[i] : 0.0f;
  return KW_OK;
}
