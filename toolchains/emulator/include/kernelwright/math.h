// The functions that CUDA adds to <math.h>. The fast, approximate ones give the accurate result.
#pragma once

#include <fenv.h>
#include <math.h>

#include "threads.h"

namespace kw_emulator {

constexpr int rounding_rn = FE_TONEAREST, rounding_rz = FE_TOWARDZERO, rounding_ru = FE_UPWARD, rounding_rd = FE_DOWNWARD;

// The operands and the result pass through memory, so the compiler can neither fold the operation nor move it.
template <class Result, class T, class Operation>
Result rounded(int rounding, Operation operation, T a, T b = 0, T c = 0) {
  volatile T x = a, y = b, z = c;
  if (rounding != rounding_rn) fesetround(rounding);
  volatile Result result = operation(x, y, z);
  if (rounding != rounding_rn) fesetround(rounding_rn);
  return result;
}

// Saturates. NaN gives 0 from a float to 32 bits, and the top bit alone otherwise.
template <class Integer, class T>
Integer saturated(T whole) {
  constexpr int bits = 8 * sizeof(Integer);
  constexpr Integer top_bit = Integer(1ull << (bits - 1)), lowest = top_bit < 0 ? top_bit : 0, highest = ~lowest;
  if (whole != whole) return sizeof(T) == 4 && bits == 32 ? 0 : top_bit;
  return whole >= T(highest) ? highest : whole <= T(lowest) ? lowest : Integer(whole);
}

double sin_pi(double x), cos_pi(double x), inverse_erfc(double x), inverse_erf(double x), scaled_erfc(double x);

}  // namespace kw_emulator

#define KERNELWRIGHT_EACH_ROUNDING(X, ...) X(rn, __VA_ARGS__) X(rz, __VA_ARGS__) X(ru, __VA_ARGS__) X(rd, __VA_ARGS__)
#define KERNELWRIGHT_ROUNDED(mode, name, Result, T, parameters, result, ...)                                        \
  template <class Late = T, int = 0>                                                                                   \
  Result name##_##mode parameters {                                                                                 \
    return kw_emulator::rounded<Result>(kw_emulator::rounding_##mode, [](Late a, Late b, Late c) { return result; }, \
                                        __VA_ARGS__);                                                               \
  }
#define KERNELWRIGHT_ARITHMETIC(letter, fused, T)                                              \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##letter##add, T, T, (T x, T y), a + b, x, y) \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##letter##sub, T, T, (T x, T y), a - b, x, y) \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##letter##mul, T, T, (T x, T y), a * b, x, y) \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##letter##div, T, T, (T x, T y), a / b, x, y) \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##letter##rcp, T, T, (T x), 1 / a, x)         \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##letter##sqrt, T, T, (T x), sqrt(a), x)      \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, fused, T, T, (T x, T y, T z), fma(a, b, c), x, y, z)
KERNELWRIGHT_ARITHMETIC(f, __fmaf, float)
KERNELWRIGHT_ARITHMETIC(d, __fma, double)
KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __fmaf_ieee, float, float, (float x, float y, float z), fma(a, b, c), x, y, z)
KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __double2float, float, double, (double x), float(a), x)

#define KERNELWRIGHT_CONVERSIONS(T, word, Integer)                                                            \
  KERNELWRIGHT_SUPPLY Integer __##T##2##word##_rn(T x) { return kw_emulator::saturated<Integer>(rint(x)); }   \
  KERNELWRIGHT_SUPPLY Integer __##T##2##word##_rz(T x) { return kw_emulator::saturated<Integer>(trunc(x)); }  \
  KERNELWRIGHT_SUPPLY Integer __##T##2##word##_ru(T x) { return kw_emulator::saturated<Integer>(ceil(x)); }   \
  KERNELWRIGHT_SUPPLY Integer __##T##2##word##_rd(T x) { return kw_emulator::saturated<Integer>(floor(x)); }  \
  KERNELWRIGHT_EACH_ROUNDING(KERNELWRIGHT_ROUNDED, __##word##2##T, T, Integer, (Integer x), T((long double)a), x)
#define KERNELWRIGHT_WITH_INTEGERS(T)                                                \
  KERNELWRIGHT_CONVERSIONS(T, int, int) KERNELWRIGHT_CONVERSIONS(T, uint, unsigned)  \
  KERNELWRIGHT_CONVERSIONS(T, ll, long long) KERNELWRIGHT_CONVERSIONS(T, ull, unsigned long long)
KERNELWRIGHT_WITH_INTEGERS(float)
KERNELWRIGHT_WITH_INTEGERS(double)
#undef KERNELWRIGHT_WITH_INTEGERS
#undef KERNELWRIGHT_CONVERSIONS
#undef KERNELWRIGHT_ARITHMETIC
#undef KERNELWRIGHT_ROUNDED
#undef KERNELWRIGHT_EACH_ROUNDING

#define KERNELWRIGHT_UNARY(name, result)                               \
  KERNELWRIGHT_SUPPLY double name(double x) { return result; }         \
  KERNELWRIGHT_SUPPLY float name##f(float x) { return name(double(x)); } \
  template <class T, std::enable_if_t<std::is_same<T, float>::value, int> = 0> float name(T x) { return name##f(x); }
KERNELWRIGHT_UNARY(rsqrt, 1 / sqrt(x))
KERNELWRIGHT_UNARY(rcbrt, 1 / cbrt(x))
KERNELWRIGHT_UNARY(sinpi, kw_emulator::sin_pi(x))
KERNELWRIGHT_UNARY(cospi, kw_emulator::cos_pi(x))
KERNELWRIGHT_UNARY(erfinv, kw_emulator::inverse_erf(x))
KERNELWRIGHT_UNARY(erfcinv, kw_emulator::inverse_erfc(x))
KERNELWRIGHT_UNARY(erfcx, kw_emulator::scaled_erfc(x))
KERNELWRIGHT_UNARY(normcdf, erfc(-x * M_SQRT1_2) / 2)
KERNELWRIGHT_UNARY(normcdfinv, -M_SQRT2 * kw_emulator::inverse_erfc(2 * x))
#undef KERNELWRIGHT_UNARY

#define KERNELWRIGHT_OF_SEVERAL(f, T)                                                                       \
  KERNELWRIGHT_SUPPLY void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }   \
  KERNELWRIGHT_SUPPLY T rhypot##f(T a, T b) { return 1 / hypot(double(a), double(b)); }                     \
  KERNELWRIGHT_SUPPLY T norm3d##f(T a, T b, T c) { return hypot(hypot(double(a), b), c); }                  \
  KERNELWRIGHT_SUPPLY T rnorm3d##f(T a, T b, T c) { return 1 / norm3d(a, b, c); }                           \
  KERNELWRIGHT_SUPPLY T norm4d##f(T a, T b, T c, T d) { return hypot(norm3d(a, b, c), d); }                 \
  KERNELWRIGHT_SUPPLY T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d(a, b, c, d); }
KERNELWRIGHT_OF_SEVERAL(, double)
KERNELWRIGHT_OF_SEVERAL(f, float)
#undef KERNELWRIGHT_OF_SEVERAL

KERNELWRIGHT_SUPPLY void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
KERNELWRIGHT_SUPPLY float __frsqrt_rn(float x) { return rsqrtf(x); }
KERNELWRIGHT_SUPPLY float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
KERNELWRIGHT_SUPPLY float fdividef(float a, float b) { return a / b; }
KERNELWRIGHT_SUPPLY float __fdividef(float a, float b) { return a / b; }

// glibc declares these names for itself, and exports none of them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf
#define __powf powf
