#pragma once

#include "common_cuda_helper.hpp"
#include "focal_loss_math.hpp"

namespace kw::gpu {

__global__ void focal_loss_forward_kernel(int64_t count, kw_focal_loss_params params, const float* logits,
                                          const int64_t* labels, const float* weights, float* loss) {
  KW_FOR_EACH_ITEM(index, count) loss[index] = focal_term(params, logits, labels, weights, index).loss();
}

__global__ void focal_loss_backward_kernel(int64_t count, kw_focal_loss_params params, const float* logits,
                                           const int64_t* labels, const float* weights, float* gradient) {
  KW_FOR_EACH_ITEM(index, count) gradient[index] = focal_term(params, logits, labels, weights, index).gradient();
}

}  // namespace kw::gpu
