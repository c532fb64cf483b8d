// The mathematical functions for which AMD's library, at some inputs, does not give what CUDA's documents promise.
#ifndef KERNELWRIGHT_COMPAT_MATH_EDGES_H
#define KERNELWRIGHT_COMPAT_MATH_EDGES_H

#include "base.h"

#ifdef __HIPCC__
#include <climits>
#include <cmath>

// These come before the functions that replace HIP's, and so call HIP's own.
namespace kernelwright_compat {
namespace edges {

#define KERNELWRIGHT_EDGES(T, f)                                                                           \
  KERNELWRIGHT_DEVICE T expm1(T x) { return x == 0 ? x : ::expm1##f(x); }                                  \
  KERNELWRIGHT_DEVICE T log1p(T x) { return x == 0 ? x : ::log1p##f(x); }                                  \
  KERNELWRIGHT_DEVICE T j1(T x) { return x == 0 ? x : ::j1##f(x); }                                        \
  KERNELWRIGHT_DEVICE T round(T x) { return ::copysign##f(::round##f(x), x); }                             \
  KERNELWRIGHT_DEVICE int ilogb(T x) { return x != x ? INT_MIN : ::ilogb##f(x); }                          \
  KERNELWRIGHT_DEVICE T scalbln(T x, long n) {                                                             \
    return ::ldexp##f(x, n < INT_MIN ? INT_MIN : n > INT_MAX ? INT_MAX : static_cast<int>(n));             \
  }                                                                                                        \
  KERNELWRIGHT_DEVICE T nextafter(T x, T y) {                                                              \
    const T next = ::nextafter##f(x, y);                                                                   \
    return next == 0 && x != 0 ? ::copysign##f(next, x) : next;                                            \
  }
KERNELWRIGHT_EDGES(float, f)
KERNELWRIGHT_EDGES(double, )
#undef KERNELWRIGHT_EDGES

KERNELWRIGHT_DEVICE float tgamma(float x) { return static_cast<float>(::tgamma(static_cast<double>(x))); }

// As C++11 has it, an integer exponent makes the power a double. HIP's is a float.
KERNELWRIGHT_DEVICE double pow(double x, int n) { return ::pow(x, n); }

KERNELWRIGHT_DEVICE double cyl_bessel_i1(double x) {
  return ::copysign(::fabs(x) > 720 ? __builtin_inf() : ::cyl_bessel_i1(::fabs(x)), x);
}

// The parts are scaled, so that their squares neither overflow nor vanish.
template <class T>
KERNELWRIGHT_DEVICE T length(int count, const T* parts, bool inverts) {
  T largest = 0, sum = 0;
  for (int n = 0; n < count; ++n) largest = std::fmax(largest, std::fabs(parts[n]));
  if (std::isinf(largest)) return inverts ? 0 : largest;
  int exponent = 0;
  static_cast<void>(std::frexp(largest, &exponent));
  for (int n = 0; n < count; ++n) sum += std::ldexp(parts[n], -exponent) * std::ldexp(parts[n], -exponent);
  return inverts ? std::ldexp(1 / std::sqrt(sum), -exponent) : std::ldexp(std::sqrt(sum), exponent);
}

// Bessel's recurrence, from orders 0 and 1 upwards.
KERNELWRIGHT_DEVICE double climb(int order, double x, double lower, double upper) {
  for (int n = 1; n < order && !std::isinf(upper); ++n) {
    const double next = 2.0 * n / x * upper - lower;
    lower = upper, upper = next;
  }
  return order == 0 ? lower : upper;
}

template <class = void>
__device__ double yn(int order, double x) { return order < 0 ? __builtin_nan("") : climb(order, x, ::y0(x), ::y1(x)); }

// Past order |x| the recurrence is stable only downwards, so it gives the ratios of neighbouring orders from far above.
template <class = void>
__device__ double jn(int order, double x) {
  if (order < 0) return __builtin_nan("");
  if (order < 2 || !(::fabs(x) < order)) return climb(order, x, ::j0(x), j1(x));
  const int known = static_cast<int>(::fabs(x));
  double ratio = 0, product = 1;
  for (int n = order + 20 + static_cast<int>(::sqrt(40.0 * order)); n > known; --n) {
    ratio = x / (2.0 * n - x * ratio);
    if (n <= order) product *= ratio;
  }
  return product * climb(known, x, ::j0(x), j1(x));
}

}  // namespace edges
}  // namespace kernelwright_compat

#define KERNELWRIGHT_MENDED(Result, name, function, parameters, ...) \
  KERNELWRIGHT_INSTEAD Result name parameters { return static_cast<Result>(kernelwright_compat::edges::function(__VA_ARGS__)); }
#define KERNELWRIGHT_MENDED_FLOAT(Result, name, parameters, ...)        \
  KERNELWRIGHT_MENDED(Result, name##f, name, parameters, __VA_ARGS__)   \
  KERNELWRIGHT_MENDED(Result, name, name, parameters, __VA_ARGS__)
#define KERNELWRIGHT_MENDED_UNARY(name) \
  KERNELWRIGHT_MENDED_FLOAT(float, name, (float x), x) KERNELWRIGHT_MENDED(double, name, name, (double x), x)

KERNELWRIGHT_MENDED_UNARY(expm1)
KERNELWRIGHT_MENDED_UNARY(log1p)
KERNELWRIGHT_MENDED_FLOAT(float, tgamma, (float x), x)
KERNELWRIGHT_MENDED_FLOAT(int, ilogb, (float x), x)
KERNELWRIGHT_MENDED(int, ilogb, ilogb, (double x), x)
KERNELWRIGHT_MENDED_FLOAT(float, scalbln, (float x, long n), x, n)
KERNELWRIGHT_MENDED(double, scalbln, scalbln, (double x, long n), x, n)
KERNELWRIGHT_MENDED(double, cyl_bessel_i1, cyl_bessel_i1, (double x), x)
KERNELWRIGHT_MENDED(double, pow, pow, (float x, int n), x, n)
KERNELWRIGHT_MENDED(float, j1f, j1, (float x), x)
KERNELWRIGHT_MENDED(double, j1, j1, (double x), x)
#define KERNELWRIGHT_OF_SEVERAL(T, f)                                                     \
  KERNELWRIGHT_MENDED(T, jn##f, jn, (int order, T x), order, x)                           \
  KERNELWRIGHT_MENDED(T, yn##f, yn, (int order, T x), order, x)                           \
  KERNELWRIGHT_MENDED(T, norm##f, length, (int count, const T* parts), count, parts, false) \
  KERNELWRIGHT_MENDED(T, rnorm##f, length, (int count, const T* parts), count, parts, true)
KERNELWRIGHT_OF_SEVERAL(float, f)
KERNELWRIGHT_OF_SEVERAL(double, )
#if HIP_VERSION_MAJOR < 6
KERNELWRIGHT_MENDED_UNARY(round)
KERNELWRIGHT_MENDED_FLOAT(float, nextafter, (float x, float y), x, y)
KERNELWRIGHT_MENDED(double, nextafter, nextafter, (double x, double y), x, y)
#endif
#undef KERNELWRIGHT_OF_SEVERAL
#undef KERNELWRIGHT_MENDED_UNARY
#undef KERNELWRIGHT_MENDED_FLOAT
#undef KERNELWRIGHT_MENDED

// A using-declaration brings only the overloads that came before it.
namespace std {
using ::expm1, ::expm1f, ::log1p, ::log1pf, ::tgamma, ::tgammaf, ::ilogb, ::ilogbf, ::scalbln, ::scalblnf;
using ::pow, ::round, ::roundf, ::nextafter, ::nextafterf;
}  // namespace std
#endif

#endif
