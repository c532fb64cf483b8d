// Which lanes of a wavefront are the caller's warp, and the exchanges that warps and groups have in common.
//
// The lanes of one mask always take the same path through this code, because a lane that has left can no longer be
// read. Lanes of other masks, such as the wavefront's other warp, may take any path.
#ifndef KERNELWRIGHT_COMPAT_LANES_H
#define KERNELWRIGHT_COMPAT_LANES_H

#ifdef KERNELWRIGHT_EMULATOR
#include <kernelwright/wavefront.h>
#else
#include "wavefront.h"
#endif

#ifdef KERNELWRIGHT_WARP_FUNCTION
namespace kernelwright_compat {

// With native warps, this macro still keeps the functions that take a mask within 32 lanes.
#if KERNELWRIGHT_NATIVE_WARPS && !defined(KERNELWRIGHT_WARPS_OF_32)
using WarpMask = LaneSet;
#else
using WarpMask = unsigned;
#endif

// What a vote without a mask gives.
using WholeWarpMask = std::conditional_t<KERNELWRIGHT_NATIVE_WARPS, LaneSet, unsigned>;

// As `among`: whichever lanes have taken the same path as the caller.
constexpr LaneSet those_together = 0;

KERNELWRIGHT_DEVICE int lowest_lane(LaneSet lanes) { return __builtin_ctzll(lanes); }

KERNELWRIGHT_DEVICE LaneSet run_of_lanes(int first, int count) { return (~0ull >> (64 - count)) << first; }

// The first lane of the aligned run of `size` that holds the caller.
KERNELWRIGHT_DEVICE int start_of_run(int size) { return size >= lanes_in_wavefront() ? 0 : lane_id() & -size; }

// The lanes that act as the caller's warp in one call: the caller's 32, or the wavefront.
template <class Bits>
struct Warp {
  int size;
  Bits mask;  // Bit 0 is the warp's first lane.

  KERNELWRIGHT_DEVICE LaneSet named() const { return static_cast<LaneSet>(mask) << start_of_run(size); }
  KERNELWRIGHT_DEVICE Bits as_mask(LaneSet lanes) const { return static_cast<Bits>(lanes >> start_of_run(size)) & mask; }
  KERNELWRIGHT_DEVICE Bits where(bool condition, Site site) const { return as_mask(lanes_where(named(), condition, site)); }
};

template <class Mask>
KERNELWRIGHT_DEVICE Warp<WarpMask> warp_of(const Mask& mask) {
  const bool is_wide = sizeof(Mask) > 4;
  const LaneSet bits = is_wide ? static_cast<LaneSet>(mask) : static_cast<unsigned>(mask);
  // A wide mask with an empty upper half may be the result of a ballot within 32 lanes, so it is read as one.
  // For the lanes that it names the two readings agree.
  const bool spans_wavefront = is_wide ? bits >> 32 != 0 : bits == 0xffffffffu;
  if (sizeof(WarpMask) > 4 && warp_size() == 64 && spans_wavefront) {
    return {64, static_cast<WarpMask>(is_wide ? bits : ~0ull)};
  }
  return {32, static_cast<unsigned>(bits)};
}

// The lanes of the caller's warp, among those that have taken its path, for which the condition holds.
KERNELWRIGHT_DEVICE WholeWarpMask ballot_of_warp(bool condition, Site site) {
  return static_cast<WholeWarpMask>(lanes_where(those_together, condition, site) >> start_of_run(warp_size()));
}

// As in CUDA, a small integer is shuffled as an int. HIP 5.2 makes threadIdx.x an empty class that converts to one.
template <class T, bool = std::is_integral<T>::value || std::is_empty<T>::value, class = void>
struct Promotion {
  using type = std::remove_cv_t<T>;
};
template <class T>
struct Promotion<T, true, decltype(void(+*static_cast<T*>(nullptr)))> {
  using type = decltype(+*static_cast<T*>(nullptr));
};
template <class T>
using Shuffled = typename Promotion<T>::type;

// Each gives the lane to read, in a segment of `size` lanes. Like the instruction, those that take a distance look
// only at the bits of it that can name a lane of the `whole` warp.

KERNELWRIGHT_DEVICE int lane_at(int index, int size, int /* whole */) { return start_of_run(size) + (index & (size - 1)); }

KERNELWRIGHT_DEVICE int lane_below(unsigned distance, int size, int whole) {
  const int self = lane_id(), other = self - static_cast<int>(distance & (whole - 1));
  return other < start_of_run(size) ? self : other;
}

KERNELWRIGHT_DEVICE int lane_above(unsigned distance, int size, int whole) {
  const int self = lane_id(), step = static_cast<int>(distance & (whole - 1));
  return (self & (size - 1)) + step < size ? self + step : self;
}

// This one may reach into an earlier segment of the warp, but not into a later one.
KERNELWRIGHT_DEVICE int lane_across(int flip, int size, int whole) {
  const int self = lane_id(), other = self ^ (flip & (whole - 1));
  return (flip & (whole - 1)) < size || other < self ? other : self;
}

// Compares bits, as CUDA does: a NaN matches itself, and 0.0 does not match -0.0.
template <class T>
KERNELWRIGHT_DEVICE LaneSet lanes_with_same(LaneSet among, const T& value, Site site) {
  static_assert(sizeof(T) <= 8, "only values of up to 64 bits can be matched");
  std::conditional_t<(sizeof(T) > 4), unsigned long long, unsigned> bits = 0;
  __builtin_memcpy(&bits, static_cast<const void*>(&value), sizeof(T));
  LaneSet mine = 0;
  for (LaneSet pending = lanes_where(among, true, site) & among; pending != 0;) {
    const bool is_same = bits == read_lane(among, bits, lowest_lane(pending), site);
    const LaneSet same = lanes_where(among, is_same, site) & among;
    if (is_same) mine = same;
    pending &= ~same;
  }
  return mine;
}

}  // namespace kernelwright_compat
#endif

#endif
