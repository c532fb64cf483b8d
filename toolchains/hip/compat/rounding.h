// Arithmetic with a stated rounding. A directed result is the nearest one, moved a step if the exact result lies on
// the wanted side of it. That needs IEEE arithmetic: no -ffast-math and no flushing of subnormals.
#ifndef KERNELWRIGHT_COMPAT_ROUNDING_H
#define KERNELWRIGHT_COMPAT_ROUNDING_H

#include "saturation.h"

#ifdef KERNELWRIGHT_KERNELS
#include <cmath>

namespace kernelwright_compat {
namespace directed {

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
KERNELWRIGHT_DEVICE T add(T a, T b, Rounding direction) {
  KERNELWRIGHT_UNFUSED
  if (direction == Rounding::rd) return -settle(-a - b, lost_in_sum(-a, -b), Rounding::ru);
  return settle(a + b, lost_in_sum(a, b), direction);
}

template <class T>
KERNELWRIGHT_DEVICE T subtract(T a, T b, Rounding direction) { return add(a, -b, direction); }

// Here and below the operands are scaled to near 1, so that the residual cannot underflow.
template <class T>
KERNELWRIGHT_DEVICE T multiply(T a, T b, Rounding direction) {
  KERNELWRIGHT_UNFUSED
  int a_exponent = 0, b_exponent = 0;
  const T x = std::frexp(a, &a_exponent), y = std::frexp(b, &b_exponent);
  const T nearest = a * b;
  return settle(nearest, std::fma(x, y, -std::ldexp(nearest, -a_exponent - b_exponent)), direction);
}

template <class T>
KERNELWRIGHT_DEVICE T divide(T a, T b, Rounding direction) {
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
KERNELWRIGHT_DEVICE T root(T a, Rounding direction) {
  int exponent = 0;
  static_cast<void>(std::frexp(a, &exponent));
  const T nearest = nearest_root(a);
  const T scaled = std::ldexp(nearest, -(exponent / 2));
  return settle(nearest, std::fma(-scaled, scaled, std::ldexp(a, -(exponent / 2) * 2)), direction);
}

KERNELWRIGHT_DEVICE float multiply_add(float a, float b, float c, Rounding direction) {
  KERNELWRIGHT_UNFUSED
  const float sign = direction == Rounding::rd ? -1.0f : 1.0f;
  const float nearest = std::fma(sign * a, b, sign * c);
  const double product = static_cast<double>(sign * a) * b, addend = sign * c;  // Both exact.
  const double excess = ((product + addend) - nearest) + lost_in_sum(product, addend);
  return sign * settle(nearest, excess, direction == Rounding::rd ? Rounding::ru : direction);
}

// No wider type holds the product, so the error is summed from the parts that each step loses.
KERNELWRIGHT_DEVICE double multiply_add(double a, double b, double c, Rounding direction) {
  KERNELWRIGHT_UNFUSED
  const double sign = direction == Rounding::rd ? -1.0 : 1.0;
  const double nearest = std::fma(sign * a, b, sign * c);
  int a_exponent = 0, b_exponent = 0, c_exponent = 0;
  const double x = std::frexp(sign * a, &a_exponent), y = std::frexp(b, &b_exponent), z = std::frexp(sign * c, &c_exponent);
  const double product = x * y;
  if (product == 0 || !std::isfinite(product + z)) return sign * nearest;

  // Of a term that is this many bits below the other, only the sign matters.
  constexpr int far = 200;
  const int lead = c_exponent - a_exponent - b_exponent;
  double excess = product;
  if (z == 0 || lead <= far) {
    const double addend = std::ldexp(z, lead < -far ? -far : lead), product_low = std::fma(x, y, -product);
    const double low = addend + product_low, whole = product + low;
    const double scaled = std::ldexp(nearest, -a_exponent - b_exponent);
    excess = ((whole - scaled) + lost_in_sum(product, low)) + lost_in_sum(addend, product_low);
  }
  return sign * settle(nearest, excess, direction == Rounding::rd ? Rounding::ru : direction);
}

}  // namespace directed
}  // namespace kernelwright_compat

#define KERNELWRIGHT_DIRECTED(T, name, parameters, operation, mode, ...)                               \
  template <class = void>                                                                              \
  KERNELWRIGHT_DEVICE T name##_##mode parameters {                                                     \
    return kernelwright_compat::directed::operation(__VA_ARGS__, kernelwright_compat::Rounding::mode); \
  }
#define KERNELWRIGHT_EACH_DIRECTION(T, name, parameters, operation, ...) \
  KERNELWRIGHT_DIRECTED(T, name, parameters, operation, rz, __VA_ARGS__) \
  KERNELWRIGHT_DIRECTED(T, name, parameters, operation, ru, __VA_ARGS__) \
  KERNELWRIGHT_DIRECTED(T, name, parameters, operation, rd, __VA_ARGS__)
// CUDA never fuses these into a multiply-add, which compensated sums rely on. HIP's may be fused.
#define KERNELWRIGHT_NEAREST(T, name, result) \
  KERNELWRIGHT_INSTEAD T name(T a, T b) {     \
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
  KERNELWRIGHT_NEAREST(T, __##letter##add_rn, a + b)                         \
  KERNELWRIGHT_NEAREST(T, __##letter##sub_rn, a - b)                         \
  KERNELWRIGHT_NEAREST(T, __##letter##mul_rn, a * b)                         \
  KERNELWRIGHT_NEAREST(T, __##letter##div_rn, a / b)                          \
  KERNELWRIGHT_INSTEAD T __##letter##rcp_rn(T a) { return 1 / a; }            \
  KERNELWRIGHT_INSTEAD T __##letter##sqrt_rn(T a) { return kernelwright_compat::directed::nearest_root(a); }

KERNELWRIGHT_ARITHMETIC(float, f)
KERNELWRIGHT_ARITHMETIC(double, d)
KERNELWRIGHT_EACH_DIRECTION(float, __fmaf, (float a, float b, float c), multiply_add, a, b, c)
KERNELWRIGHT_EACH_DIRECTION(float, __fmaf_ieee, (float a, float b, float c), multiply_add, a, b, c)
KERNELWRIGHT_EACH_DIRECTION(double, __fma, (double a, double b, double c), multiply_add, a, b, c)

KERNELWRIGHT_SUPPLY float __fmaf_rn(float a, float b, float c) { return std::fma(a, b, c); }
KERNELWRIGHT_SUPPLY float __fmaf_ieee_rn(float a, float b, float c) { return std::fma(a, b, c); }
KERNELWRIGHT_SUPPLY double __fma_rn(double a, double b, double c) { return std::fma(a, b, c); }

#define KERNELWRIGHT_ON_PAIRS(mode)                                                           \
  KERNELWRIGHT_SUPPLY float2 __fadd2_##mode(float2 a, float2 b) {                             \
    return make_float2(__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y));                     \
  }                                                                                           \
  KERNELWRIGHT_SUPPLY float2 __fmul2_##mode(float2 a, float2 b) {                             \
    return make_float2(__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y));                     \
  }                                                                                           \
  KERNELWRIGHT_SUPPLY float2 __ffma2_##mode(float2 a, float2 b, float2 c) {                   \
    return make_float2(__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y));           \
  }
KERNELWRIGHT_ON_PAIRS(rn) KERNELWRIGHT_ON_PAIRS(rz) KERNELWRIGHT_ON_PAIRS(ru) KERNELWRIGHT_ON_PAIRS(rd)
#undef KERNELWRIGHT_ON_PAIRS

// HIP's is the hardware's estimate.
KERNELWRIGHT_INSTEAD float __frsqrt_rn(float a) { return static_cast<float>(1 / std::sqrt(static_cast<double>(a))); }

#undef KERNELWRIGHT_ARITHMETIC
#undef KERNELWRIGHT_NEAREST
#undef KERNELWRIGHT_EACH_DIRECTION
#undef KERNELWRIGHT_DIRECTED
#endif

#endif
