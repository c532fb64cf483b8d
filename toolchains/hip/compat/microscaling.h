// <cuda_fp4.h>, <cuda_fp6.h> and their e8m0 scale factor, in software.
#ifndef KERNELWRIGHT_COMPAT_MICROSCALING_H
#define KERNELWRIGHT_COMPAT_MICROSCALING_H

#include "fp8.h"

#ifdef __cplusplus
typedef unsigned char kw_fp4_storage_t;
typedef unsigned char kw_fp4x2_storage_t;
typedef unsigned short kw_fp4x4_storage_t;
typedef unsigned char kw_fp6_storage_t;
typedef unsigned short kw_fp6x2_storage_t;
typedef unsigned kw_fp6x4_storage_t;

enum kw_fp4_interpretation_t { KERNELWRIGHT_E2M1 };
enum kw_fp6_interpretation_t { KERNELWRIGHT_E2M3, KERNELWRIGHT_E3M2 };
// In the order of kernelwright_compat::Rounding.
enum kw_round_mode {
  KERNELWRIGHT_ROUND_NEAREST,
  KERNELWRIGHT_ROUND_ZERO,
  KERNELWRIGHT_ROUND_UP,
  KERNELWRIGHT_ROUND_DOWN
};

namespace kernelwright_compat {

using E2m3 = Format<2, 3, Top::numbers>;
using E3m2 = Format<3, 2, Top::numbers>;

template <class T>
KERNELWRIGHT_ANYWHERE unsigned to_fp4(T value, kw_fp4_interpretation_t, kw_round_mode mode) {
  return encode<E2m1>(value, static_cast<Rounding>(mode));
}

KERNELWRIGHT_ANYWHERE float from_fp4(unsigned code, kw_fp4_interpretation_t) { return decode<E2m1>(code); }

template <class T>
KERNELWRIGHT_ANYWHERE unsigned to_fp6(T value, kw_fp6_interpretation_t kind, kw_round_mode mode) {
  const Rounding rounding = static_cast<Rounding>(mode);
  return kind == KERNELWRIGHT_E2M3 ? encode<E2m3>(value, rounding) : encode<E3m2>(value, rounding);
}

KERNELWRIGHT_ANYWHERE float from_fp6(unsigned code, kw_fp6_interpretation_t kind) {
  return kind == KERNELWRIGHT_E2M3 ? decode<E2m3>(code) : decode<E3m2>(code);
}

// Code n of e8m0 is 2^(n - 127), and 255 is NaN. The sign is dropped; rounding is up or else towards zero.
KERNELWRIGHT_ANYWHERE unsigned to_e8m0(double value, kw_saturation_t saturation, kw_round_mode mode) {
  if (value != value) return 255;
  const unsigned long long bits = bit_cast<unsigned long long>(value) << 1;
  const bool rounds_up = mode == KERNELWRIGHT_ROUND_UP && bits << 11 != 0;
  const int code = static_cast<int>(bits >> 53) - 1023 + 127 + rounds_up;
  const bool can_overflow = mode == KERNELWRIGHT_ROUND_UP || bits >> 53 == 0x7ff;
  const int highest = saturation == KERNELWRIGHT_NOSAT && can_overflow ? 255 : 254;
  return static_cast<unsigned>(code < 0 ? 0 : code > highest ? highest : code);
}

KERNELWRIGHT_ANYWHERE unsigned short e8m0_as_bfloat16_bits(unsigned char code) {
  return static_cast<unsigned short>(code == 255 ? 0x7fff : code == 0 ? 0x0040 : code << 7);
}

struct E8m0Codec {
  static constexpr int stride = 8;
  template <class T>
  static KERNELWRIGHT_ANYWHERE unsigned encode(T value) {
    // A 64-bit integer just above a power of two would round down to it on the way to double.
    const bool is_integer = std::is_integral<T>::value;
    const double number = is_integer ? kernelwright_compat::decode<Brain16>(kernelwright_compat::encode<Brain16>(
                                           value, value > 0 ? Rounding::ru : Rounding::rd))
                                     : static_cast<double>(value);
    return to_e8m0(number, KERNELWRIGHT_SATFINITE, KERNELWRIGHT_ROUND_UP);
  }
  static KERNELWRIGHT_ANYWHERE float decode(unsigned code) {
    return kernelwright_compat::decode<Brain16>(e8m0_as_bfloat16_bits(static_cast<unsigned char>(code)));
  }
};

}  // namespace kernelwright_compat

KERNELWRIGHT_TINY_FLOAT_TYPES(kw_fp4, e2m1, kernelwright_compat::Saturating<kernelwright_compat::E2m1>)
KERNELWRIGHT_TINY_FLOAT_TYPES(kw_fp6, e2m3, kernelwright_compat::Saturating<kernelwright_compat::E2m3>)
KERNELWRIGHT_TINY_FLOAT_TYPES(kw_fp6, e3m2, kernelwright_compat::Saturating<kernelwright_compat::E3m2>)
KERNELWRIGHT_TINY_FLOAT_CONVERSIONS(fp4, 4, kw_fp4_interpretation_t, kw_round_mode)
KERNELWRIGHT_TINY_FLOAT_CONVERSIONS(fp6, 8, kw_fp6_interpretation_t, kw_round_mode)

KERNELWRIGHT_TINY_FLOAT_TYPES(kw_fp8, e8m0, kernelwright_compat::E8m0Codec)

#define KERNELWRIGHT_TO_E8M0(...) \
  KERNELWRIGHT_TINY_FLOAT_FROM(e8m0, kw_fp8_storage_t, kw_fp8x2_storage_t, 8, kw_saturation_t, kw_round_mode, __VA_ARGS__)
KERNELWRIGHT_TO_E8M0(float, float, float2, float2)
KERNELWRIGHT_TO_E8M0(double, double, double2, double2)
KERNELWRIGHT_TO_E8M0(bfloat16raw, __hip_bfloat16_raw, bfloat162raw, __hip_bfloat162_raw)
#undef KERNELWRIGHT_TO_E8M0

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat16_raw kw_cvt_e8m0_to_bf16raw(kw_fp8_storage_t code) {
  return {kernelwright_compat::e8m0_as_bfloat16_bits(code)};
}

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat162_raw kw_cvt_e8m0x2_to_bf162raw(kw_fp8x2_storage_t codes) {
  return {kernelwright_compat::e8m0_as_bfloat16_bits(static_cast<unsigned char>(codes)),
          kernelwright_compat::e8m0_as_bfloat16_bits(static_cast<unsigned char>(codes >> 8))};
}
#endif

#endif
