#include "nms_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_nms_gpu(kw_context context, kw_nms_params params, const float* boxes, const float* scores, int64_t* keep,
                     int64_t* kept) {
  const kw_status ranked = launch(nms_rank_kernel, context, params.boxes, scores, keep);
  if (ranked != KW_OK) return ranked;
  nms_suppress_kernel<<<1, kThreadsPerBlock, 0, stream_of(context)>>>(params.boxes, params.iou_threshold, boxes, keep,
                                                                      kept);
  return status_of(cudaGetLastError());
}
