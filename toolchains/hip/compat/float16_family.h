// The functions that half and bfloat16 have in common, written once. They use no operator or conversion of either
// type, so they work with __HIP_NO_HALF_OPERATORS__ and __HIP_NO_HALF_CONVERSIONS__.
//
// Those named kw_* exist in HIP with another meaning: it truncates where CUDA rounds, or treats NaN otherwise.
#ifndef KERNELWRIGHT_COMPAT_FLOAT16_FAMILY_H
#define KERNELWRIGHT_COMPAT_FLOAT16_FAMILY_H

#include "small_floats.h"

#ifdef __cplusplus
#include <cmath>

namespace kernelwright_compat {

// Specialised for each of the two types, with its `Layout` and its `widen` and `narrow` conversions for float.
template <class Scalar>
struct Float16;

template <class Scalar>
KERNELWRIGHT_ANYWHERE Scalar from_bits(unsigned bits) { return bit_cast<Scalar>(static_cast<unsigned short>(bits)); }

template <class Scalar, class T>
KERNELWRIGHT_ANYWHERE Scalar rounded(T value, Rounding rounding) {
  return from_bits<Scalar>(encode<typename Float16<Scalar>::Layout>(value, rounding));
}

template <class Scalar>
KERNELWRIGHT_ANYWHERE float widen(Scalar value) { return Float16<Scalar>::widen(value); }

template <class Scalar, class Pair>
KERNELWRIGHT_ANYWHERE Scalar low_of(const Pair& pair) { return from_bits<Scalar>(bit_cast<unsigned>(pair)); }

template <class Scalar, class Pair>
KERNELWRIGHT_ANYWHERE Scalar high_of(const Pair& pair) { return from_bits<Scalar>(bit_cast<unsigned>(pair) >> 16); }

template <class Pair, class Scalar>
KERNELWRIGHT_ANYWHERE Pair pair_of(Scalar low, Scalar high) {
  return bit_cast<Pair>(bit_cast<unsigned short>(low) | static_cast<unsigned>(bit_cast<unsigned short>(high)) << 16);
}

// Applies `operation` to the low halves of `pairs`, and to the high halves, as floats.
template <class Scalar, class Pair, class Operation, class... Pairs>
KERNELWRIGHT_ANYWHERE Pair map_halves(Operation operation, const Pairs&... pairs) {
  return pair_of<Pair>(Float16<Scalar>::narrow(operation(widen(low_of<Scalar>(pairs))...)),
                       Float16<Scalar>::narrow(operation(widen(high_of<Scalar>(pairs))...)));
}

template <class Scalar, class Pair, class Test>
KERNELWRIGHT_ANYWHERE unsigned mask_of_halves(Test holds, const Pair& a, const Pair& b) {
  return (holds(widen(low_of<Scalar>(a)), widen(low_of<Scalar>(b))) ? 0x0000ffffu : 0) |
         (holds(widen(high_of<Scalar>(a)), widen(high_of<Scalar>(b))) ? 0xffff0000u : 0);
}

// A NaN loses to a number, and -0 counts as less than +0.
KERNELWRIGHT_ANYWHERE float least(float a, float b) {
  return a < b || b != b || (a == b && bit_cast<int>(a) < 0) ? a : b;
}
KERNELWRIGHT_ANYWHERE float greatest(float a, float b) { return -least(-a, -b); }

KERNELWRIGHT_ANYWHERE float nan_or(float a, float b, float otherwise) { return a != a ? a : b != b ? b : otherwise; }

// NaN becomes 0.
KERNELWRIGHT_ANYWHERE float clamp_to_unit(float a) { return a > 1 ? 1 : a > 0 ? a : 0; }

}  // namespace kernelwright_compat

// `result` is in terms of the floats a and b. A float has over twice the precision of either type, so rounding a
// sum or a product to float first does not change the answer.
#define KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, name, pair_name, result)          \
  template <class = void>                                                           \
  KERNELWRIGHT_ANYWHERE Scalar name(Scalar x, Scalar y) {                           \
    KERNELWRIGHT_UNFUSED                                                            \
    using namespace kernelwright_compat;                                            \
    const float a = widen(x), b = widen(y);                                         \
    return Float16<Scalar>::narrow(result);                                         \
  }                                                                                 \
  template <class = void>                                                           \
  KERNELWRIGHT_ANYWHERE Pair pair_name(Pair x, Pair y) {                            \
    KERNELWRIGHT_UNFUSED                                                            \
    using namespace kernelwright_compat;                                            \
    return map_halves<Scalar, Pair>([](float a, float b) { return result; }, x, y); \
  }

#define KERNELWRIGHT_FLOAT16_TEST_EACH(Scalar, Pair, name, holds)                                                     \
  template <class = void>                                                                                             \
  KERNELWRIGHT_ANYWHERE Pair name(Pair x, Pair y) {                                                                   \
    return kernelwright_compat::map_halves<Scalar, Pair>([](float a, float b) { return holds ? 1.0f : 0.0f; }, x, y); \
  }

#define KERNELWRIGHT_FLOAT16_MASK(Scalar, Pair, name, holds)                                          \
  template <class = void>                                                                             \
  KERNELWRIGHT_ANYWHERE unsigned name(Pair x, Pair y) {                                               \
    return kernelwright_compat::mask_of_halves<Scalar>([](float a, float b) { return holds; }, x, y); \
  }

// The forms with a u are also true when an operand is NaN.
#define KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, name, holds)                         \
  KERNELWRIGHT_FLOAT16_MASK(Scalar, Pair, __h##name##2_mask, holds)                        \
  KERNELWRIGHT_FLOAT16_MASK(Scalar, Pair, __h##name##u2_mask, (holds || a != a || b != b)) \
  KERNELWRIGHT_FLOAT16_TEST_EACH(Scalar, Pair, __h##name##u2, (holds || a != a || b != b)) \
  template <class = void>                                                                  \
  KERNELWRIGHT_ANYWHERE bool kw_hb##name##u2(Pair x, Pair y) { return __h##name##u2_mask(x, y) == 0xffffffffu; }

#define KERNELWRIGHT_FLOAT16_TANH(Scalar, Pair, suffix)                                          \
  template <class = void>                                                                        \
  KERNELWRIGHT_ANYWHERE Scalar htanh##suffix(Scalar x) {                                         \
    return kernelwright_compat::Float16<Scalar>::narrow(::tanhf(kernelwright_compat::widen(x))); \
  }                                                                                              \
  template <class = void>                                                                        \
  KERNELWRIGHT_ANYWHERE Pair h2tanh##suffix(Pair x) {                                            \
    return kernelwright_compat::map_halves<Scalar, Pair>([](float a) { return ::tanhf(a); }, x); \
  }

#define KERNELWRIGHT_FLOAT16_FUNCTIONS(Scalar, Pair)                                                       \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hmin, __hmin2, least(a, b))                                  \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hmax, __hmax2, greatest(a, b))                               \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hmin_nan, __hmin2_nan, nan_or(a, b, least(a, b)))            \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hmax_nan, __hmax2_nan, nan_or(a, b, greatest(a, b)))         \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hadd_rn, __hadd2_rn, a + b)                                  \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hsub_rn, __hsub2_rn, a - b)                                  \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, __hmul_rn, __hmul2_rn, a * b)                                  \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, kw_hadd_sat, kw_hadd2_sat, clamp_to_unit(a + b))               \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, kw_hsub_sat, kw_hsub2_sat, clamp_to_unit(a - b))               \
  KERNELWRIGHT_FLOAT16_BINARY(Scalar, Pair, kw_hmul_sat, kw_hmul2_sat, clamp_to_unit(a * b))               \
  KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, eq, (a == b))                                              \
  KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, ne, (a < b || a > b))                                      \
  KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, le, (a <= b))                                              \
  KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, ge, (a >= b))                                              \
  KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, lt, (a < b))                                               \
  KERNELWRIGHT_FLOAT16_COMPARISON(Scalar, Pair, gt, (a > b))                                               \
  KERNELWRIGHT_FLOAT16_TEST_EACH(Scalar, Pair, kw_hne2, (a < b || a > b))                                  \
  KERNELWRIGHT_FLOAT16_TEST_EACH(Scalar, Pair, kw_hgt2, (a > b))                                           \
  KERNELWRIGHT_FLOAT16_TANH(Scalar, Pair, )                                                                \
  KERNELWRIGHT_FLOAT16_TANH(Scalar, Pair, _approx)                                                         \
  template <class = void>                                                                                  \
  KERNELWRIGHT_ANYWHERE bool kw_hne(Scalar x, Scalar y) {                                                  \
    const float a = kernelwright_compat::widen(x), b = kernelwright_compat::widen(y);                      \
    return a < b || a > b;                                                                                 \
  }                                                                                                        \
  template <class = void>                                                                                  \
  KERNELWRIGHT_ANYWHERE bool kw_hbne2(Pair x, Pair y) { return __hne2_mask(x, y) == 0xffffffffu; }         \
  template <class = void>                                                                                  \
  KERNELWRIGHT_ANYWHERE int kw_hisinf(Scalar x) {                                                          \
    const float a = kernelwright_compat::widen(x);                                                         \
    return (a == __builtin_inff()) - (a == -__builtin_inff());                                             \
  }                                                                                                        \
  template <class = void>                                                                                  \
  KERNELWRIGHT_ANYWHERE Pair kw_hisnan2(Pair x) {                                                          \
    return kernelwright_compat::map_halves<Scalar, Pair>([](float a) { return a != a ? 1.0f : 0.0f; }, x); \
  }

// These build on HIP's __hfma, which exists only on the device.
#define KERNELWRIGHT_FLOAT16_CLAMPED_FMA(Scalar, Pair, name, pair_name, result)        \
  template <class = void>                                                              \
  KERNELWRIGHT_DEVICE Scalar name(Scalar x, Scalar y, Scalar z) {                      \
    using namespace kernelwright_compat;                                               \
    const float a = widen(__hfma(x, y, z));                                            \
    return Float16<Scalar>::narrow(result);                                            \
  }                                                                                    \
  template <class = void>                                                              \
  KERNELWRIGHT_DEVICE Pair pair_name(Pair x, Pair y, Pair z) {                         \
    using namespace kernelwright_compat;                                               \
    return map_halves<Scalar, Pair>([](float a) { return result; }, __hfma2(x, y, z)); \
  }

#define KERNELWRIGHT_FLOAT16_FMA_FUNCTIONS(Scalar, Pair)                                      \
  KERNELWRIGHT_FLOAT16_CLAMPED_FMA(Scalar, Pair, __hfma_relu, __hfma2_relu, a < 0 ? 0.0f : a) \
  KERNELWRIGHT_FLOAT16_CLAMPED_FMA(Scalar, Pair, kw_hfma_sat, kw_hfma2_sat, clamp_to_unit(a)) \
  template <class = void>                                                                     \
  KERNELWRIGHT_DEVICE Pair __hcmadd(Pair a, Pair b, Pair c) {                                 \
    using namespace kernelwright_compat;                                                      \
    const Scalar real = low_of<Scalar>(a), imaginary = high_of<Scalar>(a);                    \
    const Scalar b_real = low_of<Scalar>(b), b_imaginary = high_of<Scalar>(b);                \
    return pair_of<Pair>(                                                                     \
        __hfma(__hneg(imaginary), b_imaginary, __hfma(real, b_real, low_of<Scalar>(c))),      \
        __hfma(imaginary, b_real, __hfma(real, b_imaginary, high_of<Scalar>(c))));            \
  }

#define KERNELWRIGHT_FLOAT16_FROM(Scalar, name, From, mode)                              \
  template <class = void>                                                                \
  KERNELWRIGHT_ANYWHERE Scalar name(From x) {                                            \
    return kernelwright_compat::rounded<Scalar>(x, kernelwright_compat::Rounding::mode); \
  }

#define KERNELWRIGHT_FLOAT16_TO(Scalar, name, Integer, mode)                                                             \
  template <class = void>                                                                                                \
  KERNELWRIGHT_ANYWHERE Integer name(Scalar x) {                                                                         \
    return kernelwright_compat::to_integer<Integer>(kernelwright_compat::widen(x), kernelwright_compat::Rounding::mode); \
  }

#define KERNELWRIGHT_FLOAT16_DIRECTED(define, Scalar, stem, Other) \
  define(Scalar, stem##_rz, Other, rz) define(Scalar, stem##_ru, Other, ru) define(Scalar, stem##_rd, Other, rd)

// Calls `define` with the word that CUDA's conversions use for each integer type.
#define KERNELWRIGHT_EACH_INTEGER(define)                                                     \
  define(short, short) define(ushort, unsigned short) define(int, int) define(uint, unsigned) \
  define(ll, long long) define(ull, unsigned long long)
#endif

#endif
