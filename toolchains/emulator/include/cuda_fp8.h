// The 8-bit floating-point types, which only convert.
#ifndef __CUDA_FP8_H__
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"
#include "kernelwright/names/fp8.h"
#include "kernelwright/names/microscaling.h"
#include "kernelwright/parts/microscaling.h"

#endif
