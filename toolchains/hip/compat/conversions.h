// Conversions between float, double and the integers, with a stated rounding. HIP's are casts, which do not saturate,
// and HIP 5.2's ignore the direction.
#ifndef KERNELWRIGHT_COMPAT_CONVERSIONS_H
#define KERNELWRIGHT_COMPAT_CONVERSIONS_H

#include "saturation.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat {

template <class Real, class Integer>
KERNELWRIGHT_DEVICE Real from_integer(Integer value, Rounding rounding) {
  const Real nearest = static_cast<Real>(value);
  if (rounding == Rounding::rn) return nearest;
  constexpr Real past_highest = Real(2) * static_cast<Real>(1ull << (8 * sizeof value - 1 - std::is_signed<Integer>::value));
  if (nearest == past_highest) return settle(nearest, -1, rounding);
  const Integer back = static_cast<Integer>(nearest);
  return settle(nearest, (value > back) - (value < back), rounding);
}

}  // namespace kernelwright_compat

#define KERNELWRIGHT_TO_INTEGER(Real, word, Integer, mode)                                   \
  KERNELWRIGHT_INSTEAD Integer __##Real##2##word##_##mode(Real x) {                          \
    return kernelwright_compat::to_integer<Integer>(x, kernelwright_compat::Rounding::mode); \
  }
#define KERNELWRIGHT_BOTH_WAYS(Real, word, Integer, mode)                                   \
  KERNELWRIGHT_TO_INTEGER(Real, word, Integer, mode)                                        \
  KERNELWRIGHT_INSTEAD Real __##word##2##Real##_##mode(Integer x) {                         \
    return kernelwright_compat::from_integer<Real>(x, kernelwright_compat::Rounding::mode); \
  }
#define KERNELWRIGHT_WITH_INTEGERS(Real, mode)                                                     \
  KERNELWRIGHT_BOTH_WAYS(Real, int, int, mode) KERNELWRIGHT_BOTH_WAYS(Real, uint, unsigned, mode)  \
  KERNELWRIGHT_BOTH_WAYS(Real, ll, long long, mode) KERNELWRIGHT_BOTH_WAYS(Real, ull, unsigned long long, mode)
#define KERNELWRIGHT_ROUNDING(mode)                                                                \
  KERNELWRIGHT_WITH_INTEGERS(float, mode)                                                          \
  KERNELWRIGHT_WITH_INTEGERS(double, mode)                                                         \
  KERNELWRIGHT_INSTEAD float __double2float_##mode(double x) {                                     \
    const float nearest = static_cast<float>(x);                                                   \
    return kernelwright_compat::settle(nearest, x - nearest, kernelwright_compat::Rounding::mode); \
  }
KERNELWRIGHT_ROUNDING(rn)
KERNELWRIGHT_ROUNDING(rz)
KERNELWRIGHT_ROUNDING(ru)
KERNELWRIGHT_ROUNDING(rd)
#undef KERNELWRIGHT_ROUNDING
#undef KERNELWRIGHT_WITH_INTEGERS
#undef KERNELWRIGHT_BOTH_WAYS
#undef KERNELWRIGHT_TO_INTEGER

// A NaN loses to a number in fmaxf, so it becomes 0, and an AMD GPU needs one instruction for the two.
KERNELWRIGHT_INSTEAD float __saturatef(float x) {
#ifdef __HIP_DEVICE_COMPILE__
  return __builtin_fminf(__builtin_fmaxf(x, 0.0f), 1.0f);
#else
  return kernelwright_compat::clamp_to_unit(x);
#endif
}
#endif

#endif
