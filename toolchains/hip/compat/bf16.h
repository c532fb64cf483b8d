// <cuda_bf16.h>: the types, and what <hip/hip_bf16.h> lacks or has with another meaning.
#ifndef KERNELWRIGHT_COMPAT_BF16_H
#define KERNELWRIGHT_COMPAT_BF16_H

#include "atomic_update.h"
#include "bf16_types.h"
#include "half.h"

#ifdef __cplusplus
namespace kernelwright_compat {

template <>
struct Float16<__hip_bfloat16> {
  using Layout = Brain16;
  static KERNELWRIGHT_ANYWHERE float widen(__hip_bfloat16 value) { return __bfloat162float(value); }
  static KERNELWRIGHT_ANYWHERE __hip_bfloat16 narrow(float value) { return __float2bfloat16(value); }
};

}  // namespace kernelwright_compat

#define KERNELWRIGHT_ZERO_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x0000)
#define KERNELWRIGHT_NEG_ZERO_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x8000)
#define KERNELWRIGHT_MIN_DENORM_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x0001)
#define KERNELWRIGHT_ONE_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x3f80)
#define KERNELWRIGHT_MAX_NORMAL_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x7f7f)
#define KERNELWRIGHT_INF_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x7f80)
#define KERNELWRIGHT_NAN_BF16 ::kernelwright_compat::from_bits<__hip_bfloat16>(0x7fff)

KERNELWRIGHT_FLOAT16_FUNCTIONS(__hip_bfloat16, __hip_bfloat162)

KERNELWRIGHT_FLOAT16_DIRECTED(KERNELWRIGHT_FLOAT16_FROM, __hip_bfloat16, __float2bfloat16, float)
KERNELWRIGHT_FLOAT16_TO(__hip_bfloat16, __bfloat162char_rz, signed char, rz)
KERNELWRIGHT_FLOAT16_TO(__hip_bfloat16, __bfloat162uchar_rz, unsigned char, rz)

#define KERNELWRIGHT_CONVERSIONS(word, Integer)                                                      \
  KERNELWRIGHT_FLOAT16_TO(__hip_bfloat16, __bfloat162##word##_rn, Integer, rn)                       \
  KERNELWRIGHT_FLOAT16_FROM(__hip_bfloat16, __##word##2bfloat16_rn, Integer, rn)                     \
  KERNELWRIGHT_FLOAT16_DIRECTED(KERNELWRIGHT_FLOAT16_TO, __hip_bfloat16, __bfloat162##word, Integer) \
  KERNELWRIGHT_FLOAT16_DIRECTED(KERNELWRIGHT_FLOAT16_FROM, __hip_bfloat16, __##word##2bfloat16, Integer)
KERNELWRIGHT_EACH_INTEGER(KERNELWRIGHT_CONVERSIONS)
#undef KERNELWRIGHT_CONVERSIONS

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat16 __float2bfloat16_rn(float value) { return __float2bfloat16(value); }

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat162 make_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) { return {low, high}; }

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat162 __floats2bfloat162_rn(float low, float high) {
  return {__float2bfloat16(low), __float2bfloat16(high)};
}

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat162 __float2bfloat162_rn(float value) {
  return {__float2bfloat16(value), __float2bfloat16(value)};
}
#endif

#ifdef __HIPCC__
template <class = void>
KERNELWRIGHT_DEVICE __hip_bfloat16 __ldg(const __hip_bfloat16* address) { return *address; }

template <class = void>
KERNELWRIGHT_DEVICE __hip_bfloat162 __ldg(const __hip_bfloat162* address) { return *address; }

template <class = void>
KERNELWRIGHT_DEVICE __hip_bfloat16 atomicAdd(__hip_bfloat16* address, __hip_bfloat16 value) {
  return kernelwright_compat::atomic_update<kernelwright_compat::device_scope>(
      address, [value](__hip_bfloat16 old) { return __hadd_rn(old, value); });
}

template <class = void>
KERNELWRIGHT_DEVICE __hip_bfloat162 atomicAdd(__hip_bfloat162* address, __hip_bfloat162 value) {
  return kernelwright_compat::atomic_update<kernelwright_compat::device_scope>(
      address, [&value](__hip_bfloat162 old) { return __hadd2_rn(old, value); });
}
#endif

#ifdef KERNELWRIGHT_HAS_HIP_BF16
KERNELWRIGHT_FLOAT16_FMA_FUNCTIONS(__hip_bfloat16, __hip_bfloat162)
#endif

#endif
