// bfloat16 and its pairs.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"
#include "kernelwright/names/bf16.h"
#include "kernelwright/parts/bf16.h"

#ifdef __CUDACC__
KERNELWRIGHT_ATOMIC(atomicAdd, __nv_bfloat16, __hadd(old, value))
KERNELWRIGHT_ATOMIC(atomicAdd, __nv_bfloat162, __hadd2(old, value))
#endif

#endif
