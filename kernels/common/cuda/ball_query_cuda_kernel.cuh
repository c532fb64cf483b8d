#pragma once

#include "ball_query_math.hpp"
#include "common_cuda_helper.hpp"

namespace kw::gpu {

__global__ void ball_query_kernel(int64_t count, kw_ball_query_params params, const float* points,
                                  const float* centres, int32_t* indices) {
  KW_FOR_EACH_ITEM(query, count) find_neighbours(params, points, centres, indices, query);
}

}  // namespace kw::gpu
