// <cuda_fp8.h>, in software. ROCm 6.4's OCP types cannot be used in gfx942 device code, and its FNUZ types there are
// another number format: the same bits mean half the value.
#ifndef KERNELWRIGHT_COMPAT_FP8_H
#define KERNELWRIGHT_COMPAT_FP8_H

#include "tiny_floats.h"

#ifdef __cplusplus
typedef unsigned char kw_fp8_storage_t;
typedef unsigned short kw_fp8x2_storage_t;
typedef unsigned kw_fp8x4_storage_t;

enum kw_saturation_t { KERNELWRIGHT_NOSAT, KERNELWRIGHT_SATFINITE };
enum kw_fp8_interpretation_t { KERNELWRIGHT_E4M3, KERNELWRIGHT_E5M2 };

namespace kernelwright_compat {

template <class T>
KERNELWRIGHT_ANYWHERE unsigned to_fp8(T value, kw_saturation_t saturation, kw_fp8_interpretation_t kind) {
  const bool saturates = saturation == KERNELWRIGHT_SATFINITE;
  return kind == KERNELWRIGHT_E4M3 ? encode<E4m3>(value, Rounding::rn, saturates)
                                   : encode<E5m2>(value, Rounding::rn, saturates);
}

KERNELWRIGHT_ANYWHERE float from_fp8(unsigned code, kw_fp8_interpretation_t kind) {
  return kind == KERNELWRIGHT_E4M3 ? decode<E4m3>(code) : decode<E5m2>(code);
}

}  // namespace kernelwright_compat

KERNELWRIGHT_TINY_FLOAT_TYPES(kw_fp8, e4m3, kernelwright_compat::Saturating<kernelwright_compat::E4m3>)
KERNELWRIGHT_TINY_FLOAT_TYPES(kw_fp8, e5m2, kernelwright_compat::Saturating<kernelwright_compat::E5m2>)
KERNELWRIGHT_TINY_FLOAT_CONVERSIONS(fp8, 8, kw_saturation_t, kw_fp8_interpretation_t)
#endif

#endif
