// half and half2.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "cuda_runtime.h"
#include "kernelwright/names/half.h"
#include "kernelwright/parts/half.h"

#ifdef __CUDACC__
KERNELWRIGHT_ATOMIC(atomicAdd, __half, __hadd(old, value))
KERNELWRIGHT_ATOMIC(atomicAdd, __half2, __hadd2(old, value))
#endif

#endif
