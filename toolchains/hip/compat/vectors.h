// HIP's runtime header, read with CUDA's vector types in the place of its own. HIP's are classes: `float4 v{1}` sets
// all four members, a double4 is aligned to 32 bytes, and g++ and hipcc pass a float4 in different registers.
//
// It must be the first to include any header of HIP's.
#ifndef KERNELWRIGHT_COMPAT_VECTORS_H
#define KERNELWRIGHT_COMPAT_VECTORS_H

#if defined(KERNELWRIGHT_EMULATOR)
#include <kernelwright/runtime_types.h>
#elif defined(KERNELWRIGHT_KEEPS_HIP_TYPES)  // The tree was written for HIP.
#include <hip/hip_runtime.h>
#elif defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H)
#pragma GCC warning "HIP's vector types differ from CUDA's and came first; include kernelwright_compat/vectors.h before them"
#include <hip/hip_runtime.h>
#else
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H
#include <hip/hip_version.h>
#include <hip/hip_common.h>
#include <hip/amd_detail/host_defines.h>

#include "vector_types.h"

#include "hip_spellings_begin.h"
#include "index_types.h"
#include "hip_spellings_end.h"
#endif

#endif
