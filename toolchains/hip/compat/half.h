// What <hip/hip_fp16.h> lacks of <cuda_fp16.h>, or has with another meaning.
#ifndef KERNELWRIGHT_COMPAT_HALF_H
#define KERNELWRIGHT_COMPAT_HALF_H

#include "float16_family.h"

#ifdef __cplusplus
#include <hip/hip_fp16.h>

namespace kernelwright_compat {

template <>
struct Float16<__half> {
  using Layout = Binary16;
  static KERNELWRIGHT_ANYWHERE float widen(__half value) { return __half2float(value); }
  static KERNELWRIGHT_ANYWHERE __half narrow(float value) { return __float2half(value); }
};

}  // namespace kernelwright_compat

#define KERNELWRIGHT_ZERO_FP16 ::kernelwright_compat::from_bits<__half>(0x0000)
#define KERNELWRIGHT_NEG_ZERO_FP16 ::kernelwright_compat::from_bits<__half>(0x8000)
#define KERNELWRIGHT_MIN_DENORM_FP16 ::kernelwright_compat::from_bits<__half>(0x0001)
#define KERNELWRIGHT_ONE_FP16 ::kernelwright_compat::from_bits<__half>(0x3c00)
#define KERNELWRIGHT_MAX_NORMAL_FP16 ::kernelwright_compat::from_bits<__half>(0x7bff)
#define KERNELWRIGHT_INF_FP16 ::kernelwright_compat::from_bits<__half>(0x7c00)
#define KERNELWRIGHT_NAN_FP16 ::kernelwright_compat::from_bits<__half>(0x7fff)

KERNELWRIGHT_FLOAT16_FUNCTIONS(__half, __half2)
#ifdef __HIPCC__
KERNELWRIGHT_FLOAT16_FMA_FUNCTIONS(__half, __half2)
#endif

KERNELWRIGHT_FLOAT16_FROM(__half, __double2half, double, rn)
KERNELWRIGHT_FLOAT16_DIRECTED(KERNELWRIGHT_FLOAT16_FROM, __half, kw_float2half, float)
KERNELWRIGHT_FLOAT16_TO(__half, __half2char_rz, signed char, rz)
KERNELWRIGHT_FLOAT16_TO(__half, __half2uchar_rz, unsigned char, rz)

#define KERNELWRIGHT_CONVERSIONS(word, Integer)                                           \
  KERNELWRIGHT_FLOAT16_TO(__half, kw_half2##word##_rn, Integer, rn)                       \
  KERNELWRIGHT_FLOAT16_DIRECTED(KERNELWRIGHT_FLOAT16_TO, __half, kw_half2##word, Integer) \
  KERNELWRIGHT_FLOAT16_DIRECTED(KERNELWRIGHT_FLOAT16_FROM, __half, kw_##word##2half, Integer)
KERNELWRIGHT_EACH_INTEGER(KERNELWRIGHT_CONVERSIONS)
#undef KERNELWRIGHT_CONVERSIONS
#endif

#endif
