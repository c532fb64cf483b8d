#include "focal_loss_math.hpp"
#include "operators.hpp"

namespace kw::cpu {

void focal_loss_forward(kw_focal_loss_params params, const float* logits, const int64_t* labels, const float* weights,
                        float* loss) {
  for (int64_t index = 0; index < params.samples * params.classes; ++index) {
    loss[index] = focal_term(params, logits, labels, weights, index).loss();
  }
}

void focal_loss_backward(kw_focal_loss_params params, const float* logits, const int64_t* labels, const float* weights,
                         float* gradient) {
  for (int64_t index = 0; index < params.samples * params.classes; ++index) {
    gradient[index] = focal_term(params, logits, labels, weights, index).gradient();
  }
}

}  // namespace kw::cpu
