#pragma once

#include "common_cuda_helper.hpp"
#include "roi_align_rotated_math.hpp"

namespace kw::gpu {

__global__ void roi_align_rotated_kernel(int64_t count, kw_roi_align_rotated_params params, View input,
                                         const float* rois, View output) {
  KW_FOR_EACH_ITEM(index, count) output.data[index] = roi_align_rotated_output(params, input, rois, output, index);
}

// Bins overlap, so their gradients are added atomically, in no fixed order.
__global__ void roi_align_rotated_backward_kernel(int64_t count, kw_roi_align_rotated_params params,
                                                  View output_gradient, const float* rois, View input_gradient) {
  KW_FOR_EACH_ITEM(index, count) {
    const float gradient = output_gradient.data[index];
    float* const sums = input_gradient.data;
    for_each_rotated_tap(params, input_gradient, rois, output_gradient, index,
                         [=](int64_t pixel, float weight) { atomicAdd(sums + pixel, weight * gradient); });
  }
}

}  // namespace kw::gpu
