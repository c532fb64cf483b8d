#pragma once

#include "common_cuda_helper.hpp"
#include "tensor_view.hpp"

namespace kw::gpu {

__global__ void convert_layout_kernel(int64_t count, View from, View to) {
  KW_FOR_EACH_ITEM(index, count) {
    to.data[index] = from.data[from.offset(to.along(kImage, index), to.along(kChannel, index), to.along(kRow, index),
                                           to.along(kColumn, index))];
  }
}

}  // namespace kw::gpu
