// The arithmetic behind half and bfloat16. On an AMD GPU half is the hardware's own type. Everything else computes in
// float, which has over twice the precision of either, so that rounding a sum, product or quotient twice is harmless.
#ifndef KERNELWRIGHT_COMPAT_FLOAT16_NUMBERS_H
#define KERNELWRIGHT_COMPAT_FLOAT16_NUMBERS_H

#include "small_floats.h"

#ifdef __cplusplus
#include <math.h>

namespace kernelwright_compat {

// Specialised for each of the two types with its `Layout`.
template <class Scalar>
struct Float16;

// Conversions of a format's codes, in software unless the GPU has an instruction.
template <class Layout>
struct Codes {
  using Number = float;
  static KERNELWRIGHT_ANYWHERE Number number(unsigned short code) { return decode<Layout>(code); }
  template <class T>
  static KERNELWRIGHT_ANYWHERE unsigned short nearest(T value) {
    return static_cast<unsigned short>(encode<Layout>(value, Rounding::rn));
  }
};

#ifdef __HIP_DEVICE_COMPILE__
template <>
struct Codes<Binary16> {
  using Number = _Float16;
  static KERNELWRIGHT_ANYWHERE Number number(unsigned short code) { return __builtin_bit_cast(_Float16, code); }
  template <class T>
  static KERNELWRIGHT_ANYWHERE unsigned short nearest(T value) {
    return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
  }
};
#endif

template <>
struct Codes<Brain16> {
  using Number = float;
  static KERNELWRIGHT_ANYWHERE Number number(unsigned short code) { return decode<Brain16>(code); }
  static KERNELWRIGHT_ANYWHERE unsigned short nearest(float value) {
#if defined(__HIP_DEVICE_COMPILE__) && __clang_major__ >= 19
    return __builtin_bit_cast(unsigned short, static_cast<__bf16>(value));
#else
    const unsigned bits = bit_cast<unsigned>(value);
    return static_cast<unsigned short>(value != value ? Brain16::nan : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
  }
  // What a float cannot hold leaves its last bit set, so that it cannot pass for a tie.
  static KERNELWRIGHT_ANYWHERE unsigned short nearest(double value) {
    const float near = static_cast<float>(value);
    const unsigned inward = bit_cast<unsigned>(near) - (__builtin_fabs(near) > __builtin_fabs(value));
    return nearest(bit_cast<float>(inward | (near != value)));
  }
  template <class Integer, only_if<std::is_integral<Integer>::value> = 0>
  static KERNELWRIGHT_ANYWHERE unsigned short nearest(Integer value) {
    if (sizeof value == 8) return static_cast<unsigned short>(encode<Brain16>(value, Rounding::rn));
    const bool fits_float = sizeof value < 4 || (value < Integer(1 << 24) && static_cast<long long>(value) > -(1 << 24));
    return nearest(static_cast<float>(fits_float ? value : (value & ~Integer(0xff)) | ((value & 0xff) != 0) << 8));
  }
};

template <class Scalar>
using CodesOf = Codes<typename Float16<Scalar>::Layout>;

template <class Scalar>
KERNELWRIGHT_ANYWHERE Scalar from_bits(unsigned bits) { return bit_cast<Scalar>(static_cast<unsigned short>(bits)); }

template <class Scalar>
KERNELWRIGHT_ANYWHERE typename CodesOf<Scalar>::Number number(const Scalar& value) {
  return CodesOf<Scalar>::number(bit_cast<unsigned short>(value));
}

template <class Scalar>
KERNELWRIGHT_ANYWHERE float widen(const Scalar& value) { return static_cast<float>(number(value)); }

template <class Scalar, class T>
KERNELWRIGHT_ANYWHERE Scalar nearest(T value) { return from_bits<Scalar>(CodesOf<Scalar>::nearest(value)); }

template <class Scalar, class T>
KERNELWRIGHT_ANYWHERE Scalar rounded(T value, Rounding rounding) {
  if (rounding == Rounding::rn) return nearest<Scalar>(value);
  return from_bits<Scalar>(encode<typename Float16<Scalar>::Layout>(value, rounding));
}

// For a number that the type holds exactly.
template <class Scalar, class T>
KERNELWRIGHT_ANYWHERE Scalar exact(T value) {
  if (!std::is_same<typename Float16<Scalar>::Layout, Brain16>::value) return nearest<Scalar>(value);
  return from_bits<Scalar>(bit_cast<unsigned>(static_cast<float>(value)) >> 16);
}

// As a vector, so that an AMD GPU's packed instructions can pick the halves themselves.
template <class Scalar>
struct Halves {
  using Lane = typename std::conditional<sizeof(typename CodesOf<Scalar>::Number) == 2, typename CodesOf<Scalar>::Number, unsigned short>::type;
  typedef Lane Both __attribute__((vector_size(4)));
};

template <class Scalar, class Pair>
KERNELWRIGHT_ANYWHERE Scalar half_of(const Pair& pair, int index) {
  const typename Halves<Scalar>::Lane lane = bit_cast<typename Halves<Scalar>::Both>(pair)[index];
  return bit_cast<Scalar>(lane);
}

template <class Scalar, class Pair>
KERNELWRIGHT_ANYWHERE Scalar low_of(const Pair& pair) { return half_of<Scalar>(pair, 0); }

template <class Scalar, class Pair>
KERNELWRIGHT_ANYWHERE Scalar high_of(const Pair& pair) { return half_of<Scalar>(pair, 1); }

template <class Pair, class Scalar>
KERNELWRIGHT_ANYWHERE Pair pair_of(Scalar low, Scalar high) {
  using Lane = typename Halves<Scalar>::Lane;
  const typename Halves<Scalar>::Both both = {bit_cast<Lane>(low), bit_cast<Lane>(high)};
  return bit_cast<Pair>(both);
}

// A NaN loses to a number, and -0 counts as less than +0. An AMD GPU's instructions do the same.
#ifdef __HIP_DEVICE_COMPILE__
KERNELWRIGHT_ANYWHERE _Float16 least(_Float16 a, _Float16 b) { return __builtin_fminf16(a, b); }
KERNELWRIGHT_ANYWHERE _Float16 greatest(_Float16 a, _Float16 b) { return __builtin_fmaxf16(a, b); }
KERNELWRIGHT_ANYWHERE float least(float a, float b) { return __builtin_fminf(a, b); }
KERNELWRIGHT_ANYWHERE float greatest(float a, float b) { return __builtin_fmaxf(a, b); }
KERNELWRIGHT_ANYWHERE _Float16 fused(_Float16 a, _Float16 b, _Float16 c) { return __builtin_fmaf16(a, b, c); }
#else
KERNELWRIGHT_ANYWHERE float least(float a, float b) {
  return a < b || b != b || (a == b && bit_cast<int>(a) < 0) ? a : b;
}
KERNELWRIGHT_ANYWHERE float greatest(float a, float b) { return -least(-a, -b); }
#endif

// a * b + c, made odd if it is inexact, so that it cannot pass for a tie when it is rounded to 16 bits. The product
// of two such numbers is exact, and taking the sum from the larger term first loses nothing either.
KERNELWRIGHT_ANYWHERE float fused(float a, float b, float c) {
  KERNELWRIGHT_UNFUSED
  const float sum = __builtin_fmaf(a, b, c);
  const float lost = __builtin_fabsf(c) >= __builtin_fabsf(a * b) ? __builtin_fmaf(a, b, c - sum)
                                                                   : __builtin_fmaf(a, b, -sum) + c;
  const unsigned bits = bit_cast<unsigned>(sum);
  const unsigned inward = bits - ((bit_cast<unsigned>(lost) ^ bits) >> 31);
  return lost < 0 || lost > 0 ? bit_cast<float>(inward | 1) : sum;
}

// The mathematical functions. An AMD GPU's library has each for half as well, in fewer instructions.
#ifdef __HIP_DEVICE_COMPILE__
#define KERNELWRIGHT_FLOAT16_MATH(name, on_host)                                                    \
  extern "C" __device__ _Float16 __ocml_##name##_f16(_Float16);                                     \
  KERNELWRIGHT_ANYWHERE _Float16 name##_of(_Float16 x) { return __ocml_##name##_f16(x); }           \
  KERNELWRIGHT_ANYWHERE float name##_of(float x) { return ::name##f(x); }
#else
#define KERNELWRIGHT_FLOAT16_MATH(name, on_host) \
  KERNELWRIGHT_SUPPLY_ANYWHERE double name##_of(double x) { return on_host; }
#endif
KERNELWRIGHT_FLOAT16_MATH(sqrt, ::sqrt(x))
KERNELWRIGHT_FLOAT16_MATH(rsqrt, 1 / ::sqrt(x))
KERNELWRIGHT_FLOAT16_MATH(exp, ::exp(x))
KERNELWRIGHT_FLOAT16_MATH(exp2, ::exp2(x))
KERNELWRIGHT_FLOAT16_MATH(exp10, ::pow(10.0, x))
KERNELWRIGHT_FLOAT16_MATH(log, ::log(x))
KERNELWRIGHT_FLOAT16_MATH(log2, ::log2(x))
KERNELWRIGHT_FLOAT16_MATH(log10, ::log10(x))
KERNELWRIGHT_FLOAT16_MATH(cos, ::cos(x))
KERNELWRIGHT_FLOAT16_MATH(ceil, ::ceil(x))
KERNELWRIGHT_FLOAT16_MATH(floor, ::floor(x))
KERNELWRIGHT_FLOAT16_MATH(trunc, ::trunc(x))
KERNELWRIGHT_FLOAT16_MATH(rint, ::rint(x))

// AMD's tanh of a half loses the sign of zero, and HIP 5.2's sine of one is always NaN.
KERNELWRIGHT_SUPPLY_ANYWHERE float tanh_of(float x) { return ::tanhf(x); }
#if defined(__HIP_DEVICE_COMPILE__) && HIP_VERSION_MAJOR < 6
KERNELWRIGHT_ANYWHERE float sin_of(float x) { return ::sinf(x); }
#else
KERNELWRIGHT_FLOAT16_MATH(sin, ::sin(x))
#endif
#undef KERNELWRIGHT_FLOAT16_MATH

}  // namespace kernelwright_compat
#endif

#endif
