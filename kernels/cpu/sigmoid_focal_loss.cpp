#include "focal_loss_math.hpp"

kw_status kw_sigmoid_focal_loss_forward_cpu(kw_context, kw_focal_loss_params params, const float* logits,
                                            const int64_t* labels, const float* weights, float* loss) {
  for (int64_t index = 0; index < params.samples * params.classes; ++index) {
    loss[index] = kw::focal_term(params, logits, labels, weights, index).loss();
  }
  return KW_OK;
}

kw_status kw_sigmoid_focal_loss_backward_cpu(kw_context, kw_focal_loss_params params, const float* logits,
                                             const int64_t* labels, const float* weights, float* gradient) {
  for (int64_t index = 0; index < params.samples * params.classes; ++index) {
    gradient[index] = kw::focal_term(params, logits, labels, weights, index).gradient();
  }
  return KW_OK;
}
