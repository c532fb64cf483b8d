#include "dispatch.hpp"

kw_status kw_ball_query(kw_context context, kw_ball_query_params params, const float* points, const float* centres,
                        int32_t* indices) {
  const bool valid = kw::is_tensor(points, {params.clouds, params.points, 3}) &&
                     kw::is_tensor(centres, {params.clouds, params.centres, 3}) &&
                     kw::is_tensor(indices, {params.clouds, params.centres, params.neighbours}) &&
                     params.min_radius >= 0.0f && params.max_radius >= params.min_radius;
  return KW_DISPATCH(context, valid, ball_query, params, points, centres, indices);
}
