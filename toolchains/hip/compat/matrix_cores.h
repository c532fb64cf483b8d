// A warp's product of tiles, in NVIDIA's layout, on AMD's matrix cores where they can compute it.
//
// Lane 4g + t holds a part of A's row g, and of row g + 8 if the tile has two halves; the same part of B's column g; and
// the sums in those rows at columns 2t and 2t + 1. A step is one register's worth of the depth from each of the four
// lanes. The order of the depth does not matter, as long as A and B agree on it.
#ifndef KERNELWRIGHT_COMPAT_MATRIX_CORES_H
#define KERNELWRIGHT_COMPAT_MATRIX_CORES_H

#include "matrix_mfma.h"

#ifdef KERNELWRIGHT_KERNELS
#if defined(KERNELWRIGHT_MAY_USE_CORES) && defined(__GFX11__) && KERNELWRIGHT_WAVEFRONT_SIZE == 32 && __clang_major__ >= 16
#define KERNELWRIGHT_WMMA
#endif

namespace kernelwright_compat::ptx {

KERNELWRIGHT_DEVICE LaneSet own_warp() { return run_of_lanes(start_of_run(32), 32); }

// `Bitwise` is the operation whose set bits a product of single bits counts.
template <kw_word A, kw_word B, int Halves, int Steps, kw_word Bitwise = KW_NONE>
struct Factors {
  using Register = std::conditional_t<A == KW_F64, kw_bits, unsigned>;
  using Sum = std::conditional_t<A == KW_F64, double, std::conditional_t<is_real(A), float, int>>;
  struct Rows { Register at[Steps][Halves]; } a;
  struct Column { Register at[Steps]; } b;
  struct Product { Sum at[Halves][2]; };

  template <kw_word Type>
  static KERNELWRIGHT_DEVICE Sum element(Register bits, int index) {
    constexpr int width = width_of(Type);
    if constexpr (is_real(Type)) return number_of<Type>(bits >> index * width);
    else return static_cast<Integer<is_signed(Type) ? KW_S32 : KW_U32>>(bits << (32 - width - index * width)) >> (32 - width);
  }

  static KERNELWRIGHT_DEVICE Sum with_dot(Sum sum, Register left, Register right) {
    if constexpr (A == KW_B1) {
      return sum + __builtin_popcount(Bitwise == KW_AND ? left & right : left ^ right);
    } else {
      for (int index = 0; index < 8 * int(sizeof(Register)) / width_of(A); ++index) sum += element<A>(left, index) * element<B>(right, index);
      return sum;
    }
  }

  // Adds the part of the depth that one lane of each four holds.
  KERNELWRIGHT_DEVICE void add_quarter(Product& product, int quarter, Site site) const {
    const Rows rows = read_lane(own_warp(), a, (lane_id() & ~3) + quarter, site);
    for (int side = 0; side < 2; ++side) {
      const Column column = read_lane(own_warp(), b, start_of_run(32) + 8 * (lane_id() & 3) + 4 * side + quarter, site);
      for (int step = 0; step < Steps; ++step) {
        for (int half = 0; half < Halves; ++half) {
          product.at[half][side] = with_dot(product.at[half][side], rows.at[step][half], column.at[step]);
        }
      }
    }
  }

  // Integers wrap around.
  static KERNELWRIGHT_DEVICE Sum plus(Sum left, Sum right) {
    if constexpr (is_real(A)) return left + right;
    else return static_cast<unsigned>(left) + right;
  }

#if defined(KERNELWRIGHT_MFMA) || defined(KERNELWRIGHT_WMMA)
  static constexpr bool fits_cores = A == B && (A == KW_F16 || A == KW_BF16 || A == KW_S8);
  static KERNELWRIGHT_DEVICE unsigned from_lane(unsigned bits, int lane) { return __builtin_amdgcn_ds_bpermute(lane << 2, bits); }
#endif

#ifdef KERNELWRIGHT_MFMA
  static constexpr int halves = Halves, steps = Steps;

  // Inlined, this would double the size of every product, and loops of them would no longer be unrolled.
  static __device__ __attribute__((noinline)) Product alone(Rows a, Column b) {
    Product product = {};
#pragma nounroll
    for (int quarter = 0; quarter < 4; ++quarter) Factors{a, b}.add_quarter(product, quarter, {});
    return product;
  }

  KERNELWRIGHT_DEVICE Product on_cores() const {
    unsigned column[2] = {};
    for (int step = 0; step < Steps; ++step) column[step] = from_lane(b.at[step], kw_mfma_lane_with_column());
    Product product;
    for (int half = 0; half < Halves; ++half) {
      unsigned row[2] = {};
      for (int step = 0; step < Steps; ++step) row[step] = from_lane(a.at[step][half], kw_mfma_lane_with_rows());
      const auto sums = bit_cast<Vector<unsigned, 4>>(kw_mfma_in_layout<A, Steps, Sum>(row[0], row[1], column[0], column[1], {}));
      for (int side = 0; side < 2; ++side) {
        // A conditional would become an index into the vector, at three times the cost.
        const unsigned kept = __builtin_amdgcn_perm(sums[2 + side], sums[side], kw_mfma_serves_second_warp() ? 0x07060504 : 0x03020100);
        product.at[half][side] = bit_cast<Sum>(from_lane(kept, kw_mfma_lane_with_sums()));
      }
    }
    return product;
  }
#endif

#ifdef KERNELWRIGHT_WMMA
  static KERNELWRIGHT_DEVICE Vector<Sum, 8> wmma(Vector<unsigned, 8> x, Vector<unsigned, 8> y) {
    constexpr Vector<Sum, 8> zero = {};
    if constexpr (A == KW_F16) {
      return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(bit_cast<Vector<_Float16, 16>>(x), bit_cast<Vector<_Float16, 16>>(y), zero);
    } else if constexpr (A == KW_BF16) {
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(bit_cast<Vector<short, 16>>(x), bit_cast<Vector<short, 16>>(y), zero);
    } else {
      const auto left = bit_cast<Vector<int, 8>>(x), right = bit_cast<Vector<int, 8>>(y);
      const auto first = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, left.lo, true, right.lo, zero, false);
      return Steps == 1 ? first : __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, left.hi, true, right.hi, first, false);
    }
  }

  // A WMMA wants a whole row and a whole column in each lane. They are so chosen that each sum ends in the lane that
  // wants it, among three that it does not.
  KERNELWRIGHT_DEVICE Product on_cores() const {
    const int lane = lane_id(), with_row = (lane & 1) << 4 | (lane & 6) << 1;
    Vector<unsigned, 8> row = {};
    for (int part = 0; part < 4 * Steps; ++part) {
      const unsigned upper = from_lane(a.at[part / 4][0], with_row + part % 4);
      const unsigned lower = from_lane(a.at[part / 4][Halves - 1], with_row + part % 4);
      row[part] = lane & 8 ? lower : upper;
    }
    Product product;
    for (int side = 0; side < 2; ++side) {
      Vector<unsigned, 8> column = {};
      for (int part = 0; part < 4 * Steps; ++part) column[part] = from_lane(b.at[part / 4], 8 * (lane & 3) + 4 * side + part % 4);
      const auto sums = wmma(row, column);
      for (int half = 0; half < Halves; ++half) {
        const auto four = half == 0 ? sums.lo : sums.hi;
        product.at[half][side] = lane & 8 ? (lane & 4 ? four[3] : four[2]) : (lane & 4 ? four[1] : four[0]);
      }
    }
    return product;
  }
#endif

  KERNELWRIGHT_DEVICE Product product(Site site) const {
#ifdef KERNELWRIGHT_WMMA
    if constexpr (fits_cores) return on_cores();
#endif
    Product product = {};
    for (int quarter = 0; quarter < 4; ++quarter) add_quarter(product, quarter, site);
    return product;
  }

  KERNELWRIGHT_DEVICE Product added_to(Product sums, Site site) const {
#ifdef KERNELWRIGHT_MFMA
    if constexpr (fits_cores) {
      unsigned x[2][2] = {}, y[2] = {};
      Sum z[2][2] = {};
      for (int step = 0; step < Steps; ++step) __builtin_memcpy(x[step], a.at[step], sizeof a.at[step]);
      __builtin_memcpy(y, b.at, sizeof b);
      __builtin_memcpy(z, sums.at, sizeof sums);
      const auto after = kw_mfma_anywhere<Factors>(x[0][0], x[0][1], x[1][0], x[1][1], y[0], y[1], z[0][0], z[0][1], z[1][0], z[1][1]);
      __builtin_memcpy(sums.at, &after, sizeof sums);
      return sums;
    }
#endif
    const Product added = product(site);
    for (int half = 0; half < Halves; ++half) {
      for (int side = 0; side < 2; ++side) sums.at[half][side] = plus(sums.at[half][side], added.at[half][side]);
    }
    return sums;
  }
};

KERNELWRIGHT_DEVICE int saturated_sum(int a, int b) {
  int sum;
  return __builtin_add_overflow(a, b, &sum) ? (a < 0 ? -__INT_MAX__ - 1 : __INT_MAX__) : sum;
}

}  // namespace kernelwright_compat::ptx
#undef KERNELWRIGHT_MAY_USE_CORES
#undef KERNELWRIGHT_MFMA
#undef KERNELWRIGHT_WMMA
#endif

#endif
