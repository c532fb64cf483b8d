#include "roi_align_math.hpp"

kw_status kw_roi_align_forward_cpu(kw_context, kw_roi_align_params params, const float* input, const float* rois,
                                   float* output) {
  for (int64_t index = 0; index < kw::roi_align_outputs(params); ++index) {
    output[index] = kw::roi_align_output(params, input, rois, index);
  }
  return KW_OK;
}

kw_status kw_roi_align_backward_cpu(kw_context, kw_roi_align_params params, const float* output_gradient,
                                    const float* rois, float* input_gradient) {
  for (int64_t pixel = 0; pixel < kw::roi_align_inputs(params); ++pixel) input_gradient[pixel] = 0.0f;
  for (int64_t index = 0; index < kw::roi_align_outputs(params); ++index) {
    kw::for_each_tap(params, rois, index,
                     [&](int64_t pixel, float weight) { input_gradient[pixel] += weight * output_gradient[index]; });
  }
  return KW_OK;
}
