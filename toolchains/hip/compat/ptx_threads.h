// PTX's special registers, and its instructions on a warp or a block. A warp has 32 lanes here under every warp model.
#ifndef KERNELWRIGHT_COMPAT_PTX_THREADS_H
#define KERNELWRIGHT_COMPAT_PTX_THREADS_H

#include "intrinsics.h"
#include "ptx.h"
#include "warp.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

KERNELWRIGHT_DEVICE Warp<WarpMask> warp_named(unsigned mask) { return {32, mask}; }

inline namespace instructions {

#define KERNELWRIGHT_REGISTER(name, value) \
  KERNELWRIGHT_SUPPLY kw_bits kw_ptx_##name() { return value; }
#define KERNELWRIGHT_COORDINATES(name, vector) \
  KERNELWRIGHT_REGISTER(name##_x, vector.x) KERNELWRIGHT_REGISTER(name##_y, vector.y) KERNELWRIGHT_REGISTER(name##_z, vector.z)
KERNELWRIGHT_COORDINATES(tid, threadIdx)
KERNELWRIGHT_COORDINATES(ntid, blockDim)
KERNELWRIGHT_COORDINATES(ctaid, blockIdx)
KERNELWRIGHT_COORDINATES(nctaid, gridDim)
KERNELWRIGHT_REGISTER(laneid, lane_id() & 31)
KERNELWRIGHT_REGISTER(warpid, rank_in_block() / 32)
KERNELWRIGHT_REGISTER(lanemask_eq, 1u << kw_ptx_laneid())
KERNELWRIGHT_REGISTER(lanemask_lt, (1u << kw_ptx_laneid()) - 1)
KERNELWRIGHT_REGISTER(lanemask_le, (2u << kw_ptx_laneid()) - 1)
KERNELWRIGHT_REGISTER(lanemask_ge, ~0u << kw_ptx_laneid())
KERNELWRIGHT_REGISTER(lanemask_gt, ~1u << kw_ptx_laneid())
KERNELWRIGHT_REGISTER(clock, static_cast<unsigned>(clock64()))
KERNELWRIGHT_REGISTER(clock64, clock64())
#undef KERNELWRIGHT_COORDINATES
#undef KERNELWRIGHT_REGISTER

// `limits` packs the last lane that may be read, and the mask of the lane's bits that choose its segment.
KERNELWRIGHT_INSTRUCTION(List<2>, shfl)(unsigned value, unsigned operand, unsigned limits, unsigned mask, KERNELWRIGHT_SITE) {
  const int self = lane_id() & 31, step = operand & 31, segment = limits >> 8 & 31;
  const int first = self & segment, limit = first | (limits & 31 & ~segment);
  const int other = F::has(KW_UP)     ? self - step
                    : F::has(KW_DOWN) ? self + step
                    : F::has(KW_BFLY) ? self ^ step
                                      : first | (step & ~segment);
  const bool is_within = F::has(KW_UP) ? other >= limit : other <= limit;
  return kw_list(read_lane(warp_named(mask).named(), value, start_of_run(32) + (is_within ? other : self), site), is_within);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, vote)(bool condition, unsigned mask, KERNELWRIGHT_SITE) {
  const auto warp = warp_named(mask);
  if (F::has(KW_ALL)) return warp.where(!condition, site) == 0;
  const auto in_favour = warp.where(condition, site);
  if (F::has(KW_UNI)) return (warp.where(!condition, site) == 0) | (in_favour == 0);
  return F::has(KW_ANY) ? in_favour != 0 : in_favour;
}

KERNELWRIGHT_INSTRUCTION(auto, match)(kw_bits value, unsigned mask, KERNELWRIGHT_SITE) {
  const auto warp = warp_named(mask);
  const kw_bits same = warp.as_mask(lanes_with_same(warp.named(), static_cast<typename F::Value>(value), site));
  if constexpr (F::has(KW_ANY)) {
    return same;
  } else {
    const bool all_match = same == warp.where(true, site);
    return kw_list(all_match ? same : 0, all_match);
  }
}

KERNELWRIGHT_INSTRUCTION(kw_bits, redux)(kw_bits value, unsigned mask, KERNELWRIGHT_SITE) {
  using T = typename F::Value;
  const auto combine = [](T a, T b) -> T {
    if (F::has(KW_MIN, KW_MAX)) return (a < b) == F::has(KW_MIN) ? a : b;
    return F::has(KW_AND) ? a & b : F::has(KW_OR) ? a | b : F::has(KW_XOR) ? a ^ b : static_cast<T>(0u + a + b);
  };
  return reduce_lanes(warp_named(mask), static_cast<T>(value), combine, site);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, activemask)(KERNELWRIGHT_SITE) {
  return warp_named(~0u).as_mask(lanes_where(those_together, true, site));
}

KERNELWRIGHT_INSTRUCTION(void, bar_warp)(unsigned mask, KERNELWRIGHT_SITE) { sync_lanes(warp_named(mask).named(), site); }

// With no count of threads a barrier is the whole block's, so its number does not matter.
KERNELWRIGHT_INSTRUCTION(void, bar)(KERNELWRIGHT_SITE) { sync_block(site); }

KERNELWRIGHT_INSTRUCTION(kw_bits, bar_red)(bool condition) {
  if constexpr (F::has(KW_POPC)) return __syncthreads_count(condition);
  else return (F::has(KW_AND) ? __syncthreads_and(condition) : __syncthreads_or(condition)) != 0;
}

KERNELWRIGHT_INSTRUCTION(void, nanosleep)(unsigned nanoseconds) { __nanosleep(nanoseconds); }
KERNELWRIGHT_INSTRUCTION(void, trap)() { __trap(); }

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
