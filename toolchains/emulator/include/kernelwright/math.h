// The functions that CUDA adds to <math.h>. The fast, approximate ones give the accurate result.
#pragma once

#include <math.h>

#include "threads.h"

namespace kw_emulator {

double sin_pi(double x), cos_pi(double x), inverse_erfc(double x), inverse_erf(double x), scaled_erfc(double x);
double modified_bessel(int order, double x);

template <class T>
long double length(int count, const T* parts) { return count <= 0 ? 0 : hypotl(*parts, length(count - 1, parts + 1)); }

}  // namespace kw_emulator

#define KERNELWRIGHT_UNARY(name, result)                               \
  KERNELWRIGHT_SUPPLY double name(double x) { return result; }         \
  KERNELWRIGHT_SUPPLY float name##f(float x) { return name(double(x)); }
KERNELWRIGHT_UNARY(rsqrt, 1 / sqrt(x))
KERNELWRIGHT_UNARY(rcbrt, 1 / cbrtl(x))
KERNELWRIGHT_UNARY(sinpi, kw_emulator::sin_pi(x))
KERNELWRIGHT_UNARY(cospi, kw_emulator::cos_pi(x))
KERNELWRIGHT_UNARY(erfinv, kw_emulator::inverse_erf(x))
KERNELWRIGHT_UNARY(erfcinv, kw_emulator::inverse_erfc(x))
KERNELWRIGHT_UNARY(erfcx, kw_emulator::scaled_erfc(x))
KERNELWRIGHT_UNARY(normcdf, erfcl(-x * sqrtl(0.5l)) / 2)
KERNELWRIGHT_UNARY(normcdfinv, -M_SQRT2 * kw_emulator::inverse_erfc(2 * x))
KERNELWRIGHT_UNARY(cyl_bessel_i0, kw_emulator::modified_bessel(0, x))
KERNELWRIGHT_UNARY(cyl_bessel_i1, kw_emulator::modified_bessel(1, x))
#undef KERNELWRIGHT_UNARY

#define KERNELWRIGHT_OF_SEVERAL(f, T)                                                                       \
  KERNELWRIGHT_SUPPLY void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }   \
  KERNELWRIGHT_SUPPLY T rhypot##f(T a, T b) { return 1 / hypotl(a, b); }                                    \
  KERNELWRIGHT_SUPPLY T norm3d##f(T a, T b, T c) { return hypotl(hypotl(a, b), c); }                        \
  KERNELWRIGHT_SUPPLY T rnorm3d##f(T a, T b, T c) { return 1 / hypotl(hypotl(a, b), c); }                   \
  KERNELWRIGHT_SUPPLY T norm4d##f(T a, T b, T c, T d) { return hypotl(hypotl(a, b), hypotl(c, d)); }        \
  KERNELWRIGHT_SUPPLY T rnorm4d##f(T a, T b, T c, T d) { return 1 / hypotl(hypotl(a, b), hypotl(c, d)); }   \
  KERNELWRIGHT_SUPPLY T norm##f(int count, const T* parts) { return kw_emulator::length(count, parts); }    \
  KERNELWRIGHT_SUPPLY T rnorm##f(int count, const T* parts) { return 1 / kw_emulator::length(count, parts); }
KERNELWRIGHT_OF_SEVERAL(, double)
KERNELWRIGHT_OF_SEVERAL(f, float)
#undef KERNELWRIGHT_OF_SEVERAL

KERNELWRIGHT_SUPPLY float fdividef(float a, float b) { return a / b; }
KERNELWRIGHT_SUPPLY float __fdividef(float a, float b) { return a / b; }

#include "parts/math_overloads.h"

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
