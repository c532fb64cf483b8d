#pragma once

#include "common_cuda_helper.hpp"
#include "roi_align_math.hpp"

namespace kw::gpu {

__global__ void roi_align_forward_kernel(int64_t count, kw_roi_align_params params, const float* input,
                                         const float* rois, float* output) {
  KW_FOR_EACH_ITEM(index, count) output[index] = roi_align_output(params, input, rois, index);
}

// Bins overlap, so their gradients are added atomically, in no fixed order.
__global__ void roi_align_backward_kernel(int64_t count, kw_roi_align_params params, const float* output_gradient,
                                          const float* rois, float* input_gradient) {
  KW_FOR_EACH_ITEM(index, count) {
    const float gradient = output_gradient[index];
    for_each_tap(params, rois, index,
                 [=](int64_t pixel, float weight) { atomicAdd(input_gradient + pixel, weight * gradient); });
  }
}

}  // namespace kw::gpu
