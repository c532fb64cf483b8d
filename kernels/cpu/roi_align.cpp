#include <algorithm>

#include "operators.hpp"
#include "roi_align_math.hpp"

namespace kw::cpu {

void roi_align_forward(kw_roi_align_params params, const float* input, const float* rois, float* output) {
  for (int64_t index = 0; index < roi_align_outputs(params); ++index) {
    output[index] = roi_align_output(params, input, rois, index);
  }
}

void roi_align_backward(kw_roi_align_params params, const float* output_gradient, const float* rois,
                        float* input_gradient) {
  std::fill_n(input_gradient, roi_align_inputs(params), 0.0f);
  for (int64_t index = 0; index < roi_align_outputs(params); ++index) {
    for_each_tap(params, rois, index,
                 [&](int64_t pixel, float weight) { input_gradient[pixel] += weight * output_gradient[index]; });
  }
}

}  // namespace kw::cpu
