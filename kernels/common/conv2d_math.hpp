// One output of a convolution. Its terms are added in one order, so every layout gives the same bits.
#pragma once

#include "tensor_view.hpp"

namespace kw {

KW_HOST_DEVICE float conv2d_output(const kw_conv2d_params& params, const View& input, const View& weight,
                                   const float* bias, const View& output, int64_t index) {
  const int64_t image = output.along(kImage, index), filter = output.along(kChannel, index);
  const int64_t top = output.along(kRow, index) * params.stride_height - params.padding_height;
  const int64_t left = output.along(kColumn, index) * params.stride_width - params.padding_width;
  const int64_t first_channel = filter / (weight.shape[kImage] / params.groups) * weight.shape[kChannel];
  float sum = bias != nullptr ? bias[filter] : 0.0f;
  for (int64_t channel = 0; channel < weight.shape[kChannel]; ++channel) {
    for (int64_t i = 0; i < weight.shape[kRow]; ++i) {
      const int64_t row = top + i * params.dilation_height;
      if (row < 0 || row >= input.shape[kRow]) continue;
      for (int64_t j = 0; j < weight.shape[kColumn]; ++j) {
        const int64_t column = left + j * params.dilation_width;
        if (column < 0 || column >= input.shape[kColumn]) continue;
        sum += input.data[input.offset(image, first_channel + channel, row, column)] *
               weight.data[weight.offset(filter, channel, i, j)];
      }
    }
  }
  return sum;
}

}  // namespace kw
