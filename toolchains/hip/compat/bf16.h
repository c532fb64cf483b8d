// <cuda_bf16.h>. It takes the place of <hip/hip_bf16.h>, which HIP 5.2 lacks, which only a HIP compiler can read, and
// whose comparisons and roundings differ from CUDA's. So it must come before any header that includes that one.
#ifndef KERNELWRIGHT_COMPAT_BF16_H
#define KERNELWRIGHT_COMPAT_BF16_H

#include "half.h"

#if defined(KERNELWRIGHT_KEEPS_HIP_TYPES) && defined(__HIPCC__) && __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
#elif defined(_HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_)
#pragma GCC warning "HIP's bfloat16 differs from CUDA's and came first; include kernelwright_compat/bf16.h before it"
#else
#define KERNELWRIGHT_HAS_CUDA_BF16 1
#ifndef KERNELWRIGHT_EMULATOR
#define HIP_INCLUDE_HIP_HIP_BF16_H
#define _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#endif

typedef struct __hip_bfloat16_raw {
  unsigned short x;
} __hip_bfloat16_raw;

typedef struct __attribute__((aligned(4))) __hip_bfloat162_raw {
  unsigned short x, y;
} __hip_bfloat162_raw;
#endif

#define KERNELWRIGHT_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define KERNELWRIGHT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define KERNELWRIGHT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define KERNELWRIGHT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define KERNELWRIGHT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define KERNELWRIGHT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define KERNELWRIGHT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#ifdef __cplusplus
template <>
struct kernelwright_compat::Float16<__hip_bfloat16> {
  using Layout = Brain16;
};

#define KERNELWRIGHT_ONE __hip_bfloat16
#define KERNELWRIGHT_TWO __hip_bfloat162
#define KERNELWRIGHT_ONE_RAW __hip_bfloat16_raw
#define KERNELWRIGHT_TWO_RAW __hip_bfloat162_raw
#define KERNELWRIGHT_LAYOUT kernelwright_compat::Brain16
#define KERNELWRIGHT_OTHER __half
#define KERNELWRIGHT_NAMED(before, after) before##bfloat16##after
#define KERNELWRIGHT_DOUBLED __bfloat162bfloat162
#define KERNELWRIGHT_PACKED_ATOMIC_ADD __builtin_amdgcn_flat_atomic_fadd_v2bf16
#ifdef __HIPCC__
#define KERNELWRIGHT_PAIR_WIDENS
#if __clang_major__ >= 19
#define KERNELWRIGHT_NATIVE __bf16
#endif
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define KERNELWRIGHT_CONVERTS 1
#else
#define KERNELWRIGHT_CONVERTS 0
#endif
#if defined(KERNELWRIGHT_HAS_CUDA_BF16) && !defined(__CUDA_NO_BFLOAT16_OPERATORS__)
#define KERNELWRIGHT_ONE_HAS_OPERATORS 1
#else
#define KERNELWRIGHT_ONE_HAS_OPERATORS 0
#endif
#if defined(KERNELWRIGHT_HAS_CUDA_BF16) && !defined(__CUDA_NO_BFLOAT162_OPERATORS__)
#define KERNELWRIGHT_TWO_HAS_OPERATORS 1
#else
#define KERNELWRIGHT_TWO_HAS_OPERATORS 0
#endif

#ifdef KERNELWRIGHT_HAS_CUDA_BF16
#include "float16_types.h"
#endif
#include "float16_functions.h"
#endif

#endif
