// rocRAND's generators, for a host compiler. For AMD they read a vector's `data`, which only hipcc can give CUDA's
// vector types; their other branch reads the members.
#ifndef KERNELWRIGHT_COMPAT_RANDOM_STATES_H
#define KERNELWRIGHT_COMPAT_RANDOM_STATES_H

#include "bf16.h"

#if defined(__cplusplus) && !defined(__HIPCC__) && __has_include(<rocrand/rocrand_kernel.h>)
#include <hip/hip_vector_types.h>
#include <stdio.h>
#pragma push_macro("__HIP_PLATFORM_AMD__")
#undef __HIP_PLATFORM_AMD__
#include <rocrand/rocrand_kernel.h>
#pragma pop_macro("__HIP_PLATFORM_AMD__")
#endif

#endif
