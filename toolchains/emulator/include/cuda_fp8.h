// The 8-bit floating-point types, which only convert.
#ifndef __CUDA_FP8_H__
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace kw_emulator {

using E4m3 = kernelwright_compat::Format<4, 3, kernelwright_compat::Top::one_nan>;
using E5m2 = kernelwright_compat::Format<5, 2, kernelwright_compat::Top::infinity_and_nans>;

template <class Layout>
struct Float8 {
  using Format = Layout;
  __nv_fp8_storage_t __x;

  Float8() = default;
  template <class T, class = decltype(static_cast<float>(std::declval<T>()))>
  explicit Float8(T value) {
    using Exact = std::conditional_t<std::is_arithmetic<T>::value, T, float>;
    __x = kernelwright_compat::encode<Format>(+static_cast<Exact>(value), Rounding::rn, true);
  }

  template <class T, KERNELWRIGHT_F16_IF(std::is_arithmetic<T>::value)>
  explicit operator T() const {
    const float value = kernelwright_compat::decode<Format>(__x);
    if constexpr (std::is_integral<T>::value && !std::is_same<T, bool>::value) {
      return kernelwright_compat::to_integer<T>(value, Rounding::rz);
    } else {
      return value;
    }
  }
};

}  // namespace kw_emulator

using __nv_fp8_e4m3 = kw_emulator::Float8<kw_emulator::E4m3>;
using __nv_fp8_e5m2 = kw_emulator::Float8<kw_emulator::E5m2>;

inline __nv_fp8_storage_t __nv_cvt_double_to_fp8(double value, __nv_saturation_t saturates,
                                                 __nv_fp8_interpretation_t kind) {
  using namespace kw_emulator;
  return kind == __NV_E4M3 ? kernelwright_compat::encode<E4m3>(value, Rounding::rn, saturates)
                           : kernelwright_compat::encode<E5m2>(value, Rounding::rn, saturates);
}

inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float value, __nv_saturation_t saturates,
                                                __nv_fp8_interpretation_t kind) {
  return __nv_cvt_double_to_fp8(value, saturates, kind);
}

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t code, __nv_fp8_interpretation_t kind) {
  using kernelwright_compat::decode;
  return __half(kind == __NV_E4M3 ? decode<kw_emulator::E4m3>(code) : decode<kw_emulator::E5m2>(code));
}

#endif
