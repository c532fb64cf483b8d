// The layout in which one MFMA serves both warps of a wavefront, for matrix_cores.h and for kernelwright's matrix pass.
//
// The pass has clang optimise a unit while the functions named kw_mfma_ stay calls. It then calls them as it needs, and
// has them inlined. Without it they are inlined at once, and each product moves its factors and its sums between lanes.
#ifndef KERNELWRIGHT_COMPAT_MATRIX_MFMA_H
#define KERNELWRIGHT_COMPAT_MATRIX_MFMA_H

#include "lanes.h"
#include "ptx_numbers.h"

#if defined(KERNELWRIGHT_KERNELS) && defined(__HIP_DEVICE_COMPILE__) && !defined(KERNELWRIGHT_NO_MATRIX_CORES)
#define KERNELWRIGHT_MAY_USE_CORES

namespace kernelwright_compat::ptx {

template <class T, int Length>
using Vector = T __attribute__((ext_vector_type(Length)));

#if defined(__gfx90a__) || defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__)
#define KERNELWRIGHT_MFMA
#ifdef KERNELWRIGHT_MATRIX_PASS
#define KERNELWRIGHT_FOR_THE_PASS static __device__ __attribute__((used, noinline, const))
#else
#define KERNELWRIGHT_FOR_THE_PASS KERNELWRIGHT_DEVICE
#endif

// An MFMA's 16 rows take the columns of both warps, and its 16 columns take eight rows of each. Half of its sums mix the
// two warps, and are dropped. The rows are so ordered that a lane ends with the pair of sums that one lane wants: the
// lane from which it took its part of A. Each of these three names the lane to read.
KERNELWRIGHT_FOR_THE_PASS int kw_mfma_lane_with_rows() { return (lane_id() & 15) << 2 | lane_id() >> 4; }
KERNELWRIGHT_FOR_THE_PASS int kw_mfma_lane_with_sums() { return lane_id() >> 2 | (lane_id() & 3) << 4; }
KERNELWRIGHT_FOR_THE_PASS int kw_mfma_lane_with_column() {
  return (lane_id() & 2) << 4 | (lane_id() & 12) << 1 | (lane_id() & 1) << 2 | lane_id() >> 4;
}

KERNELWRIGHT_FOR_THE_PASS bool kw_mfma_serves_second_warp() { return lane_id() & 8; }

// An MFMA reads and writes all 64 lanes, active or not, so a warp that is here alone must do without.
KERNELWRIGHT_FOR_THE_PASS bool kw_mfma_has_every_lane() { return __builtin_amdgcn_read_exec() == ~0ull; }

#ifdef KERNELWRIGHT_MATRIX_PASS
// Whether the pass's version of a kernel may run. Besides every lane, it needs rows of threads that do not split a warp.
KERNELWRIGHT_FOR_THE_PASS bool kw_mfma_suits_fast_version() {
  return __builtin_amdgcn_ballot_w64(__builtin_amdgcn_workitem_id_x() % 32 == lane_id() % 32) == ~0ull;
}

// Another lane's threadIdx.x there, as arithmetic in which clang can find the distances between addresses.
KERNELWRIGHT_FOR_THE_PASS unsigned kw_mfma_thread_of(unsigned lane) {
  const int own = __builtin_amdgcn_workitem_id_x(), first = __builtin_amdgcn_readlane(own, 0), second = __builtin_amdgcn_readlane(own, 32);
  return ((lane & 32 ? second : first) & (1024 - 32)) | (lane & 31);
}
#endif

// Its sums are the two that are right if the lane serves the first warp, and then the two for the second.
template <kw_word Type, int Steps, class Sum>
KERNELWRIGHT_FOR_THE_PASS Vector<Sum, 4> kw_mfma_in_layout(unsigned a0, unsigned a1, unsigned b0, unsigned b1, Vector<Sum, 4> sums) {
  const Vector<unsigned, 2> x = {b0, b1}, y = {a0, a1};
  if constexpr (Type == KW_F16) {
    return __builtin_amdgcn_mfma_f32_16x16x16f16(bit_cast<Vector<_Float16, 4>>(x), bit_cast<Vector<_Float16, 4>>(y), sums, 0, 0, 0);
  } else if constexpr (Type == KW_BF16) {
    return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(bit_cast<Vector<short, 4>>(x), bit_cast<Vector<short, 4>>(y), sums, 0, 0, 0);
  } else {
#ifdef __gfx90a__
    const auto first = __builtin_amdgcn_mfma_i32_16x16x16i8(b0, a0, sums, 0, 0, 0);
    return Steps == 1 ? first : __builtin_amdgcn_mfma_i32_16x16x16i8(b1, a1, first, 0, 0, 0);
#else
    return __builtin_amdgcn_mfma_i32_16x16x32_i8(bit_cast<long>(x), bit_cast<long>(y), sums, 0, 0, 0);
#endif
  }
}

// As separate members, which no step of clang's takes for a vector.
template <class Sum>
struct FourSums { Sum upper_left, upper_right, lower_left, lower_right; };

// A whole product in NVIDIA's layout. The registers that a shape lacks are zero.
template <class Factors, class Sum>
KERNELWRIGHT_FOR_THE_PASS FourSums<Sum> kw_mfma_anywhere(unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1,
                                                         Sum c0, Sum c1, Sum c2, Sum c3) {
  const unsigned a[2][2] = {{a0, a1}, {a2, a3}}, b[2] = {b0, b1};
  Factors factors;
  for (int step = 0; step < Factors::steps; ++step) {
    factors.b.at[step] = b[step];
    for (int half = 0; half < Factors::halves; ++half) factors.a.at[step][half] = a[step][half];
  }
  const auto product = __builtin_expect(kw_mfma_has_every_lane(), true) ? factors.on_cores() : Factors::alone(factors.a, factors.b);
  const Sum *upper = product.at[0], *lower = product.at[Factors::halves - 1];
  return {Factors::plus(c0, upper[0]), Factors::plus(c1, upper[1]), Factors::plus(c2, lower[0]), Factors::plus(c3, lower[1])};
}
#undef KERNELWRIGHT_FOR_THE_PASS
#endif

}  // namespace kernelwright_compat::ptx
#endif

#endif
