#include "neighborhood_attention_math.hpp"

kw_status kw_neighborhood_attention_qk_cpu(kw_context, kw_neighborhood_params params, const float* query,
                                           const float* key, const float* bias, float* attention) {
  for (int64_t index = 0; index < kw::neighborhood_tokens(params) * kw::window_size(params); ++index) {
    attention[index] = kw::attention_logit(params, query, key, bias, index);
  }
  return KW_OK;
}

kw_status kw_neighborhood_attention_av_cpu(kw_context, kw_neighborhood_params params, const float* attention,
                                           const float* value, float* output) {
  for (int64_t index = 0; index < kw::neighborhood_tokens(params) * params.channels; ++index) {
    output[index] = kw::attention_output(params, attention, value, index);
  }
  return KW_OK;
}
