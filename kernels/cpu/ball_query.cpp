#include "ball_query_math.hpp"

kw_status kw_ball_query_cpu(kw_context, kw_ball_query_params params, const float* points, const float* centres,
                            int32_t* indices) {
  for (int64_t query = 0; query < int64_t{params.clouds} * params.centres; ++query) {
    kw::find_neighbours(params, points, centres, indices, query);
  }
  return KW_OK;
}
