// The operations on lanes that the warp and group functions are made of, as the compatibility header of this name has
// them for an AMD GPU. 64 lanes model native warps.
#pragma once

#include "parts/base.h"
#include "threads.h"

#define KERNELWRIGHT_NATIVE_WARPS (KERNELWRIGHT_WARP_SIZE == 64)
#define KERNELWRIGHT_WARP_FUNCTION(name) __##name

namespace kernelwright_compat {

using kw_emulator::is_cooperative_launch;
using kw_emulator::lane_id;
using kw_emulator::Site;
using kw_emulator::sync_grid;
using LaneSet = kw_emulator::Lanes;

constexpr int wavefront_size = kw_emulator::warp_size;

inline int lanes_in_wavefront() { return wavefront_size; }
inline int warp_size() { return wavefront_size; }
inline unsigned rank_in_block() { return kw_emulator::rank_in_block; }

template <class T>
T read_lane(LaneSet among, const T& from, int lane, Site site) {
  kw_emulator::Word words[(sizeof(T) + 7) / 8] = {};
  __builtin_memcpy(words, static_cast<const void*>(__builtin_addressof(from)), sizeof(T));
  for (auto& word : words) word = kw_emulator::meet(kw_emulator::Operation::shuffle, among, word, site).of(lane);
  T result = from;
  __builtin_memcpy(static_cast<void*>(__builtin_addressof(result)), words, sizeof(T));
  return result;
}

inline LaneSet lanes_where(LaneSet among, bool condition, Site site) {
  const kw_emulator::Meeting meeting = kw_emulator::meet(kw_emulator::Operation::vote, among, condition, site);
  LaneSet lanes = 0;
  for (int lane = 0; lane < wavefront_size; ++lane) lanes |= meeting.of(lane) << lane;
  return lanes;
}

inline void sync_lanes(LaneSet among, Site site) { kw_emulator::meet(kw_emulator::Operation::sync, among, 0, site); }
inline void sync_block(Site site) { __syncthreads(site); }

inline void check_width(const char* what, int width, Site site) {
  if (width <= 0 || (width & (width - 1))) kw_emulator::fail(site, "%s must be a power of 2, and is %d", what, width);
}

}  // namespace kernelwright_compat
