// <cuComplex.h>. HIP's quotient and magnitude square their operands, and so overflow or vanish where CUDA's do not.
#ifndef KERNELWRIGHT_COMPAT_COMPLEX_H
#define KERNELWRIGHT_COMPAT_COMPLEX_H

#include "vectors.h"

#include <math.h>

#ifdef KERNELWRIGHT_EMULATOR
typedef float2 hipFloatComplex, hipComplex;
typedef double2 hipDoubleComplex;

#define KERNELWRIGHT_COMPLEX(T, Complex, f)                                                                  \
  static inline Complex make_##Complex(T real, T imaginary) { return make_##T##2(real, imaginary); }         \
  static inline T hipCreal##f(Complex a) { return a.x; }                                                     \
  static inline T hipCimag##f(Complex a) { return a.y; }                                                     \
  static inline Complex hipConj##f(Complex a) { return make_##T##2(a.x, -a.y); }                             \
  static inline Complex hipCadd##f(Complex a, Complex b) { return make_##T##2(a.x + b.x, a.y + b.y); }       \
  static inline Complex hipCsub##f(Complex a, Complex b) { return make_##T##2(a.x - b.x, a.y - b.y); }       \
  static inline Complex hipCmul##f(Complex a, Complex b) {                                                   \
    return make_##T##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                        \
  }                                                                                                          \
  static inline Complex hipCfma##f(Complex a, Complex b, Complex c) { return hipCadd##f(hipCmul##f(a, b), c); }
KERNELWRIGHT_COMPLEX(float, hipFloatComplex, f)
KERNELWRIGHT_COMPLEX(double, hipDoubleComplex, )
#undef KERNELWRIGHT_COMPLEX

static inline hipComplex make_hipComplex(float real, float imaginary) { return make_float2(real, imaginary); }
static inline hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex a) { return make_double2(a.x, a.y); }
static inline hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }
#else
#include <hip/hip_complex.h>
#endif

// Dividing all four parts by the size of the divisor leaves the quotient as it is.
#define KERNELWRIGHT_SCALED(T, Complex, f)                                                   \
  static inline __host__ __device__ T kw_complex_abs##f(Complex a) { return hypot##f(a.x, a.y); } \
  static inline __host__ __device__ Complex kw_complex_div##f(Complex a, Complex b) {        \
    const T scale = 1 / (fabs##f(b.x) + fabs##f(b.y));                                       \
    const T p = a.x * scale, q = a.y * scale, r = b.x * scale, s = b.y * scale;              \
    const T inverse_norm = 1 / (r * r + s * s);                                              \
    return make_##T##2((p * r + q * s) * inverse_norm, (q * r - p * s) * inverse_norm);      \
  }
KERNELWRIGHT_SCALED(float, hipFloatComplex, f)
KERNELWRIGHT_SCALED(double, hipDoubleComplex, )
#undef KERNELWRIGHT_SCALED

#endif
