// half and half2.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "kernelwright/float16.h"

KERNELWRIGHT_F16_FAMILY(__half, __half2, Binary16, half)
#ifndef __CUDA_NO_HALF_OPERATORS__
KERNELWRIGHT_F16_OPERATORS(__half, , , (1))
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
KERNELWRIGHT_F16_OPERATORS(__half2, 2, b, (1, 1))
#endif

using half = __half;
using half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
