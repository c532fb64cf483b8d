// ROCm's own 6-bit floats, read as its 8-bit ones are. They cannot be in one unit with its 4-bit ones.
#ifndef KERNELWRIGHT_COMPAT_HIP_FP6_H
#define KERNELWRIGHT_COMPAT_HIP_FP6_H

#include "hip_small_floats.h"

#if defined(__HIPCC__) && __has_include(<hip/hip_fp6.h>)
#include "hip_spellings_begin.h"
#include <hip/hip_fp6.h>
#include "hip_spellings_end.h"
#endif

#endif
