// The CUDA runtime with its C++ overloads and, in a CUDA source, all that nvcc declares without being asked.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus
#include "kernelwright/launch.h"
#include "kernelwright/overloads.h"
#endif

#ifdef __CUDACC__
// On the device a failed assertion ends the kernel, not the program.
#define __assert_fail kw_emulator_assert_fail
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>

#include "kernelwright/atomics.h"
#include "kernelwright/math.h"
#include "kernelwright/threads.h"
#include "kernelwright/unsupported.h"
#include "kernelwright/parts/warp.h"
#include "kernelwright/parts/address_spaces.h"
#include "kernelwright/parts/cache_hints.h"
#include "kernelwright/parts/conversions.h"
#include "kernelwright/parts/dot_product.h"
#include "kernelwright/parts/integers.h"
#include "kernelwright/parts/min_max.h"
#include "kernelwright/parts/rounding.h"
#ifdef KERNELWRIGHT_USES_PTX
#include "kernelwright/parts/ptx_carry.h"
#include "kernelwright/parts/ptx_compare.h"
#include "kernelwright/parts/ptx_convert.h"
#include "kernelwright/parts/ptx_float.h"
#include "kernelwright/parts/ptx_integer.h"
#include "kernelwright/parts/ptx_matrix.h"
#include "kernelwright/parts/ptx_threads.h"
#endif
#ifdef KERNELWRIGHT_USES_SIMD
#include "kernelwright/parts/simd.h"
#include "kernelwright/parts/simd_min_max.h"
#endif
#endif

#endif
