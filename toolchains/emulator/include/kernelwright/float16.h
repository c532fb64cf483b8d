// What half and bfloat16 share. Each operation is exact in double, or near enough to be, and is then rounded once.
#pragma once

#include <math.h>
#include <string.h>

#include "../cuda_runtime.h"
#include "parts/small_floats.h"

namespace kw_emulator {

using kernelwright_compat::Rounding;

template <class T>
T from_bits(unsigned bits) {
  return kernelwright_compat::bit_cast<T>(static_cast<unsigned short>(bits));
}

template <class T>
unsigned short bits_of(T value) {
  return kernelwright_compat::bit_cast<unsigned short>(value);
}

template <class T>
double widen(T value) {
  return kernelwright_compat::decode<typename T::Format>(bits_of(value));
}

template <class T, class Number>
T narrow(Number value, Rounding rounding = Rounding::rn) {
  return from_bits<T>(kernelwright_compat::encode<typename T::Format>(value, rounding));
}

// The product is exact. An inexact sum is made odd, so that it cannot pass for a tie when it is rounded again.
inline double fused(double a, double b, double c) {
  const double product = a * b, sum = product + c, part = sum - product;
  const double lost = (product - (sum - part)) + (c - part);
  const bool is_even = !(kernelwright_compat::bit_cast<long long>(sum) & 1);
  return is_even && (lost > 0 || lost < 0) ? nextafter(sum, lost * INFINITY) : sum;
}

inline double saturate(double x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline double larger(double a, double b) { return a == b ? (signbit(a) ? b : a) : fmax(a, b); }
inline double smaller(double a, double b) { return -larger(-a, -b); }

}  // namespace kw_emulator

#define KERNELWRIGHT_F16  \
  template <class = void> \
  inline
#define KERNELWRIGHT_F16_IF(...) std::enable_if_t<(__VA_ARGS__), int> = 0

// As in CUDA, numbers convert both ways. A conversion to an integer saturates if it is written out.
#define KERNELWRIGHT_F16_TYPES(T, T2, Layout)                                                                         \
  struct alignas(2) T##_raw {                                                                                         \
    unsigned short x;                                                                                                 \
  };                                                                                                                  \
  struct alignas(4) T2##_raw {                                                                                        \
    unsigned short x, y;                                                                                              \
  };                                                                                                                  \
  struct alignas(2) T {                                                                                               \
    using Format = kernelwright_compat::Layout;                                                                       \
    unsigned short __x;                                                                                               \
    T() = default;                                                                                                    \
    constexpr T(const T##_raw& raw) : __x(raw.x) {}                                                                   \
    template <class Number, KERNELWRIGHT_F16_IF(std::is_arithmetic<Number>::value || std::is_enum<Number>::value)>    \
    T(Number value) : __x(kernelwright_compat::encode<Format>(+value, kw_emulator::Rounding::rn)) {}                  \
    template <class Other, KERNELWRIGHT_F16_IF(sizeof(typename Other::Format) > 0 && !std::is_same<Other, T>::value)> \
    explicit T(const Other& other) : T(static_cast<float>(other)) {}                                                  \
    operator T##_raw() const { return {__x}; }                                                                        \
    operator float() const { return kernelwright_compat::decode<Format>(__x); }                                       \
    template <class Integer,                                                                                          \
              KERNELWRIGHT_F16_IF(std::is_integral<Integer>::value && !std::is_same<Integer, bool>::value)>           \
    explicit operator Integer() const {                                                                               \
      return kernelwright_compat::to_integer<Integer>(operator float(), kw_emulator::Rounding::rz);                   \
    }                                                                                                                 \
  };                                                                                                                  \
  struct alignas(4) T2 {                                                                                              \
    T x, y;                                                                                                           \
    T2() = default;                                                                                                   \
    constexpr T2(const T& x, const T& y) : x(x), y(y) {}                                                              \
    constexpr T2(const T2##_raw& raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                                       \
    operator T2##_raw() const { return {x.__x, y.__x}; }                                                              \
  };

// `result` is in terms of the doubles x, y and z.
#define KERNELWRIGHT_F16_OF_ONE(T, T2, one, two, result) \
  KERNELWRIGHT_F16 T one(T a) {                          \
    const double x = kw_emulator::widen(a);              \
    return result;                                       \
  }                                                      \
  KERNELWRIGHT_F16 T2 two(T2 a) { return {one(a.x), one(a.y)}; }
#define KERNELWRIGHT_F16_OF_TWO(T, T2, one, two, result)               \
  KERNELWRIGHT_F16 T one(T a, T b) {                                   \
    const double x = kw_emulator::widen(a), y = kw_emulator::widen(b); \
    return result;                                                     \
  }                                                                    \
  KERNELWRIGHT_F16 T2 two(T2 a, T2 b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define KERNELWRIGHT_F16_FUSED(T, T2, suffix, result)                                                         \
  KERNELWRIGHT_F16 T __hfma##suffix(T a, T b, T c) {                                                          \
    const double x = kw_emulator::fused(kw_emulator::widen(a), kw_emulator::widen(b), kw_emulator::widen(c)); \
    return result;                                                                                            \
  }                                                                                                           \
  KERNELWRIGHT_F16 T2 __hfma2##suffix(T2 a, T2 b, T2 c) {                                                     \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                                    \
  }
#define KERNELWRIGHT_F16_ARITHMETIC(T, T2, name, sign)                      \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __h##name, __h##name##2, x sign y)         \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __h##name##_rn, __h##name##2_rn, x sign y) \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __h##name##_sat, __h##name##2_sat, kw_emulator::saturate(x sign y))
#define KERNELWRIGHT_F16_TEST(T, T2, name, holds)                                                           \
  KERNELWRIGHT_F16 bool __h##name(T a, T b) {                                                               \
    const float x = a, y = b;                                                                               \
    return holds;                                                                                           \
  }                                                                                                         \
  KERNELWRIGHT_F16 T2 __h##name##2(T2 a, T2 b) { return {T(__h##name(a.x, b.x)), T(__h##name(a.y, b.y))}; } \
  KERNELWRIGHT_F16 bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }    \
  KERNELWRIGHT_F16 unsigned __h##name##2_mask(T2 a, T2 b) {                                                 \
    return 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y);                               \
  }
#define KERNELWRIGHT_F16_TESTS(T, T2, name, sign)                    \
  KERNELWRIGHT_F16_TEST(T, T2, name, !isunordered(x, y) && x sign y) \
  KERNELWRIGHT_F16_TEST(T, T2, name##u, isunordered(x, y) || x sign y)
#define KERNELWRIGHT_F16_MATH(T, T2, name, result) KERNELWRIGHT_F16_OF_ONE(T, T2, h##name, h2##name, result)

#define KERNELWRIGHT_F16_INTEGER(T, word, name, Integer, mode)                       \
  KERNELWRIGHT_F16 Integer __##word##2##name##_##mode(T a) {                         \
    return kernelwright_compat::to_integer<Integer>(a, kw_emulator::Rounding::mode); \
  }                                                                                  \
  KERNELWRIGHT_F16 T __##name##2##word##_##mode(Integer a) {                         \
    return kw_emulator::narrow<T>(a, kw_emulator::Rounding::mode);                   \
  }
#define KERNELWRIGHT_F16_ROUNDING(T, word, mode)                   \
  KERNELWRIGHT_F16 T __float2##word##_##mode(float a) {            \
    return kw_emulator::narrow<T>(a, kw_emulator::Rounding::mode); \
  }                                                                \
  KERNELWRIGHT_F16_INTEGER(T, word, short, short, mode)            \
  KERNELWRIGHT_F16_INTEGER(T, word, ushort, unsigned short, mode)  \
  KERNELWRIGHT_F16_INTEGER(T, word, int, int, mode)                \
  KERNELWRIGHT_F16_INTEGER(T, word, uint, unsigned, mode)          \
  KERNELWRIGHT_F16_INTEGER(T, word, ll, long long, mode)           \
  KERNELWRIGHT_F16_INTEGER(T, word, ull, unsigned long long, mode)

// `word` is the type's name within the names of functions.
#define KERNELWRIGHT_F16_CONVERSIONS(T, T2, word)                                    \
  KERNELWRIGHT_F16_ROUNDING(T, word, rn)                                             \
  KERNELWRIGHT_F16_ROUNDING(T, word, rz)                                             \
  KERNELWRIGHT_F16_ROUNDING(T, word, ru)                                             \
  KERNELWRIGHT_F16_ROUNDING(T, word, rd)                                             \
  inline T __float2##word(float a) { return a; }                                     \
  inline T __double2##word(double a) { return a; }                                   \
  inline float __##word##2float(T a) { return a; }                                   \
  inline T2 make_##word##2(T x, T y) { return {x, y}; }                              \
  inline T2 __float2##word##2_rn(float a) { return {a, a}; }                         \
  inline T2 __floats2##word##2_rn(float x, float y) { return {x, y}; }               \
  inline T2 __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                   \
  inline float2 __##word##22float2(T2 a) { return {a.x, a.y}; }                      \
  inline T2 __##word##2##word##2(T a) { return {a, a}; }                             \
  inline T2 __halves2##word##2(T x, T y) { return {x, y}; }                          \
  inline float __low2float(T2 a) { return a.x; }                                     \
  inline float __high2float(T2 a) { return a.y; }                                    \
  inline T __low2##word(T2 a) { return a.x; }                                        \
  inline T __high2##word(T2 a) { return a.y; }                                       \
  inline T2 __low2##word##2(T2 a) { return {a.x, a.x}; }                             \
  inline T2 __high2##word##2(T2 a) { return {a.y, a.y}; }                            \
  inline T2 __lows2##word##2(T2 a, T2 b) { return {a.x, b.x}; }                      \
  inline T2 __highs2##word##2(T2 a, T2 b) { return {a.y, b.y}; }                     \
  inline T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }                           \
  inline short __##word##_as_short(T a) { return a.__x; }                            \
  inline unsigned short __##word##_as_ushort(T a) { return a.__x; }                  \
  inline T __short_as_##word(short bits) { return kw_emulator::from_bits<T>(bits); } \
  inline T __ushort_as_##word(unsigned short bits) { return kw_emulator::from_bits<T>(bits); }

#define KERNELWRIGHT_F16_FUNCTIONS(T, T2)                                                                       \
  KERNELWRIGHT_F16_ARITHMETIC(T, T2, add, +)                                                                    \
  KERNELWRIGHT_F16_ARITHMETIC(T, T2, sub, -)                                                                    \
  KERNELWRIGHT_F16_ARITHMETIC(T, T2, mul, *)                                                                    \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __hdiv, __h2div, x / y)                                                        \
  KERNELWRIGHT_F16_FUSED(T, T2, , x)                                                                            \
  KERNELWRIGHT_F16_FUSED(T, T2, _sat, kw_emulator::saturate(x))                                                 \
  KERNELWRIGHT_F16_FUSED(T, T2, _relu, x < 0 ? 0 : x)                                                           \
  KERNELWRIGHT_F16_OF_ONE(T, T2, __hneg, __hneg2, -x)                                                           \
  KERNELWRIGHT_F16_OF_ONE(T, T2, __habs, __habs2, fabs(x))                                                      \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __hmax, __hmax2, kw_emulator::larger(x, y))                                    \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __hmin, __hmin2, kw_emulator::smaller(x, y))                                   \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __hmax_nan, __hmax2_nan, isunordered(x, y) ? NAN : kw_emulator::larger(x, y))  \
  KERNELWRIGHT_F16_OF_TWO(T, T2, __hmin_nan, __hmin2_nan, isunordered(x, y) ? NAN : kw_emulator::smaller(x, y)) \
  KERNELWRIGHT_F16_TESTS(T, T2, eq, ==)                                                                         \
  KERNELWRIGHT_F16_TESTS(T, T2, ne, !=)                                                                         \
  KERNELWRIGHT_F16_TESTS(T, T2, lt, <)                                                                          \
  KERNELWRIGHT_F16_TESTS(T, T2, le, <=)                                                                         \
  KERNELWRIGHT_F16_TESTS(T, T2, gt, >)                                                                          \
  KERNELWRIGHT_F16_TESTS(T, T2, ge, >=)                                                                         \
  KERNELWRIGHT_F16 bool __hisnan(T a) { return isnan(float(a)); }                                               \
  KERNELWRIGHT_F16 T2 __hisnan2(T2 a) { return {T(__hisnan(a.x)), T(__hisnan(a.y))}; }                          \
  KERNELWRIGHT_F16 int __hisinf(T a) { return isinf(float(a)) ? (float(a) < 0 ? -1 : 1) : 0; }                  \
  KERNELWRIGHT_F16_MATH(T, T2, sqrt, sqrt(x))                                                                   \
  KERNELWRIGHT_F16_MATH(T, T2, rsqrt, 1 / sqrt(x))                                                              \
  KERNELWRIGHT_F16_MATH(T, T2, rcp, 1 / x)                                                                      \
  KERNELWRIGHT_F16_MATH(T, T2, tanh, tanh(x))                                                                   \
  KERNELWRIGHT_F16_MATH(T, T2, exp, exp(x))                                                                     \
  KERNELWRIGHT_F16_MATH(T, T2, exp2, exp2(x))                                                                   \
  KERNELWRIGHT_F16_MATH(T, T2, exp10, pow(10, x))                                                               \
  KERNELWRIGHT_F16_MATH(T, T2, log, log(x))                                                                     \
  KERNELWRIGHT_F16_MATH(T, T2, log2, log2(x))                                                                   \
  KERNELWRIGHT_F16_MATH(T, T2, log10, log10(x))                                                                 \
  KERNELWRIGHT_F16_MATH(T, T2, sin, sin(x))                                                                     \
  KERNELWRIGHT_F16_MATH(T, T2, cos, cos(x))                                                                     \
  KERNELWRIGHT_F16_MATH(T, T2, ceil, ceil(x))                                                                   \
  KERNELWRIGHT_F16_MATH(T, T2, floor, floor(x))                                                                 \
  KERNELWRIGHT_F16_MATH(T, T2, trunc, trunc(x))                                                                 \
  KERNELWRIGHT_F16_MATH(T, T2, rint, rint(x))

#define KERNELWRIGHT_F16_OPERATOR(T, sign, function)                                  \
  KERNELWRIGHT_F16 T operator sign(const T& a, const T& b) { return function(a, b); } \
  KERNELWRIGHT_F16 T& operator sign## = (T & a, const T& b) { return a = function(a, b); }
#define KERNELWRIGHT_F16_COMPARISON(T, sign, function) \
  KERNELWRIGHT_F16 bool operator sign(const T& a, const T& b) { return function(a, b); }
// For a pair, `two` is 2 and `both` is b.
#define KERNELWRIGHT_F16_OPERATORS(T, two, both, one)                 \
  KERNELWRIGHT_F16_OPERATOR(T, +, __hadd##two)                        \
  KERNELWRIGHT_F16_OPERATOR(T, -, __hsub##two)                        \
  KERNELWRIGHT_F16_OPERATOR(T, *, __hmul##two)                        \
  KERNELWRIGHT_F16_OPERATOR(T, /, __h##two##div)                      \
  KERNELWRIGHT_F16_COMPARISON(T, ==, __h##both##eq##two)              \
  KERNELWRIGHT_F16_COMPARISON(T, !=, __h##both##neu##two)             \
  KERNELWRIGHT_F16_COMPARISON(T, <, __h##both##lt##two)               \
  KERNELWRIGHT_F16_COMPARISON(T, <=, __h##both##le##two)              \
  KERNELWRIGHT_F16_COMPARISON(T, >, __h##both##gt##two)               \
  KERNELWRIGHT_F16_COMPARISON(T, >=, __h##both##ge##two)              \
  KERNELWRIGHT_F16 T operator+(const T& a) { return a; }              \
  KERNELWRIGHT_F16 T operator-(const T& a) { return __hneg##two(a); } \
  KERNELWRIGHT_F16 T& operator++(T& a) { return a += T one; }         \
  KERNELWRIGHT_F16 T& operator--(T& a) { return a -= T one; }         \
  KERNELWRIGHT_F16 T operator++(T& a, int) {                          \
    const T old = a;                                                  \
    return ++a, old;                                                  \
  }                                                                   \
  KERNELWRIGHT_F16 T operator--(T& a, int) {                          \
    const T old = a;                                                  \
    return --a, old;                                                  \
  }

#ifdef __CUDACC__
#define KERNELWRIGHT_F16_ATOMIC(T, add)                                                    \
  KERNELWRIGHT_F16 T atomicAdd(T* address, T value, KERNELWRIGHT_SITE) {                   \
    return kw_emulator::update(address, [value](T old) { return add(old, value); }, site); \
  }
#else
#define KERNELWRIGHT_F16_ATOMIC(T, add)
#endif

#define KERNELWRIGHT_F16_FAMILY(T, T2, Layout, word) \
  KERNELWRIGHT_F16_TYPES(T, T2, Layout)              \
  KERNELWRIGHT_F16_CONVERSIONS(T, T2, word)          \
  KERNELWRIGHT_F16_FUNCTIONS(T, T2)                  \
  KERNELWRIGHT_F16_ATOMIC(T, __hadd)                 \
  KERNELWRIGHT_F16_ATOMIC(T2, __hadd2)
