// The small functions of CUB's util_*.cuh that hipCUB lacks.
#ifndef KERNELWRIGHT_COMPAT_CUB_HELPERS_H
#define KERNELWRIGHT_COMPAT_CUB_HELPERS_H

#include "cub_warps.h"
#include "cuda_arch.h"
#include "cuda_std.h"
#include "rounding.h"

#if defined(__HIPCC__) && __has_include(<hipcub/hipcub.hpp>)
#include <hipcub/hipcub.hpp>

#define KERNELWRIGHT_CUB_LOG_WARP_THREADS(unused) (kw_warpSize == 64 ? 6 : 5)
#define KERNELWRIGHT_CUB_WARP_THREADS(unused) kw_warpSize
#define KERNELWRIGHT_CUB_PTX_LOG_WARP_THREADS KERNELWRIGHT_CUB_LOG_WARP_THREADS(0)
// These only choose paddings, so CUB's own numbers give the same layouts and results.
#define KERNELWRIGHT_CUB_LOG_SMEM_BANKS(unused) 5
#define KERNELWRIGHT_CUB_SMEM_BANKS(unused) 32
#define KERNELWRIGHT_CUB_PTX_LOG_SMEM_BANKS 5
#define KERNELWRIGHT_CUB_PTX_SMEM_BANKS 32

BEGIN_HIPCUB_NAMESPACE

// hipCUB has this for its older bfloat16 alone. A project's own specialisation still wins.
template <class T>
struct FpLimits {
  static KERNELWRIGHT_ANYWHERE T Max() { return kernelwright_compat::Limits<T>::max(); }
  static KERNELWRIGHT_ANYWHERE T Lowest() { return kernelwright_compat::Limits<T>::lowest(); }
};

// Devices. The first two answer -1 where the runtime fails.

template <class = void>
int CurrentDevice() {
  int device = -1;
  return hipGetDevice(&device) == hipSuccess ? device : -1;
}

template <class = void>
int DeviceCount() {
  int count = -1;
  return hipGetDeviceCount(&count) == hipSuccess ? count : -1;
}

template <class = void>
int DeviceCountUncached() { return DeviceCount(); }

template <class = void>
int DeviceCountCachedValue() { return DeviceCount(); }

// Makes a device the current one for as long as it lives.
class SwitchDevice {
 public:
  explicit SwitchDevice(int device) : before_(CurrentDevice()), is_other_(device != before_) {
    if (is_other_) static_cast<void>(hipSetDevice(device));
  }
  ~SwitchDevice() {
    if (is_other_) static_cast<void>(hipSetDevice(before_));
  }

 private:
  int before_;
  bool is_other_;
};

// Both give the value that __CUDA_ARCH__ has in this unit's kernels, so that the host picks the path that they took.
// They are static because that value can differ from unit to unit.
#define KERNELWRIGHT_VERSION(name)                                        \
  static inline hipError_t name(int& version, int /* device */ = 0) { \
    version = KERNELWRIGHT_CUDA_LEVEL;                                    \
    return hipSuccess;                                                    \
  }
KERNELWRIGHT_VERSION(PtxVersion)
KERNELWRIGHT_VERSION(PtxVersionUncached)
KERNELWRIGHT_VERSION(SmVersion)
KERNELWRIGHT_VERSION(SmVersionUncached)
#undef KERNELWRIGHT_VERSION

template <class = void>
hipError_t SyncStream(hipStream_t stream) { return hipStreamSynchronize(stream); }

// CUB waits here only in a build for debugging it.
template <class = void>
hipError_t DebugSyncStream(hipStream_t) { return hipSuccess; }

// The host and every GPU that HIP supports share one address space.
template <class = void>
hipError_t HasUVA(bool& has_one_address_space) {
  has_one_address_space = true;
  return hipSuccess;
}

template <class Kernel>
hipError_t MaxSmOccupancy(int& blocks, Kernel kernel, int threads, int dynamic_shared_bytes = 0) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reinterpret_cast<const void*>(kernel), threads,
                                                      dynamic_shared_bytes);
}

template <class>
__global__ void EmptyKernel() {}

// Tile sizes: how many items of another size take the room of so many of 4 or 8 bytes.

constexpr KERNELWRIGHT_ANYWHERE int AtLeastOneAndAtMost(int most, int items) { return items < 1 ? 1 : items < most ? items : most; }

template <class = void>
constexpr KERNELWRIGHT_ANYWHERE int Nominal4BItemsToItemsCombined(int items, int bytes) {
  return AtLeastOneAndAtMost(items, items * 8 / bytes);
}
template <class T>
constexpr KERNELWRIGHT_ANYWHERE int Nominal4BItemsToItems(int items) { return AtLeastOneAndAtMost(items, items * 4 / sizeof(T)); }
template <class T>
constexpr KERNELWRIGHT_ANYWHERE int Nominal8BItemsToItems(int items) {
  return AtLeastOneAndAtMost(items, (items * 8 + sizeof(T) - 1) / sizeof(T));
}

// Single instructions.

KERNELWRIGHT_SUPPLY int CTA_SYNC_AND(int vote) { return __syncthreads_and(vote); }
KERNELWRIGHT_SUPPLY int CTA_SYNC_OR(int vote) { return __syncthreads_or(vote); }
KERNELWRIGHT_SUPPLY float FMUL_RZ(float a, float b) { return __fmul_rz(a, b); }
KERNELWRIGHT_SUPPLY float FFMA_RZ(float a, float b, float c) { return __fmaf_rz(a, b, c); }
KERNELWRIGHT_SUPPLY void ThreadTrap() { __builtin_trap(); }

KERNELWRIGHT_SUPPLY unsigned SHFL_IDX_SYNC(unsigned word, int lane, unsigned mask) {
  return ShuffleIndex<kw_warpSize>(word, lane, mask);
}

// The lanes of the caller's warp whose labels agree with its own in their lowest bits.
template <int Bits, int Lanes = kw_warpSize>
KERNELWRIGHT_DEVICE kernelwright_compat::WholeWarpMask MatchAny(unsigned label) {
  auto same = kernelwright_compat::ballot_of_warp(true, {});
  for (int bit = 0; bit < Bits; ++bit) {
    const auto set = kernelwright_compat::ballot_of_warp(label >> bit & 1, {});
    same &= (label >> bit & 1) ? set : ~set;
  }
  return same & kernelwright_compat::run_of_lanes(0, Lanes);
}

END_HIPCUB_NAMESPACE
#endif

#endif
