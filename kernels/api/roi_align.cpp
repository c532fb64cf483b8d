#include "dispatch.hpp"

static bool is_valid(kw_roi_align_params params, const float* maps, const float* rois, const float* pooled) {
  return kw::is_tensor(maps, {params.images, params.channels, params.height, params.width}) &&
         kw::is_tensor(rois, {params.rois, 5}) &&
         kw::is_tensor(pooled, {params.rois, params.channels, params.pooled_height, params.pooled_width}) &&
         params.sampling_ratio >= 0;
}

kw_status kw_roi_align_forward(kw_context context, kw_roi_align_params params, const float* input, const float* rois,
                               float* output) {
  return KW_DISPATCH(context, is_valid(params, input, rois, output), roi_align_forward, params, input, rois, output);
}

kw_status kw_roi_align_backward(kw_context context, kw_roi_align_params params, const float* output_gradient,
                                const float* rois, float* input_gradient) {
  const bool valid = is_valid(params, input_gradient, rois, output_gradient);
  return KW_DISPATCH(context, valid, roi_align_backward, params, output_gradient, rois, input_gradient);
}
