// The bfloat16 types. Only a HIP compiler can read ROCm's header, and HIP 5.2 has none, so other units get types of
// the same names and layout that can be stored, passed and converted.
#ifndef KERNELWRIGHT_COMPAT_BF16_TYPES_H
#define KERNELWRIGHT_COMPAT_BF16_TYPES_H

#include "small_floats.h"

#if defined(__HIPCC__) && __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
#define KERNELWRIGHT_HAS_HIP_BF16 1
#elif defined(__cplusplus)

struct alignas(2) __hip_bfloat16_raw {
  unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
  unsigned short x, y;
};

struct alignas(2) __hip_bfloat16 {
  __hip_bfloat16() = default;
  KERNELWRIGHT_ANYWHERE __hip_bfloat16(const __hip_bfloat16_raw& raw) : bits(raw.x) {}
  template <class T, kernelwright_compat::only_if<std::is_arithmetic<T>::value> = 0>
  KERNELWRIGHT_ANYWHERE __hip_bfloat16(T value)
      : bits(static_cast<unsigned short>(
            kernelwright_compat::encode<kernelwright_compat::Brain16>(value, kernelwright_compat::Rounding::rn))) {}

  KERNELWRIGHT_ANYWHERE operator __hip_bfloat16_raw() const { return {bits}; }
  KERNELWRIGHT_ANYWHERE operator float() const {
    return kernelwright_compat::decode<kernelwright_compat::Brain16>(bits);
  }

 private:
  unsigned short bits;
};

struct alignas(4) __hip_bfloat162 {
  __hip_bfloat16 x, y;

  __hip_bfloat162() = default;
  KERNELWRIGHT_ANYWHERE __hip_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) : x(low), y(high) {}
  // Written out as ROCm 6.4's is, because that decides how the type is passed between the two kinds of unit.
  KERNELWRIGHT_ANYWHERE __hip_bfloat162(const __hip_bfloat162& other) : x(other.x), y(other.y) {}
  __hip_bfloat162& operator=(const __hip_bfloat162&) = default;

  KERNELWRIGHT_ANYWHERE operator __hip_bfloat162_raw() const {
    return kernelwright_compat::bit_cast<__hip_bfloat162_raw>(*this);
  }
};

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat16 __float2bfloat16(float value) { return value; }

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat16 __double2bfloat16(double value) { return value; }

template <class = void>
KERNELWRIGHT_ANYWHERE float __bfloat162float(__hip_bfloat16 value) { return value; }

template <class = void>
KERNELWRIGHT_ANYWHERE unsigned short __bfloat16_as_ushort(__hip_bfloat16 value) {
  return kernelwright_compat::bit_cast<unsigned short>(value);
}

template <class = void>
KERNELWRIGHT_ANYWHERE __hip_bfloat16 __ushort_as_bfloat16(unsigned short bits) { return __hip_bfloat16_raw{bits}; }
#endif

#endif
