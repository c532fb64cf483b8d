#include "ball_query_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"

using namespace kw::gpu;

kw_status kw_ball_query_gpu(kw_context context, kw_ball_query_params params, const float* points, const float* centres,
                            int32_t* indices) {
  return launch(ball_query_kernel, context, int64_t{params.clouds} * params.centres, params, points, centres, indices);
}
