// CUDA's masked warp functions. Every loop here runs equally often in all active lanes, whatever their masks,
// because a lane that has left a loop can no longer be read.
#ifndef KERNELWRIGHT_COMPAT_WARP_H
#define KERNELWRIGHT_COMPAT_WARP_H

#include "lanes.h"

#ifdef __HIPCC__
namespace kernelwright_compat {

// The run of `width` lanes within which the caller shuffles.
struct Segment {
  int first;
  int size;
  int rank;
};

KERNELWRIGHT_DEVICE Segment segment_of(const Warp& warp, int width) {
  const int size = width < warp.size ? width : warp.size;
  const int rank = lane_id() & (size - 1);
  return {lane_id() - rank, size, rank};
}

// Compares bits, as CUDA does: a NaN matches itself, and 0.0 does not match -0.0.
template <class T>
KERNELWRIGHT_DEVICE LaneSet lanes_with_same(T value) {
  static_assert(sizeof(T) <= 8, "only values of up to 64 bits can be matched");
  std::conditional_t<(sizeof(T) > 4), unsigned long long, unsigned> bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  LaneSet mine = 0;
  for (LaneSet pending = __ballot(true); pending != 0;) {
    const bool is_same = bits == read_lane(bits, lowest_lane(pending));
    const LaneSet same = __ballot(is_same);
    if (is_same) mine = same;
    pending &= ~same;
  }
  return mine;
}

template <class T, class Combine>
KERNELWRIGHT_DEVICE T reduce_lanes(const Warp& warp, T value, Combine combine) {
  const LaneSet active = __ballot(true);
  const LaneSet members = warp.named & active;
  T total = value;
  if (__ballot(members != warp.every_lane()) == 0) {
    for (int step = 1; step < warpSize; step *= 2) {
      const T other = read_lane(total, lane_id() ^ step);
      if (step < warp.size) total = combine(total, other);
    }
    return total;
  }
  for (LaneSet pending = active; pending != 0; pending &= pending - 1) {
    const int lane = lowest_lane(pending);
    const T other = read_lane(value, lane);
    if (lane != lane_id() && (members >> lane & 1)) total = combine(total, other);
  }
  return total;
}

}  // namespace kernelwright_compat

template <class Mask, class T>
KERNELWRIGHT_DEVICE T kw_shfl_sync(Mask mask, KERNELWRIGHT_MAYBE_UNSET T value, int source, int width = warpSize) {
  const auto segment = kernelwright_compat::segment_of(kernelwright_compat::warp_of(mask), width);
  return kernelwright_compat::read_lane(value, segment.first + (source & (segment.size - 1)));
}

template <class Mask, class T>
KERNELWRIGHT_DEVICE T kw_shfl_up_sync(Mask mask, KERNELWRIGHT_MAYBE_UNSET T value, unsigned delta,
                                      int width = warpSize) {
  const auto segment = kernelwright_compat::segment_of(kernelwright_compat::warp_of(mask), width);
  const int step = delta <= static_cast<unsigned>(segment.rank) ? static_cast<int>(delta) : 0;
  return kernelwright_compat::read_lane(value, segment.first + segment.rank - step);
}

template <class Mask, class T>
KERNELWRIGHT_DEVICE T kw_shfl_down_sync(Mask mask, KERNELWRIGHT_MAYBE_UNSET T value, unsigned delta,
                                        int width = warpSize) {
  const auto segment = kernelwright_compat::segment_of(kernelwright_compat::warp_of(mask), width);
  const int step = delta < static_cast<unsigned>(segment.size - segment.rank) ? static_cast<int>(delta) : 0;
  return kernelwright_compat::read_lane(value, segment.first + segment.rank + step);
}

// As in CUDA, this one may reach into an earlier segment of the warp, but not into a later one.
template <class Mask, class T>
KERNELWRIGHT_DEVICE T kw_shfl_xor_sync(Mask mask, KERNELWRIGHT_MAYBE_UNSET T value, int flip, int width = warpSize) {
  const auto warp = kernelwright_compat::warp_of(mask);
  const auto segment = kernelwright_compat::segment_of(warp, width);
  const int self = segment.first + segment.rank;
  const int other = self ^ (flip & (warp.size - 1));
  const bool is_reachable = (flip & (warp.size - 1)) < segment.size || other < self;
  return kernelwright_compat::read_lane(value, is_reachable ? other : self);
}

template <class Mask>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask kw_ballot_sync(Mask mask, int predicate) {
  const auto warp = kernelwright_compat::warp_of(mask);
  return warp.as_mask(warp.where(predicate != 0));
}

template <class Mask>
KERNELWRIGHT_DEVICE int kw_any_sync(Mask mask, int predicate) {
  return kernelwright_compat::warp_of(mask).where(predicate != 0) != 0;
}

template <class Mask>
KERNELWRIGHT_DEVICE int kw_all_sync(Mask mask, int predicate) {
  return kernelwright_compat::warp_of(mask).where(predicate == 0) == 0;
}

template <class Mask>
KERNELWRIGHT_DEVICE int kw_uni_sync(Mask mask, int predicate) {
  const int all = kw_all_sync(mask, predicate);
  const int any = kw_any_sync(mask, predicate);
  return all == any;
}

template <class = void>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask kw_activemask() {
  return kw_ballot_sync(0xffffffffu, 1);
}

template <class Mask = unsigned>
KERNELWRIGHT_DEVICE void kw_syncwarp(Mask = 0xffffffffu) {
  kernelwright_compat::sync_wavefront();
}

template <class Mask, class T>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask kw_match_any_sync(Mask mask, T value) {
  const auto warp = kernelwright_compat::warp_of(mask);
  return warp.as_mask(kernelwright_compat::lanes_with_same(value) & warp.named);
}

template <class Mask, class T>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask kw_match_all_sync(Mask mask, T value, int* all_match) {
  const auto warp = kernelwright_compat::warp_of(mask);
  const auto members = warp.where(true);
  *all_match = (kernelwright_compat::lanes_with_same(value) & members) == members;
  return *all_match ? warp.as_mask(warp.named) : 0;
}

#define KERNELWRIGHT_WARP_REDUCE(name, T, combined)                                              \
  template <class Mask>                                                                          \
  KERNELWRIGHT_DEVICE T name(Mask mask, T value) {                                               \
    return kernelwright_compat::reduce_lanes(kernelwright_compat::warp_of(mask), value,          \
                                             [](T a, T b) { return static_cast<T>(combined); }); \
  }
KERNELWRIGHT_WARP_REDUCE(kw_reduce_add_sync, int, static_cast<unsigned>(a) + static_cast<unsigned>(b))
KERNELWRIGHT_WARP_REDUCE(kw_reduce_add_sync, unsigned, a + b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_min_sync, int, a < b ? a : b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_min_sync, unsigned, a < b ? a : b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_max_sync, int, a > b ? a : b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_max_sync, unsigned, a > b ? a : b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_and_sync, unsigned, a & b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_or_sync, unsigned, a | b)
KERNELWRIGHT_WARP_REDUCE(kw_reduce_xor_sync, unsigned, a ^ b)
#undef KERNELWRIGHT_WARP_REDUCE
#endif

#endif
