#include "neighborhood_attention_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_neighborhood_attention_qk_gpu(kw_context context, kw_neighborhood_params params, const float* query,
                                           const float* key, const float* bias, float* attention) {
  const int64_t count = kw::neighborhood_tokens(params) * kw::window_size(params);
  return launch(neighborhood_attention_qk_kernel, context, count, params, query, key, bias, attention);
}

kw_status kw_neighborhood_attention_av_gpu(kw_context context, kw_neighborhood_params params, const float* attention,
                                           const float* value, float* output) {
  const int64_t count = kw::neighborhood_tokens(params) * params.channels;
  return launch(neighborhood_attention_av_kernel, context, count, params, attention, value, output);
}
