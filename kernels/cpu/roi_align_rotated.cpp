#include "roi_align_rotated_math.hpp"

kw_status kw_roi_align_rotated_cpu(kw_context, kw_roi_align_rotated_params params, const kw_tensor* input,
                                   const float* rois, kw_tensor* output) {
  const kw::View maps = kw::view(input), pooled = kw::view(output);
  for (int64_t index = 0; index < pooled.size(); ++index) {
    pooled.data[index] = kw::roi_align_rotated_output(params, maps, rois, pooled, index);
  }
  return KW_OK;
}

kw_status kw_roi_align_rotated_backward_cpu(kw_context, kw_roi_align_rotated_params params, int32_t, int32_t, int32_t,
                                            const kw_tensor* output_gradient, const float* rois,
                                            kw_tensor* input_gradient) {
  const kw::View maps = kw::view(input_gradient), pooled = kw::view(output_gradient);
  for (int64_t pixel = 0; pixel < maps.size(); ++pixel) maps.data[pixel] = 0.0f;
  for (int64_t index = 0; index < pooled.size(); ++index) {
    kw::for_each_rotated_tap(params, maps, rois, pooled, index,
                             [&](int64_t pixel, float weight) { maps.data[pixel] += weight * pooled.data[index]; });
  }
  return KW_OK;
}
