// The two comparisons of non-maximum suppression.
#pragma once

#include <math.h>
#include <stdint.h>

#include "host_device.hpp"

namespace kw {

// A total order, even with NaN and ties.
KW_HOST_DEVICE bool ranks_before(const float* scores, int64_t one, int64_t other) {
  const float a = scores[one], b = scores[other];
  const bool a_is_nan = a != a, b_is_nan = b != b;
  if (a_is_nan != b_is_nan) return a_is_nan;
  return a_is_nan || a == b ? one < other : a > b;
}

// Two boxes with no area have no IoU, and do not overlap.
KW_HOST_DEVICE bool overlap(const float* boxes, int64_t one, int64_t other, float threshold) {
  const float *a = boxes + one * 4, *b = boxes + other * 4;
  const float width = fmaxf(fminf(a[2], b[2]) - fmaxf(a[0], b[0]), 0.0f);
  const float height = fmaxf(fminf(a[3], b[3]) - fmaxf(a[1], b[1]), 0.0f);
  const float both = width * height;
  return both / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both) > threshold;
}

// Moves the indices that are not -1 to the front, and counts them.
KW_HOST_DEVICE int64_t gather_kept(int64_t* keep, int64_t count) {
  int64_t kept = 0;
  for (int64_t rank = 0; rank < count; ++rank) {
    const int64_t box = keep[rank];
    keep[rank] = -1;
    if (box >= 0) keep[kept++] = box;
  }
  return kept;
}

}  // namespace kw
