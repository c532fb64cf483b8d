// The overloads for float of the functions that C++ does not have. Without them `rsqrt(x)` is a double.
#ifndef KERNELWRIGHT_COMPAT_MATH_OVERLOADS_H
#define KERNELWRIGHT_COMPAT_MATH_OVERLOADS_H

#include "math_edges.h"

#ifdef KERNELWRIGHT_KERNELS
#include <math.h>

#define KERNELWRIGHT_FOR_FLOAT(name) KERNELWRIGHT_SUPPLY float name(float x) { return name##f(x); }
KERNELWRIGHT_FOR_FLOAT(exp10) KERNELWRIGHT_FOR_FLOAT(rsqrt) KERNELWRIGHT_FOR_FLOAT(rcbrt)
KERNELWRIGHT_FOR_FLOAT(sinpi) KERNELWRIGHT_FOR_FLOAT(cospi)
KERNELWRIGHT_FOR_FLOAT(erfinv) KERNELWRIGHT_FOR_FLOAT(erfcinv) KERNELWRIGHT_FOR_FLOAT(erfcx)
KERNELWRIGHT_FOR_FLOAT(normcdf) KERNELWRIGHT_FOR_FLOAT(normcdfinv)
KERNELWRIGHT_FOR_FLOAT(j0) KERNELWRIGHT_FOR_FLOAT(j1) KERNELWRIGHT_FOR_FLOAT(y0) KERNELWRIGHT_FOR_FLOAT(y1)
KERNELWRIGHT_FOR_FLOAT(cyl_bessel_i0) KERNELWRIGHT_FOR_FLOAT(cyl_bessel_i1)
#undef KERNELWRIGHT_FOR_FLOAT

KERNELWRIGHT_SUPPLY float jn(int order, float x) { return jnf(order, x); }
KERNELWRIGHT_SUPPLY float yn(int order, float x) { return ynf(order, x); }
KERNELWRIGHT_SUPPLY void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
KERNELWRIGHT_SUPPLY void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

#ifdef __HIPCC__
KERNELWRIGHT_SUPPLY float __tanhf(float x) { return tanhf(x); }
#endif
#endif

#endif
