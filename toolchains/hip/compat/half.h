// <cuda_fp16.h>. It takes the place of <hip/hip_fp16.h>, whose operators, conversions and layouts differ from CUDA's
// and between releases and compilers, so it must come before any header that includes that one.
#ifndef KERNELWRIGHT_COMPAT_HALF_H
#define KERNELWRIGHT_COMPAT_HALF_H

#include "vectors.h"

#include "atomic_update.h"
#include "float16_numbers.h"

#ifdef KERNELWRIGHT_KEEPS_HIP_TYPES
#include <hip/hip_fp16.h>
#elif defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H)
#pragma GCC warning "HIP's half differs from CUDA's and came first; include kernelwright_compat/half.h before it"
#else
#define KERNELWRIGHT_HAS_CUDA_HALF 1
#ifndef KERNELWRIGHT_EMULATOR
#define HIP_INCLUDE_HIP_HIP_FP16_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H
#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)
#endif

#ifdef __HIPCC__
// Code written for HIP also reads the bits as `data`.
typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));

struct __half_raw {
  union {
    unsigned short x;
    _Float16 data;
  };
};

struct __half2_raw {
  union {
    struct {
      unsigned short x, y;
    };
    _Float16_2 data;
  };
};
#else
typedef struct __half_raw {
  unsigned short x;
} __half_raw;

typedef struct __attribute__((aligned(4))) __half2_raw {
  unsigned short x, y;
} __half2_raw;

// The headers of ROCm's libraries name it in C too.
#ifndef __cplusplus
typedef __half_raw __half;
#endif
#endif
#endif

#define KERNELWRIGHT_ZERO_FP16 __ushort_as_half(0x0000)
#define KERNELWRIGHT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define KERNELWRIGHT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define KERNELWRIGHT_ONE_FP16 __ushort_as_half(0x3c00)
#define KERNELWRIGHT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define KERNELWRIGHT_INF_FP16 __ushort_as_half(0x7c00)
#define KERNELWRIGHT_NAN_FP16 __ushort_as_half(0x7fff)

#ifdef __cplusplus
struct __half;
struct __hip_bfloat16;

template <>
struct kernelwright_compat::Float16<__half> {
  using Layout = Binary16;
};

#define KERNELWRIGHT_ONE __half
#define KERNELWRIGHT_TWO __half2
#define KERNELWRIGHT_ONE_RAW __half_raw
#define KERNELWRIGHT_TWO_RAW __half2_raw
#define KERNELWRIGHT_LAYOUT kernelwright_compat::Binary16
#define KERNELWRIGHT_OTHER __hip_bfloat16
#define KERNELWRIGHT_NAMED(before, after) before##half##after
#define KERNELWRIGHT_DOUBLED __half2half2
#define KERNELWRIGHT_PACKED_ATOMIC_ADD __builtin_amdgcn_flat_atomic_fadd_v2f16
#ifdef __HIPCC__
#define KERNELWRIGHT_NATIVE _Float16
#endif
#ifdef __HIP_DEVICE_COMPILE__
#define KERNELWRIGHT_PACKED _Float16_2
extern "C" __device__ _Float16_2 __ocml_fma_2f16(_Float16_2, _Float16_2, _Float16_2);
#endif
#if !defined(__CUDA_NO_HALF_CONVERSIONS__) && !defined(__HIP_NO_HALF_CONVERSIONS__)
#define KERNELWRIGHT_CONVERTS 1
#else
#define KERNELWRIGHT_CONVERTS 0
#endif
#if defined(KERNELWRIGHT_HAS_CUDA_HALF) && !defined(__CUDA_NO_HALF_OPERATORS__) && !defined(__HIP_NO_HALF_OPERATORS__)
#define KERNELWRIGHT_ONE_HAS_OPERATORS 1
#else
#define KERNELWRIGHT_ONE_HAS_OPERATORS 0
#endif
#if defined(KERNELWRIGHT_HAS_CUDA_HALF) && !defined(__CUDA_NO_HALF2_OPERATORS__)
#define KERNELWRIGHT_TWO_HAS_OPERATORS 1
#else
#define KERNELWRIGHT_TWO_HAS_OPERATORS 0
#endif

#ifdef KERNELWRIGHT_HAS_CUDA_HALF
#include "float16_types.h"
#endif
#include "float16_functions.h"

#if !defined(CUDA_NO_HALF) && !defined(HIP_NO_HALF)
typedef __half half;
typedef __half2 half2;
#endif

// What only HIP has.
#ifdef __HIPCC__
KERNELWRIGHT_SUPPLY __half2 __hisinf2(__half2 pair) {
  return __floats2half2_rn(__hisinf(__low2half(pair)) != 0, __hisinf(__high2half(pair)) != 0);
}

extern "C" __device__ float __ockl_fdot2(_Float16_2, _Float16_2, float, bool);

KERNELWRIGHT_SUPPLY float amd_mixed_dot(__half2 a, __half2 b, float sum, bool saturates) {
  return __ockl_fdot2(a.data, b.data, sum, saturates);
}
#endif
#endif

#endif
