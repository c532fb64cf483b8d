// The focal loss of one logit, and its derivative.
#pragma once

#include <math.h>

#include "host_device.hpp"
#include "kernels.h"

namespace kw {

// With z the logit, negated for a wrong class, the loss is scale * (1 - p)^gamma * -log(p) for p = sigmoid(z).
struct FocalTerm {
  float sign;
  float scale;
  float gamma;
  float z;

  // -log(sigmoid(x)), which neither overflows nor loses a small result.
  static KW_HOST_DEVICE float surprise(float x) { return fmaxf(-x, 0.0f) + log1pf(expf(-fabsf(x))); }

  KW_HOST_DEVICE float focus() const { return expf(-gamma * surprise(-z)); }
  KW_HOST_DEVICE float loss() const { return scale * focus() * surprise(z); }

  KW_HOST_DEVICE float gradient() const {
    const float right = expf(-surprise(z));
    const float wrong = expf(-surprise(-z));
    return -sign * scale * focus() * (gamma * right * surprise(z) + wrong);
  }
};

KW_HOST_DEVICE FocalTerm focal_term(const kw_focal_loss_params& params, const float* logits, const int64_t* labels,
                                    const float* weights, int64_t index) {
  const int64_t label = labels[index / params.classes];
  const bool is_target = label == index % params.classes;
  const float weight = weights != nullptr && label >= 0 && label < params.classes ? weights[label] : 1.0f;
  const float sign = is_target ? 1.0f : -1.0f;
  return {sign, weight * (is_target ? params.alpha : 1.0f - params.alpha), params.gamma, sign * logits[index]};
}

}  // namespace kw
