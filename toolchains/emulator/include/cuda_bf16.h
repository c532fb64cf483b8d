// bfloat16 and its pairs.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

KERNELWRIGHT_F16_FAMILY(__nv_bfloat16, __nv_bfloat162, Brain16, bfloat16)
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
KERNELWRIGHT_F16_OPERATORS(__nv_bfloat16, , , (1))
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
KERNELWRIGHT_F16_OPERATORS(__nv_bfloat162, 2, b, (1, 1))
#endif

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
