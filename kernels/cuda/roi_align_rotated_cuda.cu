#include "roi_align_rotated_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_roi_align_rotated_gpu(kw_context context, kw_roi_align_rotated_params params, const kw_tensor* input,
                                   const float* rois, kw_tensor* output) {
  const kw::View pooled = kw::view(output);
  return launch(roi_align_rotated_kernel, context, pooled.size(), params, kw::view(input), rois, pooled);
}

kw_status kw_roi_align_rotated_backward_gpu(kw_context context, kw_roi_align_rotated_params params, int32_t, int32_t,
                                            int32_t, const kw_tensor* output_gradient, const float* rois,
                                            kw_tensor* input_gradient) {
  const kw::View maps = kw::view(input_gradient), pooled = kw::view(output_gradient);
  const kw_status cleared = clear(context, maps.data, maps.size());
  if (cleared != KW_OK) return cleared;
  return launch(roi_align_rotated_backward_kernel, context, pooled.size(), params, pooled, rois, maps);
}
