#include "conv2d_math.hpp"

kw_status kw_conv2d_cpu(kw_context, kw_conv2d_params params, const kw_tensor* input, const kw_tensor* weight,
                        const float* bias, kw_tensor* output) {
  const kw::View images = kw::view(input), filters = kw::view(weight), result = kw::view(output);
  for (int64_t index = 0; index < result.size(); ++index) {
    result.data[index] = kw::conv2d_output(params, images, filters, bias, result, index);
  }
  return KW_OK;
}
