#include "ball_query_cuda_kernel.cuh"
#include "launch_cuda_helper.hpp"
#include "operators.hpp"

namespace kw::gpu {

kw_status ball_query(void* stream, kw_ball_query_params params, const float* points, const float* centres,
                     int32_t* indices) {
  return launch(ball_query_kernel, stream, int64_t{params.clouds} * params.centres, params, points, centres, indices);
}

}  // namespace kw::gpu
