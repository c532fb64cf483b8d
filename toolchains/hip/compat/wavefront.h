// The few operations on lanes that all the warp and group functions are made of, on an AMD GPU. The emulator has a
// header with the same functions. `among` names the lanes that must take part: the emulator waits for them, while
// here the lanes that have taken the same path are together already.
#ifndef KERNELWRIGHT_COMPAT_WAVEFRONT_H
#define KERNELWRIGHT_COMPAT_WAVEFRONT_H

#include "base.h"
#include "warp_model.h"

#ifdef __HIPCC__
// HIP has the warp functions' names, with other meanings.
#define KERNELWRIGHT_WARP_FUNCTION(name) kw_##name
// A last parameter, by which the emulator tells where a call is.
#define KERNELWRIGHT_SITE ::kernelwright_compat::Site site = {}

namespace kernelwright_compat {

struct Site {};
using LaneSet = unsigned long long;

constexpr int wavefront_size = KERNELWRIGHT_WAVEFRONT_SIZE;

// Unlike that constant, this is right for SPIR-V and under -mwavefrontsize64 too.
KERNELWRIGHT_DEVICE int lanes_in_wavefront() {
#ifdef KERNELWRIGHT_WAVEFRONT_IS_KNOWN
  return wavefront_size;
#else
  return __builtin_amdgcn_wavefrontsize();
#endif
}

KERNELWRIGHT_DEVICE int warp_size() { return kw_warpSize; }

KERNELWRIGHT_DEVICE int lane_id() {
  const unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  return static_cast<int>(lanes_in_wavefront() == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0u, low));
}

KERNELWRIGHT_DEVICE unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

// Gives `from` as it is in another lane. It goes by reference, since a value that only that lane has set must not
// count as undefined behaviour.
template <class T>
KERNELWRIGHT_DEVICE T read_lane(LaneSet /* among */, const T& from, int lane, Site) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, static_cast<const void*>(__builtin_addressof(from)), sizeof(T));
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(lane << 2, word);
  T result = from;
  __builtin_memcpy(static_cast<void*>(__builtin_addressof(result)), words, sizeof(T));
  return result;
}

// The lanes for which the condition holds. They may be more than `among`.
KERNELWRIGHT_DEVICE LaneSet lanes_where(LaneSet /* among */, bool condition, Site) { return __ballot(condition); }

// Lanes run in step, so only the order of memory accesses and of the compiler's scheduling needs enforcing.
KERNELWRIGHT_DEVICE void sync_lanes(LaneSet /* among */, Site) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

KERNELWRIGHT_DEVICE void sync_block(Site) { __syncthreads(); }
KERNELWRIGHT_DEVICE void sync_grid(Site) { __ockl_grid_sync(); }
KERNELWRIGHT_DEVICE bool is_cooperative_launch() { return __ockl_grid_is_valid(); }

// Only the emulator checks that a shuffle's width, or a tile's size, is a power of 2.
KERNELWRIGHT_DEVICE void check_width(const char* /* what */, int /* width */, Site) {}

}  // namespace kernelwright_compat
#endif

#endif
