#include "roi_align_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_roi_align_forward_gpu(kw_context context, kw_roi_align_params params, const float* input,
                                   const float* rois, float* output) {
  return launch(roi_align_forward_kernel, context, kw::roi_align_outputs(params), params, input, rois, output);
}

kw_status kw_roi_align_backward_gpu(kw_context context, kw_roi_align_params params, const float* output_gradient,
                                    const float* rois, float* input_gradient) {
  const kw_status cleared = clear(context, input_gradient, kw::roi_align_inputs(params));
  if (cleared != KW_OK) return cleared;
  const int64_t count = kw::roi_align_outputs(params);
  return launch(roi_align_backward_kernel, context, count, params, output_gradient, rois, input_gradient);
}
