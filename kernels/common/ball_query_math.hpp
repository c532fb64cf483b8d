// The neighbours of one centre.
#pragma once

#include "host_device.hpp"
#include "kernels.h"

namespace kw {

// `query` counts centres across all clouds.
KW_HOST_DEVICE void find_neighbours(const kw_ball_query_params& params, const float* points, const float* centres,
                                    int32_t* indices, int64_t query) {
  const float* centre = centres + query * 3;
  const float* point = points + query / params.centres * params.points * 3;
  int32_t* slots = indices + query * params.neighbours;
  const float inner = params.min_radius * params.min_radius;
  const float outer = params.max_radius * params.max_radius;
  int32_t found = 0;
  for (int32_t candidate = 0; candidate < params.points && found < params.neighbours; ++candidate, point += 3) {
    const float dx = point[0] - centre[0], dy = point[1] - centre[1], dz = point[2] - centre[2];
    const float squared = dx * dx + dy * dy + dz * dz;
    if (squared == 0.0f || (squared >= inner && squared < outer)) slots[found++] = candidate;
  }
  for (int32_t spare = found; spare < params.neighbours; ++spare) slots[spare] = found > 0 ? slots[0] : 0;
}

}  // namespace kw
