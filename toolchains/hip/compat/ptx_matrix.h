// PTX's instructions on matrices that a warp holds.
#ifndef KERNELWRIGHT_COMPAT_PTX_MATRIX_H
#define KERNELWRIGHT_COMPAT_PTX_MATRIX_H

#include "matrix_cores.h"
#include "ptx_memory.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

// Of the 8 by 8 matrices in memory, lane 8m + r has the address of row r of matrix m.
template <class F>
KERNELWRIGHT_DEVICE char* row_in_memory(kw_bits address, int matrix, int row, Site site) {
  const auto offset = static_cast<unsigned>(F::has(KW_SHARED, KW_SHARED_CTA) ? address : __cvta_generic_to_shared(reinterpret_cast<void*>(address)));
  return static_cast<char*>(__cvta_shared_to_generic(read_lane(own_warp(), offset, start_of_run(32) + 8 * matrix + row, site)));
}

// Halves come two to a register.
template <kw_word Type, int Length>
KERNELWRIGHT_DEVICE auto sum_at(const List<Length>& sums, int index) {
  if constexpr (Type == KW_F16) return static_cast<float>(number_of<Type>(sums.items[index / 2] >> index % 2 * 16));
  else if constexpr (is_real(Type)) return number_of<Type>(sums.items[index]);
  else return static_cast<int>(sums.items[index]);
}

template <kw_word Type, class Sum, int Count>
KERNELWRIGHT_DEVICE auto in_registers(const Sum (&sums)[Count]) {
  List<Type == KW_F16 ? Count / 2 : Count> registers = {};
  for (int index = 0; index < Count; ++index) {
    if constexpr (Type == KW_F16) registers.items[index / 2] |= bits_of<Type>(sums[index]) << index % 2 * 16;
    else if constexpr (is_real(Type)) registers.items[index] = bits_of<Type>(sums[index]);
    else registers.items[index] = sums[index];
  }
  return registers;
}

inline namespace instructions {

KERNELWRIGHT_INSTRUCTION(List<F::length>, ldmatrix)(kw_bits address, KERNELWRIGHT_SITE) {
  const int group = lane_id() >> 2 & 7, pair = lane_id() & 3;
  List<F::length> loaded = {};
  sync_lanes(own_warp(), site);
  for (int matrix = 0; matrix < F::length; ++matrix) {
    if constexpr (F::has(KW_TRANS)) {
      for (int side = 0; side < 2; ++side) {
        const char* row = row_in_memory<F>(address, matrix, 2 * pair + side, site);
        loaded.items[matrix] |= static_cast<kw_bits>(reinterpret_cast<const Packet<2>::Type*>(row)[group][0]) << 16 * side;
      }
    } else {
      loaded.items[matrix] = reinterpret_cast<const Packet<4>::Type*>(row_in_memory<F>(address, matrix, group, site))[pair][0];
    }
  }
  sync_lanes(own_warp(), site);
  return loaded;
}

KERNELWRIGHT_INSTRUCTION(kw_bits, movmatrix)(unsigned pair, KERNELWRIGHT_SITE) {
  const int column = lane_id() >> 2 & 7, holder = start_of_run(32) + 8 * (lane_id() & 3) + column / 2, shift = column % 2 * 16;
  const unsigned low = read_lane(own_warp(), pair, holder, site), high = read_lane(own_warp(), pair, holder + 4, site);
  return (low >> shift & 0xffff) | high >> shift << 16;
}

KERNELWRIGHT_INSTRUCTION(void, stmatrix)(kw_bits address, given<List<F::length>> stored, KERNELWRIGHT_SITE) {
  sync_lanes(own_warp(), site);
  for (int matrix = 0; matrix < F::length; ++matrix) {
    const kw_bits pair = F::has(KW_TRANS) ? kw_ptx_movmatrix(stored.items[matrix], site) : stored.items[matrix];
    char* row = row_in_memory<F>(address, matrix, lane_id() >> 2 & 7, site);
    reinterpret_cast<Packet<4>::Type*>(row)[lane_id() & 3] = Packet<4>::Type{static_cast<unsigned>(pair)};
  }
  sync_lanes(own_warp(), site);
}

template <kw_word... Words, int OfA, int Steps, int OfC>
KERNELWRIGHT_DEVICE auto kw_ptx_mma(List<OfA> a, List<Steps> b, List<OfC> c, KERNELWRIGHT_SITE) {
  using F = Form<Words...>;
  constexpr int halves = OfA / Steps;
  Factors<F::type_at(1), F::type_at(2), halves, Steps, F::has(KW_AND) ? KW_AND : KW_XOR> factors;
  for (int index = 0; index < OfA; ++index) factors.a.at[index / halves][index % halves] = a.items[index];
  for (int step = 0; step < Steps; ++step) factors.b.at[step] = b.items[step];
  constexpr bool saturates = F::has(KW_SATFINITE);
  typename decltype(factors)::Product before = {};
  for (int index = 0; index < 2 * halves && !saturates; ++index) before.at[index / 2][index % 2] = sum_at<F::type_at(3)>(c, index);
  const auto after = factors.added_to(before, site);
  typename decltype(factors)::Sum sums[2 * halves];
  for (int index = 0; index < 2 * halves; ++index) {
    sums[index] = after.at[index / 2][index % 2];
    if constexpr (saturates) sums[index] = saturated_sum(sum_at<F::type_at(3)>(c, index), sums[index]);
  }
  return in_registers<F::type>(sums);
}

// Volta's shape: four products at once, each in lanes 4p to 4p + 3 and the four that are 16 above them.
template <kw_word... Words, int OfC>
KERNELWRIGHT_DEVICE auto kw_ptx_mma_in_octets(List<2> a, List<2> b, List<OfC> c, KERNELWRIGHT_SITE) {
  using F = Form<Words...>;
  const int lane = lane_id(), first = lane & ~19, upper = lane >> 2 & 4;
  // A lane holds four elements along the depth, or else four across it.
  const auto element = [&](List<2> own, bool is_along, int line, int depth) __attribute__((always_inline)) {
    const kw_bits four = read_lane(own_warp(), kw_ptx_pack<KW_B64>(own), first + (line & 4) * 4 + (is_along ? line & 3 : depth), site);
    return static_cast<float>(number_of<KW_F16>(four >> 16 * (is_along ? depth : line & 3)));
  };
  float sums[8];
  for (int index = 0; index < 8; ++index) {
    const int row = upper + (F::type == KW_F16 ? lane & 3 : (lane & 1) + (index & 2));
    const int column = F::type == KW_F16 ? index : (index & 5) + (lane & 2);
    if constexpr (F::type == F::type_at(3)) {
      sums[index] = sum_at<F::type>(c, index);
    } else {
      const List<4> whole_row = read_lane(own_warp(), c, (lane & ~3) + (row & 3), site);
      sums[index] = lane & 2 ? sum_at<KW_F16>(whole_row, index | 2) : sum_at<KW_F16>(whole_row, index & 5);
    }
    for (int depth = 0; depth < 4; ++depth) {
      const float left = element(a, F::has(KW_ROW_ROW, KW_ROW_COL), row, depth);
      sums[index] += left * element(b, F::has(KW_ROW_COL, KW_COL_COL), column, depth);
    }
  }
  return in_registers<F::type>(sums);
}

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
