#pragma once

#include "common_cuda_helper.hpp"
#include "neighborhood_attention_math.hpp"

namespace kw::gpu {

__global__ void neighborhood_attention_qk_kernel(int64_t count, kw_neighborhood_params params, const float* query,
                                                 const float* key, const float* bias, float* attention) {
  KW_FOR_EACH_ITEM(index, count) attention[index] = attention_logit(params, query, key, bias, index);
}

__global__ void neighborhood_attention_av_kernel(int64_t count, kw_neighborhood_params params, const float* attention,
                                                 const float* value, float* output) {
  KW_FOR_EACH_ITEM(index, count) output[index] = attention_output(params, attention, value, index);
}

}  // namespace kw::gpu
