#include "dispatch.hpp"

static bool is_valid(kw_focal_loss_params params, const float* logits, const int64_t* labels, const float* result) {
  return kw::is_tensor(logits, {params.samples, params.classes}) && kw::is_tensor(labels, {params.samples}) &&
         kw::is_tensor(result, {params.samples, params.classes}) && params.gamma >= 0.0f;
}

kw_status kw_sigmoid_focal_loss_forward(kw_context context, kw_focal_loss_params params, const float* logits,
                                        const int64_t* labels, const float* weights, float* loss) {
  const bool valid = is_valid(params, logits, labels, loss);
  return KW_DISPATCH(context, valid, focal_loss_forward, params, logits, labels, weights, loss);
}

kw_status kw_sigmoid_focal_loss_backward(kw_context context, kw_focal_loss_params params, const float* logits,
                                         const int64_t* labels, const float* weights, float* gradient) {
  const bool valid = is_valid(params, logits, labels, gradient);
  return KW_DISPATCH(context, valid, focal_loss_backward, params, logits, labels, weights, gradient);
}
