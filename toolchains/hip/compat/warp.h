// CUDA's shuffles, votes, matches and reductions.
#ifndef KERNELWRIGHT_COMPAT_WARP_H
#define KERNELWRIGHT_COMPAT_WARP_H

#include "lanes.h"

#ifdef KERNELWRIGHT_WARP_FUNCTION
namespace kernelwright_compat {

KERNELWRIGHT_DEVICE int segment_size(int width, int whole, Site site) {
  check_width("a shuffle's width", width, site);
  return width < whole ? width : whole;
}

template <class T, class Combine>
KERNELWRIGHT_DEVICE T reduce_lanes(const Warp<WarpMask>& warp, T value, Combine combine, Site site) {
  const WarpMask members = warp.where(true, site);
  T total = value;
  if (members == run_of_lanes(0, warp.size)) {
    for (int step = 1; step < warp.size; step *= 2) {
      total = combine(total, read_lane(warp.named(), total, lane_id() ^ step, site));
    }
    return total;
  }
  for (WarpMask pending = members; pending != 0; pending &= pending - 1) {
    const int lane = start_of_run(warp.size) + lowest_lane(pending);
    const T other = read_lane(warp.named(), value, lane, site);
    if (lane != lane_id()) total = combine(total, other);
  }
  return total;
}

}  // namespace kernelwright_compat

// The form without a mask is also HIP's, so a width that is given may be a wavefront's. Its empty pack makes a
// project's own template of that name the better match.
#define KERNELWRIGHT_SHUFFLE(name, Operand, source)                                                          \
  template <class Mask, class T>                                                                             \
  KERNELWRIGHT_DEVICE kernelwright_compat::Shuffled<T> KERNELWRIGHT_WARP_FUNCTION(name##_sync)(              \
      Mask mask, const T& value, Operand operand, int width = kernelwright_compat::warp_size(),              \
      KERNELWRIGHT_SITE) {                                                                                   \
    namespace compat = kernelwright_compat;                                                                  \
    const auto warp = compat::warp_of(mask);                                                                 \
    const compat::Shuffled<T> own = value;                                                                   \
    const int lane = compat::source(operand, compat::segment_size(width, warp.size, site), warp.size);       \
    return compat::read_lane(warp.named(), own, lane, site);                                                 \
  }                                                                                                          \
  template <class T, class... None>                                                                          \
  KERNELWRIGHT_DEVICE kernelwright_compat::Shuffled<T> KERNELWRIGHT_WARP_FUNCTION(name)(                     \
      const T& value, Operand operand, int width = kernelwright_compat::warp_size(), KERNELWRIGHT_SITE,      \
      None...) {                                                                                             \
    namespace compat = kernelwright_compat;                                                                  \
    const int size = compat::segment_size(width, compat::lanes_in_wavefront(), site);                        \
    const compat::Shuffled<T> own = value;                                                                   \
    const int lane = compat::source(operand, size, size > compat::warp_size() ? size : compat::warp_size()); \
    return compat::read_lane(compat::those_together, own, lane, site);                                       \
  }
KERNELWRIGHT_SHUFFLE(shfl, int, lane_at)
KERNELWRIGHT_SHUFFLE(shfl_up, unsigned, lane_below)
KERNELWRIGHT_SHUFFLE(shfl_down, unsigned, lane_above)
KERNELWRIGHT_SHUFFLE(shfl_xor, int, lane_across)
#undef KERNELWRIGHT_SHUFFLE

template <class Mask>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask KERNELWRIGHT_WARP_FUNCTION(ballot_sync)(Mask mask, int predicate,
                                                                                          KERNELWRIGHT_SITE) {
  return kernelwright_compat::warp_of(mask).where(predicate != 0, site);
}

template <class Mask>
KERNELWRIGHT_DEVICE int KERNELWRIGHT_WARP_FUNCTION(any_sync)(Mask mask, int predicate, KERNELWRIGHT_SITE) {
  return kernelwright_compat::warp_of(mask).where(predicate != 0, site) != 0;
}

template <class Mask>
KERNELWRIGHT_DEVICE int KERNELWRIGHT_WARP_FUNCTION(all_sync)(Mask mask, int predicate, KERNELWRIGHT_SITE) {
  return kernelwright_compat::warp_of(mask).where(predicate == 0, site) == 0;
}

template <class Mask>
KERNELWRIGHT_DEVICE int KERNELWRIGHT_WARP_FUNCTION(uni_sync)(Mask mask, int predicate, KERNELWRIGHT_SITE) {
  const auto warp = kernelwright_compat::warp_of(mask);
  const auto in_favour = warp.where(predicate != 0, site), against = warp.where(predicate == 0, site);
  return in_favour == 0 || against == 0;
}

template <class = void>
KERNELWRIGHT_DEVICE kernelwright_compat::WholeWarpMask KERNELWRIGHT_WARP_FUNCTION(ballot)(int predicate,
                                                                                          KERNELWRIGHT_SITE) {
  return kernelwright_compat::ballot_of_warp(predicate != 0, site);
}

template <class = void>
KERNELWRIGHT_DEVICE int KERNELWRIGHT_WARP_FUNCTION(any)(int predicate, KERNELWRIGHT_SITE) {
  return kernelwright_compat::ballot_of_warp(predicate != 0, site) != 0;
}

template <class = void>
KERNELWRIGHT_DEVICE int KERNELWRIGHT_WARP_FUNCTION(all)(int predicate, KERNELWRIGHT_SITE) {
  return kernelwright_compat::ballot_of_warp(predicate == 0, site) == 0;
}

template <class = void>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask KERNELWRIGHT_WARP_FUNCTION(activemask)(KERNELWRIGHT_SITE) {
  namespace compat = kernelwright_compat;
  return compat::warp_of(0xffffffffu).as_mask(compat::lanes_where(compat::those_together, true, site));
}

template <class Mask = unsigned>
KERNELWRIGHT_DEVICE void KERNELWRIGHT_WARP_FUNCTION(syncwarp)(Mask mask = 0xffffffffu, KERNELWRIGHT_SITE) {
  kernelwright_compat::sync_lanes(kernelwright_compat::warp_of(mask).named(), site);
}

template <class Mask, class T>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask KERNELWRIGHT_WARP_FUNCTION(match_any_sync)(Mask mask, T value,
                                                                                             KERNELWRIGHT_SITE) {
  const auto warp = kernelwright_compat::warp_of(mask);
  const kernelwright_compat::Shuffled<T> own = value;
  return warp.as_mask(kernelwright_compat::lanes_with_same(warp.named(), own, site));
}

template <class Mask, class T>
KERNELWRIGHT_DEVICE kernelwright_compat::WarpMask KERNELWRIGHT_WARP_FUNCTION(match_all_sync)(Mask mask, T value,
                                                                                             int* all_match,
                                                                                             KERNELWRIGHT_SITE) {
  const auto warp = kernelwright_compat::warp_of(mask);
  const kernelwright_compat::Shuffled<T> own = value;
  const auto members = warp.where(true, site);
  *all_match = warp.as_mask(kernelwright_compat::lanes_with_same(warp.named(), own, site)) == members;
  return *all_match ? warp.as_mask(warp.named()) : 0;
}

#define KERNELWRIGHT_WARP_REDUCE(name, T, combined)                                                     \
  template <class Mask>                                                                                 \
  KERNELWRIGHT_DEVICE T KERNELWRIGHT_WARP_FUNCTION(name)(Mask mask, T value, KERNELWRIGHT_SITE) {       \
    const auto combine = [](T a, T b) { return static_cast<T>(combined); };                             \
    return kernelwright_compat::reduce_lanes(kernelwright_compat::warp_of(mask), value, combine, site); \
  }
KERNELWRIGHT_WARP_REDUCE(reduce_add_sync, int, static_cast<unsigned>(a) + static_cast<unsigned>(b))
KERNELWRIGHT_WARP_REDUCE(reduce_add_sync, unsigned, a + b)
KERNELWRIGHT_WARP_REDUCE(reduce_min_sync, int, a < b ? a : b)
KERNELWRIGHT_WARP_REDUCE(reduce_min_sync, unsigned, a < b ? a : b)
KERNELWRIGHT_WARP_REDUCE(reduce_max_sync, int, a > b ? a : b)
KERNELWRIGHT_WARP_REDUCE(reduce_max_sync, unsigned, a > b ? a : b)
KERNELWRIGHT_WARP_REDUCE(reduce_and_sync, unsigned, a & b)
KERNELWRIGHT_WARP_REDUCE(reduce_or_sync, unsigned, a | b)
KERNELWRIGHT_WARP_REDUCE(reduce_xor_sync, unsigned, a ^ b)
#undef KERNELWRIGHT_WARP_REDUCE
#endif

#endif
