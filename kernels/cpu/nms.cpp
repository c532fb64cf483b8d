#include <algorithm>

#include "kernels.h"
#include "nms_math.hpp"

kw_status kw_nms_cpu(kw_context, kw_nms_params params, const float* boxes, const float* scores, int64_t* keep,
                     int64_t* kept) {
  for (int64_t box = 0; box < params.boxes; ++box) keep[box] = box;
  std::sort(keep, keep + params.boxes,
            [=](int64_t one, int64_t other) { return kw::ranks_before(scores, one, other); });
  for (int64_t rank = 0; rank < params.boxes; ++rank) {
    if (keep[rank] < 0) continue;
    for (int64_t later = rank + 1; later < params.boxes; ++later) {
      if (keep[later] >= 0 && kw::overlap(boxes, keep[rank], keep[later], params.iou_threshold)) keep[later] = -1;
    }
  }
  *kept = kw::gather_kept(keep, params.boxes);
  return KW_OK;
}
