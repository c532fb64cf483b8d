// Which lanes a CUDA mask names on a wavefront of 32 or 64, and how a value is read from another lane.
#ifndef KERNELWRIGHT_COMPAT_LANES_H
#define KERNELWRIGHT_COMPAT_LANES_H

#include "base.h"

#ifdef __HIPCC__

// Passing a variable that only the source lane has set is idiomatic, and must not count as undefined behaviour.
#if __has_attribute(maybe_undef)
#define KERNELWRIGHT_MAYBE_UNSET __attribute__((maybe_undef))
#else
#define KERNELWRIGHT_MAYBE_UNSET
#endif

namespace kernelwright_compat {

using LaneSet = unsigned long long;

#ifdef KERNELWRIGHT_WARPS_OF_32
constexpr bool warps_of_32 = true;
using WarpMask = unsigned;
#else
constexpr bool warps_of_32 = false;
using WarpMask = LaneSet;
#endif

KERNELWRIGHT_DEVICE int lane_id() { return static_cast<int>(__lane_id()); }

KERNELWRIGHT_DEVICE int lowest_lane(LaneSet lanes) { return __builtin_ctzll(lanes); }

// The lanes that act as the caller's warp in one call: the wavefront, or the caller's 32 lanes of it.
struct Warp {
  int first;
  int size;
  LaneSet named;  // Those that the mask names, by their place in the wavefront.

  KERNELWRIGHT_DEVICE LaneSet every_lane() const { return (~0ull >> (64 - size)) << first; }
  KERNELWRIGHT_DEVICE LaneSet where(bool condition) const { return __ballot(condition) & named; }
  KERNELWRIGHT_DEVICE WarpMask as_mask(LaneSet lanes) const { return static_cast<WarpMask>(lanes >> first); }
};

template <class Mask>
KERNELWRIGHT_DEVICE Warp warp_of(Mask mask) {
  const bool is_wide = sizeof(Mask) > 4;
  const LaneSet bits = is_wide ? static_cast<LaneSet>(mask) : static_cast<unsigned>(mask);
  // A wide mask with an empty upper half may be the result of a ballot within 32 lanes, so it is read as one.
  // For the lanes that it names the two readings agree.
  const bool spans_wavefront = is_wide ? bits >> 32 != 0 : bits == 0xffffffffu;
  if (warpSize == 64 && spans_wavefront && !warps_of_32) return {0, 64, is_wide ? bits : ~0ull};
  const int first = warpSize == 64 ? lane_id() & 32 : 0;
  return {first, 32, (bits & 0xffffffffu) << first};
}

// Passes a value of any plain type through `move`, which handles one int.
template <class T, class Move>
KERNELWRIGHT_DEVICE T move_by_words(T value, Move move) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
  for (int& word : words) word = move(word);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T>
KERNELWRIGHT_DEVICE T read_lane(T value, int lane) {
  return move_by_words(value, [lane](int word) { return __shfl(word, lane, warpSize); });
}

// Lanes run in step, so only the order of memory accesses and of the compiler's scheduling needs enforcing.
KERNELWRIGHT_DEVICE void sync_wavefront() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace kernelwright_compat
#endif

#endif
