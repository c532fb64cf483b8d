#include "launch_cuda_helper.hpp"
#include "operators.hpp"
#include "roi_align_cuda_kernel.cuh"

namespace kw::gpu {

kw_status roi_align_forward(void* stream, kw_roi_align_params params, const float* input, const float* rois,
                            float* output) {
  return launch(roi_align_forward_kernel, stream, roi_align_outputs(params), params, input, rois, output);
}

kw_status roi_align_backward(void* stream, kw_roi_align_params params, const float* output_gradient, const float* rois,
                             float* input_gradient) {
  const size_t bytes = static_cast<size_t>(roi_align_inputs(params)) * sizeof(float);
  if (bytes == 0) return KW_OK;
  const kw_status cleared = status_of(cudaMemsetAsync(input_gradient, 0, bytes, static_cast<cudaStream_t>(stream)));
  if (cleared != KW_OK) return cleared;
  const int64_t count = roi_align_outputs(params);
  return launch(roi_align_backward_kernel, stream, count, params, output_gradient, rois, input_gradient);
}

}  // namespace kw::gpu
