#pragma once

#include "common_cuda_helper.hpp"
#include "nms_math.hpp"

namespace kw::gpu {

// Sorts by counting the boxes that rank before each, which needs no memory but the output.
__global__ void nms_rank_kernel(int64_t count, const float* scores, int64_t* keep) {
  KW_FOR_EACH_ITEM(box, count) {
    int64_t rank = 0;
    for (int64_t other = 0; other < count; ++other) rank += ranks_before(scores, other, box);
    keep[rank] = box;
  }
}

// One block takes the boxes in order, and its threads share out the later boxes that each kept one may suppress.
__global__ void nms_suppress_kernel(int64_t count, float threshold, const float* boxes, int64_t* keep, int64_t* kept) {
  for (int64_t rank = 0; rank < count; ++rank) {
    // Nothing has written it since the last barrier, so all threads agree on whether to reach the next.
    const int64_t box = keep[rank];
    if (box < 0) continue;
    for (int64_t later = rank + 1 + threadIdx.x; later < count; later += blockDim.x) {
      if (keep[later] >= 0 && overlap(boxes, box, keep[later], threshold)) keep[later] = -1;
    }
    __syncthreads();
  }
  __syncthreads();
  if (threadIdx.x == 0) *kept = gather_kept(keep, count);
}

}  // namespace kw::gpu
