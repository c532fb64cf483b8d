// PTX's comparisons.
#ifndef KERNELWRIGHT_COMPAT_PTX_COMPARE_H
#define KERNELWRIGHT_COMPAT_PTX_COMPARE_H

#include "ptx_numbers.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

// An operand of the type that is compared, or one half of a pair.
template <class F>
KERNELWRIGHT_DEVICE auto compared(kw_bits bits) {
  constexpr kw_word type = element_of(F::source);
  if constexpr (is_real(type)) return number_of<type>(flushed<type, F::has(KW_FTZ)>(bits));
  else return static_cast<Integer<type>>(bits);
}

template <class F>
KERNELWRIGHT_DEVICE bool holds(kw_bits a, kw_bits b) {
  const auto x = compared<F>(a), y = compared<F>(b);
  if (x != x || y != y) return F::has(KW_EQU, KW_NEU, KW_LTU, KW_LEU, KW_GTU, KW_GEU, KW_NAN);
  return F::has(KW_EQ, KW_EQU)          ? x == y
         : F::has(KW_NE, KW_NEU)        ? x != y
         : F::has(KW_LT, KW_LTU, KW_LO) ? x < y
         : F::has(KW_LE, KW_LEU, KW_LS) ? x <= y
         : F::has(KW_GT, KW_GTU, KW_HI) ? x > y
         : F::has(KW_GE, KW_GEU, KW_HS) ? x >= y
                                        : F::has(KW_NUM);
}

template <class F>
KERNELWRIGHT_DEVICE bool combined(bool outcome, bool other) {
  return F::has(KW_AND) ? outcome && other : F::has(KW_OR) ? outcome || other : F::has(KW_XOR) ? outcome != other : outcome;
}

inline namespace instructions {

// The second result is that of a pair's upper halves, or else the opposite of the first. A single half has none.
KERNELWRIGHT_INSTRUCTION(auto, setp)(kw_bits a, kw_bits b, bool other = false) {
  const bool first = holds<F>(a, b), second = is_pair(F::type) ? holds<F>(a >> 16, b >> 16) : !first;
  if constexpr (F::type == KW_F16 || F::type == KW_BF16) return combined<F>(first, other);
  else return kw_list(combined<F>(first, other), combined<F>(second, other));
}

KERNELWRIGHT_INSTRUCTION(kw_bits, set)(kw_bits a, kw_bits b, bool other = false) {
  const auto mark = [other](kw_bits x, kw_bits y) -> kw_bits {
    if (!combined<F>(holds<F>(x, y), other)) return 0;
    if constexpr (is_real(F::type)) return bits_of<element_of(F::type)>(1.0f);
    else return ~0ull;
  };
  return on_elements<F::source>(mark, a, b);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, slct)(kw_bits a, kw_bits b, kw_bits c) { return compared<F>(c) >= 0 ? a : b; }

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
