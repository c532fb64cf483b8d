// A tensor of rank 4 with its strides, so that one kernel serves every layout.
#pragma once

#include "host_device.hpp"
#include "kernels.h"

namespace kw {

enum Axis { kImage, kChannel, kRow, kColumn };

struct View {
  float* data;
  int64_t shape[4];
  int64_t stride[4];

  KW_HOST_DEVICE int64_t size() const { return shape[kImage] * shape[kChannel] * shape[kRow] * shape[kColumn]; }

  // Where the element at `index` in memory lies along an axis.
  KW_HOST_DEVICE int64_t along(int axis, int64_t index) const { return index / stride[axis] % shape[axis]; }

  KW_HOST_DEVICE int64_t offset(int64_t image, int64_t channel, int64_t row, int64_t column) const {
    return image * stride[kImage] + channel * stride[kChannel] + row * stride[kRow] + column * stride[kColumn];
  }
};

inline View view(const kw_tensor* tensor) {
  View result = {tensor->data, {}, {}};
  for (int axis = 0; axis < 4; ++axis) {
    result.shape[axis] = tensor->shape[axis];
    result.stride[axis] = kw_stride(tensor, axis);
  }
  return result;
}

}  // namespace kw
