// What the 8-, 6- and 4-bit floating-point types share.
//
// A Codec has `encode(value)` for any arithmetic type, `decode(code)`, which ignores bits above the code, and the
// `stride` in bits between the elements of a vector.
#ifndef KERNELWRIGHT_COMPAT_TINY_FLOATS_H
#define KERNELWRIGHT_COMPAT_TINY_FLOATS_H

#include "bf16.h"

#ifdef __cplusplus
namespace kernelwright_compat {

// Each source as a built-in number, with no rounding.
template <class T, only_if<std::is_arithmetic<T>::value> = 0>
KERNELWRIGHT_ANYWHERE T exactly(T value) { return value; }
KERNELWRIGHT_ANYWHERE float exactly(__half value) { return widen(value); }
KERNELWRIGHT_ANYWHERE float exactly(__hip_bfloat16 value) { return widen(value); }
KERNELWRIGHT_ANYWHERE float exactly(__half_raw raw) { return widen(bit_cast<__half>(raw)); }
KERNELWRIGHT_ANYWHERE float exactly(__hip_bfloat16_raw raw) { return widen(bit_cast<__hip_bfloat16>(raw)); }

template <class T>
struct Two {
  T low, high;
};

template <class Scalar, class Pair>
KERNELWRIGHT_ANYWHERE Two<float> widen_both(const Pair& pair) {
  return {widen(low_of<Scalar>(pair)), widen(high_of<Scalar>(pair))};
}

KERNELWRIGHT_ANYWHERE Two<float> both(const float2& pair) { return {pair.x, pair.y}; }
KERNELWRIGHT_ANYWHERE Two<double> both(const double2& pair) { return {pair.x, pair.y}; }
KERNELWRIGHT_ANYWHERE Two<float> both(const __half2& pair) { return widen_both<__half>(pair); }
KERNELWRIGHT_ANYWHERE Two<float> both(const __half2_raw& pair) { return widen_both<__half>(pair); }
KERNELWRIGHT_ANYWHERE Two<float> both(const __hip_bfloat162& pair) { return widen_both<__hip_bfloat16>(pair); }
KERNELWRIGHT_ANYWHERE Two<float> both(const __hip_bfloat162_raw& pair) { return widen_both<__hip_bfloat16>(pair); }

// Every tiny float but e8m0 fits a half exactly.
KERNELWRIGHT_ANYWHERE __half_raw as_half_raw(float value) { return bit_cast<__half_raw>(__float2half(value)); }
KERNELWRIGHT_ANYWHERE __half2_raw as_half2_raw(float low, float high) {
  return pair_of<__half2_raw>(__float2half(low), __float2half(high));
}

// The constructors of CUDA's types round to nearest and saturate.
template <class F>
struct Saturating {
  using Layout = F;
  static constexpr int stride = F::sign < 16 ? 4 : 8;
  template <class T>
  static KERNELWRIGHT_ANYWHERE unsigned encode(T value) {
    return kernelwright_compat::encode<F>(value, Rounding::rn, true);
  }
  static KERNELWRIGHT_ANYWHERE float decode(unsigned code) { return kernelwright_compat::decode<F>(code); }
};

template <class Codec, class T>
KERNELWRIGHT_ANYWHERE unsigned encode_two(Two<T> values) {
  return Codec::encode(values.low) | Codec::encode(values.high) << Codec::stride;
}

template <class Codec>
struct TinyFloat {
  using Codec_ = Codec;
  unsigned char __x;

  TinyFloat() = default;
  template <class T, class = decltype(exactly(std::declval<T>())), only_if<!std::is_base_of<TinyFloat, T>::value> = 0>
  explicit KERNELWRIGHT_ANYWHERE TinyFloat(T value) : __x(static_cast<unsigned char>(Codec::encode(exactly(value)))) {}

  explicit KERNELWRIGHT_ANYWHERE operator float() const { return Codec::decode(__x); }
  explicit KERNELWRIGHT_ANYWHERE operator double() const { return Codec::decode(__x); }
  explicit KERNELWRIGHT_ANYWHERE operator bool() const { return Codec::decode(__x) != 0; }
  explicit KERNELWRIGHT_ANYWHERE operator __half() const { return __float2half(Codec::decode(__x)); }
  explicit KERNELWRIGHT_ANYWHERE operator __hip_bfloat16() const { return __float2bfloat16(Codec::decode(__x)); }
  template <class Integer, only_if<std::is_integral<Integer>::value> = 0>
  explicit KERNELWRIGHT_ANYWHERE operator Integer() const {
    return to_integer<Integer>(Codec::decode(__x), Rounding::rz);
  }
};

template <class Codec, class Storage>
struct TinyFloat2 {
  Storage __x;

  TinyFloat2() = default;
  template <class Pair, class = decltype(both(std::declval<Pair>()))>
  explicit KERNELWRIGHT_ANYWHERE TinyFloat2(const Pair& pair) : __x(static_cast<Storage>(encode_two<Codec>(both(pair)))) {}

  explicit KERNELWRIGHT_ANYWHERE operator float2() const { return make_float2(at(0), at(1)); }
  explicit KERNELWRIGHT_ANYWHERE operator __half2() const { return bit_cast<__half2>(as_half2_raw(at(0), at(1))); }
  explicit KERNELWRIGHT_ANYWHERE operator __hip_bfloat162() const { return __floats2bfloat162_rn(at(0), at(1)); }

 private:
  KERNELWRIGHT_ANYWHERE float at(int index) const { return Codec::decode(__x >> index * Codec::stride); }
};

template <class Codec, class Storage>
struct TinyFloat4 {
  Storage __x;

  TinyFloat4() = default;
  explicit KERNELWRIGHT_ANYWHERE TinyFloat4(const float4& v) : __x(pack<float>({v.x, v.y}, {v.z, v.w})) {}
  explicit KERNELWRIGHT_ANYWHERE TinyFloat4(const double4& v) : __x(pack<double>({v.x, v.y}, {v.z, v.w})) {}
  template <class Pair, class = decltype(both(std::declval<Pair>()))>
  explicit KERNELWRIGHT_ANYWHERE TinyFloat4(const Pair& low, const Pair& high) : __x(pack(both(low), both(high))) {}

  explicit KERNELWRIGHT_ANYWHERE operator float4() const { return make_float4(at(0), at(1), at(2), at(3)); }

 private:
  template <class T>
  static KERNELWRIGHT_ANYWHERE Storage pack(Two<T> low, Two<T> high) {
    return static_cast<Storage>(encode_two<Codec>(low) | encode_two<Codec>(high) << 2 * Codec::stride);
  }
  KERNELWRIGHT_ANYWHERE float at(int index) const { return Codec::decode(__x >> index * Codec::stride); }
};

}  // namespace kernelwright_compat

// Classes rather than aliases, because projects declare them with `struct`.
#define KERNELWRIGHT_TINY_FLOAT_TYPES(family, name, Codec)                                  \
  struct family##_##name : kernelwright_compat::TinyFloat<Codec> {                          \
    using TinyFloat::TinyFloat;                                                             \
  };                                                                                        \
  struct family##x2_##name : kernelwright_compat::TinyFloat2<Codec, family##x2_storage_t> { \
    using TinyFloat2::TinyFloat2;                                                           \
  };                                                                                        \
  struct family##x4_##name : kernelwright_compat::TinyFloat4<Codec, family##x4_storage_t> { \
    using TinyFloat4::TinyFloat4;                                                           \
  };

// Defines the conversions of one number and of two into `target`, from kernelwright_compat::to_<target>. All
// families take two further arguments, of the types First and Second.
#define KERNELWRIGHT_TINY_FLOAT_FROM(target, One, Two, stride, First, Second, name, Source, pair_name, Pair)       \
  template <class = void>                                                                                          \
  KERNELWRIGHT_ANYWHERE One kw_cvt_##name##_to_##target(Source value, First first, Second second) {                \
    return static_cast<One>(kernelwright_compat::to_##target(kernelwright_compat::exactly(value), first, second)); \
  }                                                                                                                \
  template <class = void>                                                                                          \
  KERNELWRIGHT_ANYWHERE Two kw_cvt_##pair_name##_to_##target##x2(Pair pair, First first, Second second) {          \
    const auto values = kernelwright_compat::both(pair);                                                           \
    return static_cast<Two>(kernelwright_compat::to_##target(values.low, first, second) |                          \
                            kernelwright_compat::to_##target(values.high, first, second) << stride);               \
  }

// Defines all the conversion functions of a family, from its to_<family> and from_<family>.
#define KERNELWRIGHT_TINY_FLOAT_SOURCE(family, ...) \
  KERNELWRIGHT_TINY_FLOAT_FROM(family, kw_##family##_storage_t, kw_##family##x2_storage_t, __VA_ARGS__)
#define KERNELWRIGHT_TINY_FLOAT_CONVERSIONS(family, stride, First, Second)                                     \
  KERNELWRIGHT_TINY_FLOAT_SOURCE(family, stride, First, Second, float, float, float2, float2)                  \
  KERNELWRIGHT_TINY_FLOAT_SOURCE(family, stride, First, Second, double, double, double2, double2)              \
  KERNELWRIGHT_TINY_FLOAT_SOURCE(family, stride, First, Second, halfraw, __half_raw, halfraw2, __half2_raw)    \
  KERNELWRIGHT_TINY_FLOAT_SOURCE(family, stride, First, Second, bfloat16raw, __hip_bfloat16_raw, bfloat16raw2, \
                                 __hip_bfloat162_raw)                                                          \
  template <class = void>                                                                                      \
  KERNELWRIGHT_ANYWHERE __half_raw kw_cvt_##family##_to_halfraw(kw_##family##_storage_t code,                  \
                                                                kw_##family##_interpretation_t kind) {         \
    return kernelwright_compat::as_half_raw(kernelwright_compat::from_##family(code, kind));                   \
  }                                                                                                            \
  template <class = void>                                                                                      \
  KERNELWRIGHT_ANYWHERE __half2_raw kw_cvt_##family##x2_to_halfraw2(kw_##family##x2_storage_t codes,           \
                                                                    kw_##family##_interpretation_t kind) {     \
    return kernelwright_compat::as_half2_raw(kernelwright_compat::from_##family(codes, kind),                  \
                                             kernelwright_compat::from_##family(codes >> stride, kind));       \
  }
#endif

#endif
