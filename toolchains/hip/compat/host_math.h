// The mathematics that nvcc gives host code unasked. Without <math.h>, the host has no global isnan, and
// sqrt(float) is a double.
#ifndef KERNELWRIGHT_COMPAT_HOST_MATH_H
#define KERNELWRIGHT_COMPAT_HOST_MATH_H

#include <math.h>

#ifdef __HIPCC__
#define KERNELWRIGHT_HOST_FUNCTION(name, formula)  \
  template <class = void>                          \
  inline double name(double x) { return formula; } \
  template <class = void>                          \
  inline float name##f(float x) { return static_cast<float>(name(static_cast<double>(x))); } \
  template <class = void>                          \
  inline float name(float x) { return name##f(x); }
KERNELWRIGHT_HOST_FUNCTION(rsqrt, 1.0 / sqrt(x))
KERNELWRIGHT_HOST_FUNCTION(rcbrt, 1.0 / cbrt(x))
KERNELWRIGHT_HOST_FUNCTION(normcdf, 0.5 * erfc(-x * M_SQRT1_2))
#undef KERNELWRIGHT_HOST_FUNCTION
#endif

#endif
