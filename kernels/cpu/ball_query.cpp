#include "ball_query_math.hpp"
#include "operators.hpp"

namespace kw::cpu {

void ball_query(kw_ball_query_params params, const float* points, const float* centres, int32_t* indices) {
  for (int64_t query = 0; query < int64_t{params.clouds} * params.centres; ++query) {
    find_neighbours(params, points, centres, indices, query);
  }
}

}  // namespace kw::cpu
