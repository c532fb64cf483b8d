// The directions of rounding, and conversions to integers that saturate as CUDA's do.
#ifndef KERNELWRIGHT_COMPAT_SATURATION_H
#define KERNELWRIGHT_COMPAT_SATURATION_H

#include "base.h"

#ifdef __cplusplus
namespace kernelwright_compat {

enum class Rounding { rn, rz, ru, rd };

// Moves `nearest` a step if the exact result lies on the wanted side of it. `excess` has the sign of the exact result
// minus `nearest`, and is NaN when an operand was not finite.
template <class Real, class Excess>
KERNELWRIGHT_ANYWHERE Real settle(Real nearest, Excess excess, Rounding rounding) {
  using Bits = typename std::conditional<sizeof(Real) == 4, int, long long>::type;
  if (rounding == Rounding::rn) return nearest;
  const Bits bits = bit_cast<Bits>(nearest);
  const bool is_negative = bits < 0;
  const Excess outward = is_negative ? -excess : excess;
  if (rounding == (is_negative ? Rounding::rd : Rounding::ru)) return outward > 0 ? bit_cast<Real>(bits + 1) : nearest;
  return outward < 0 ? bit_cast<Real>(bits - 1) : nearest;
}

KERNELWRIGHT_ANYWHERE float whole_number(float value, Rounding rounding) {
  return rounding == Rounding::rn   ? __builtin_rintf(value)
         : rounding == Rounding::ru ? __builtin_ceilf(value)
         : rounding == Rounding::rd ? __builtin_floorf(value)
                                    : value;  // The cast that follows truncates.
}

KERNELWRIGHT_ANYWHERE double whole_number(double value, Rounding rounding) {
  return rounding == Rounding::rn   ? __builtin_rint(value)
         : rounding == Rounding::ru ? __builtin_ceil(value)
         : rounding == Rounding::rd ? __builtin_floor(value)
                                    : value;
}

// NaN gives 0, except that from a double or to 64 bits it gives the top bit alone.
template <class Integer, class Real>
KERNELWRIGHT_ANYWHERE Integer to_integer(Real value, Rounding rounding) {
  constexpr bool is_signed = std::is_signed<Integer>::value;
  constexpr int bits = 8 * sizeof(Integer);
  constexpr Integer highest = static_cast<Integer>(~0ull >> (64 - bits + is_signed));
  constexpr Integer lowest = is_signed ? static_cast<Integer>(~highest) : 0;
  constexpr Integer for_nan = static_cast<Integer>(bits == 64 || sizeof(Real) == 8 ? 1ull << (bits - 1) : 0);
  Real whole = whole_number(value, rounding);
#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
  // The GPU's own conversion to 32 bits saturates and takes NaN to 0. The optimiser, to which an overflow is
  // undefined, must only be kept from knowing the operand.
  if (bits <= 32 && !__builtin_constant_p(whole)) {
    using Word = typename std::conditional<is_signed, int, unsigned>::type;
    asm("" : "+v"(whole));
    const Word word = static_cast<Word>(whole);
    if (for_nan != 0 && value != value) return for_nan;
    return word > Word(highest) ? highest : word < Word(lowest) ? lowest : static_cast<Integer>(word);
  }
#endif
  if (value != value) return for_nan;
  if (whole >= static_cast<Real>(highest)) return highest;
  return whole <= static_cast<Real>(lowest) ? lowest : static_cast<Integer>(whole);
}

// NaN becomes 0.
template <class Real>
KERNELWRIGHT_ANYWHERE Real clamp_to_unit(Real value) {
  return value > Real(1) ? Real(1) : value > Real(0) ? value : Real(0);
}

}  // namespace kernelwright_compat
#endif

#endif
