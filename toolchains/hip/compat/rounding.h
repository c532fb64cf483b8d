// Arithmetic with a stated rounding. A directed result is the nearest one, moved a step if the exact result lies on
// the wanted side of it. That needs IEEE arithmetic: no -ffast-math and no flushing of subnormals.
#ifndef KERNELWRIGHT_COMPAT_ROUNDING_H
#define KERNELWRIGHT_COMPAT_ROUNDING_H

#include "base.h"

#ifdef __HIPCC__
#include <cmath>

namespace kernelwright_compat {
namespace directed {

enum Direction { rz, ru, rd };

// `excess` has the sign of the exact result minus `nearest`. It is NaN when an operand was not finite.
template <class T>
KERNELWRIGHT_DEVICE T settle(T nearest, double excess, Direction direction) {
  using Bits = std::conditional_t<sizeof(T) == 4, int, long long>;
  const Bits bits = bit_cast<Bits>(nearest);
  const bool is_negative = bits < 0;
  const bool wants_larger_magnitude = direction == (is_negative ? rd : ru);
  const double outward = is_negative ? -excess : excess;
  if (wants_larger_magnitude) return outward > 0 ? bit_cast<T>(bits + 1) : nearest;
  return outward < 0 ? bit_cast<T>(bits - 1) : nearest;
}

template <class T>
KERNELWRIGHT_DEVICE T lost_in_sum(T a, T b) {
  KERNELWRIGHT_UNFUSED
  const bool a_is_larger = std::fabs(a) >= std::fabs(b);
  const T larger = a_is_larger ? a : b;
  const T smaller = a_is_larger ? b : a;
  return smaller - ((a + b) - larger);
}

// Rounding down is done as rounding the negation up, which also gives an exact zero its minus sign.
template <class T>
KERNELWRIGHT_DEVICE T add(T a, T b, Direction direction) {
  KERNELWRIGHT_UNFUSED
  if (direction == rd) return -settle(-a - b, lost_in_sum(-a, -b), ru);
  return settle(a + b, lost_in_sum(a, b), direction);
}

template <class T>
KERNELWRIGHT_DEVICE T subtract(T a, T b, Direction direction) { return add(a, -b, direction); }

// Here and below the operands are scaled to near 1, so that the residual cannot underflow.
template <class T>
KERNELWRIGHT_DEVICE T multiply(T a, T b, Direction direction) {
  KERNELWRIGHT_UNFUSED
  int a_exponent = 0, b_exponent = 0;
  const T x = std::frexp(a, &a_exponent), y = std::frexp(b, &b_exponent);
  const T nearest = a * b;
  return settle(nearest, std::fma(x, y, -std::ldexp(nearest, -a_exponent - b_exponent)), direction);
}

template <class T>
KERNELWRIGHT_DEVICE T divide(T a, T b, Direction direction) {
  int a_exponent = 0, b_exponent = 0;
  const T x = std::frexp(a, &a_exponent), y = std::frexp(b, &b_exponent);
  const T nearest = a / b;
  const T residual = std::fma(-std::ldexp(nearest, b_exponent - a_exponent), y, x);
  return settle(nearest, y < 0 ? -residual : residual, direction);
}

// A float's root is taken in double, since HIP's float root may be off in its last place.
template <class T>
KERNELWRIGHT_DEVICE T nearest_root(T a) { return static_cast<T>(std::sqrt(static_cast<double>(a))); }

template <class T>
KERNELWRIGHT_DEVICE T root(T a, Direction direction) {
  int exponent = 0;
  static_cast<void>(std::frexp(a, &exponent));
  const T nearest = nearest_root(a);
  const T scaled = std::ldexp(nearest, -(exponent / 2));
  return settle(nearest, std::fma(-scaled, scaled, std::ldexp(a, -(exponent / 2) * 2)), direction);
}

KERNELWRIGHT_DEVICE float multiply_add(float a, float b, float c, Direction direction) {
  KERNELWRIGHT_UNFUSED
  const float sign = direction == rd ? -1.0f : 1.0f;
  const float nearest = std::fma(sign * a, b, sign * c);
  const double product = static_cast<double>(sign * a) * b, addend = sign * c;  // Both exact.
  const double excess = ((product + addend) - nearest) + lost_in_sum(product, addend);
  return sign * settle(nearest, excess, direction == rd ? ru : direction);
}

}  // namespace directed
}  // namespace kernelwright_compat

#define KERNELWRIGHT_DIRECTED(T, name, parameters, operation, mode, ...)                               \
  template <class = void>                                                                              \
  KERNELWRIGHT_DEVICE T name##_##mode parameters {                                                     \
    return kernelwright_compat::directed::operation(__VA_ARGS__, kernelwright_compat::directed::mode); \
  }
#define KERNELWRIGHT_EACH_DIRECTION(T, name, parameters, operation, ...) \
  KERNELWRIGHT_DIRECTED(T, name, parameters, operation, rz, __VA_ARGS__) \
  KERNELWRIGHT_DIRECTED(T, name, parameters, operation, ru, __VA_ARGS__) \
  KERNELWRIGHT_DIRECTED(T, name, parameters, operation, rd, __VA_ARGS__)
// CUDA never fuses these into a multiply-add, which compensated sums rely on. HIP's may be fused, hence the rename.
#define KERNELWRIGHT_NEAREST(T, name, result) \
  template <class = void>                     \
  KERNELWRIGHT_DEVICE T name(T a, T b) {      \
    KERNELWRIGHT_UNFUSED                      \
    return result;                            \
  }
#define KERNELWRIGHT_ARITHMETIC(T, letter)                                    \
  KERNELWRIGHT_EACH_DIRECTION(T, __##letter##add, (T a, T b), add, a, b)      \
  KERNELWRIGHT_EACH_DIRECTION(T, __##letter##sub, (T a, T b), subtract, a, b) \
  KERNELWRIGHT_EACH_DIRECTION(T, __##letter##mul, (T a, T b), multiply, a, b) \
  KERNELWRIGHT_EACH_DIRECTION(T, __##letter##div, (T a, T b), divide, a, b)   \
  KERNELWRIGHT_EACH_DIRECTION(T, __##letter##rcp, (T a), divide, T(1), a)     \
  KERNELWRIGHT_EACH_DIRECTION(T, __##letter##sqrt, (T a), root, a)            \
  KERNELWRIGHT_NEAREST(T, kw_##letter##add_rn, a + b)                         \
  KERNELWRIGHT_NEAREST(T, kw_##letter##sub_rn, a - b)                         \
  KERNELWRIGHT_NEAREST(T, kw_##letter##mul_rn, a * b)

KERNELWRIGHT_ARITHMETIC(float, f)
KERNELWRIGHT_ARITHMETIC(double, d)
KERNELWRIGHT_EACH_DIRECTION(float, __fmaf, (float a, float b, float c), multiply_add, a, b, c)
KERNELWRIGHT_EACH_DIRECTION(float, __fmaf_ieee, (float a, float b, float c), multiply_add, a, b, c)

template <class = void>
KERNELWRIGHT_DEVICE float __fmaf_ieee_rn(float a, float b, float c) { return std::fma(a, b, c); }

template <class = void>
KERNELWRIGHT_DEVICE float kw_fsqrt_rn(float a) { return kernelwright_compat::directed::nearest_root(a); }

#undef KERNELWRIGHT_ARITHMETIC
#undef KERNELWRIGHT_NEAREST
#undef KERNELWRIGHT_EACH_DIRECTION
#undef KERNELWRIGHT_DIRECTED
#endif

#endif
