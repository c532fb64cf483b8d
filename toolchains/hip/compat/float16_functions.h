// CUDA's functions on a 16-bit floating-point type and its pair. half.h and bf16.h each include this, with the macros
// that float16_types.h lists and these:
//
//   KERNELWRIGHT_NAMED(before, after)    a name with the type's word, `half` or `bfloat16`, in the middle
//   KERNELWRIGHT_DOUBLED                 the name of the function that makes a pair of one value
//   KERNELWRIGHT_ONE_HAS_OPERATORS       whether the type has them; likewise KERNELWRIGHT_TWO_HAS_OPERATORS
//   KERNELWRIGHT_PACKED                  a vector type, if the GPU computes on both halves at once
//
// They use no operator or conversion of either type, since a project can switch those off. All of these macros
// end with this file.

#define KERNELWRIGHT_FUNCTION KERNELWRIGHT_SUPPLY_ANYWHERE
#define KERNELWRIGHT_NUMBER(value) kernelwright_compat::number(value)
#define KERNELWRIGHT_LOW(pair) kernelwright_compat::low_of<KERNELWRIGHT_ONE>(pair)
#define KERNELWRIGHT_HIGH(pair) kernelwright_compat::high_of<KERNELWRIGHT_ONE>(pair)
#define KERNELWRIGHT_PAIR(...) kernelwright_compat::pair_of<KERNELWRIGHT_TWO, KERNELWRIGHT_ONE>(__VA_ARGS__)
#define KERNELWRIGHT_NEAREST(...) kernelwright_compat::nearest<KERNELWRIGHT_ONE>(__VA_ARGS__)
#define KERNELWRIGHT_EXACT(...) kernelwright_compat::exact<KERNELWRIGHT_ONE>(__VA_ARGS__)
#define KERNELWRIGHT_BITS(bits) kernelwright_compat::from_bits<KERNELWRIGHT_ONE>(bits)

// Conversions and the moving of halves.

#define KERNELWRIGHT_FROM(name, T, mode)                                                             \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE name(T a) {                                                 \
    return kernelwright_compat::rounded<KERNELWRIGHT_ONE>(a, kernelwright_compat::Rounding::mode);   \
  }
#define KERNELWRIGHT_TO(name, Integer, mode)                                                                             \
  KERNELWRIGHT_FUNCTION Integer name(KERNELWRIGHT_ONE a) {                                                               \
    return kernelwright_compat::to_integer<Integer>(kernelwright_compat::widen(a), kernelwright_compat::Rounding::mode); \
  }
#define KERNELWRIGHT_INTEGER(word, Integer, mode)                        \
  KERNELWRIGHT_FROM(KERNELWRIGHT_NAMED(__##word##2, _##mode), Integer, mode) \
  KERNELWRIGHT_TO(KERNELWRIGHT_NAMED(__, 2##word##_##mode), Integer, mode)
#define KERNELWRIGHT_ROUNDING(mode)                                                                 \
  KERNELWRIGHT_FROM(KERNELWRIGHT_NAMED(__float2, _##mode), float, mode)                             \
  KERNELWRIGHT_INTEGER(short, short, mode) KERNELWRIGHT_INTEGER(ushort, unsigned short, mode)       \
  KERNELWRIGHT_INTEGER(int, int, mode) KERNELWRIGHT_INTEGER(uint, unsigned, mode)                   \
  KERNELWRIGHT_INTEGER(ll, long long, mode) KERNELWRIGHT_INTEGER(ull, unsigned long long, mode)
KERNELWRIGHT_ROUNDING(rn)
KERNELWRIGHT_ROUNDING(rz)
KERNELWRIGHT_ROUNDING(ru)
KERNELWRIGHT_ROUNDING(rd)
KERNELWRIGHT_FROM(KERNELWRIGHT_NAMED(__float2, ), float, rn)
KERNELWRIGHT_FROM(KERNELWRIGHT_NAMED(__double2, ), double, rn)
KERNELWRIGHT_TO(KERNELWRIGHT_NAMED(__, 2char_rz), signed char, rz)
KERNELWRIGHT_TO(KERNELWRIGHT_NAMED(__, 2uchar_rz), unsigned char, rz)
#undef KERNELWRIGHT_ROUNDING
#undef KERNELWRIGHT_INTEGER
#undef KERNELWRIGHT_TO
#undef KERNELWRIGHT_FROM

KERNELWRIGHT_FUNCTION float KERNELWRIGHT_NAMED(__, 2float)(KERNELWRIGHT_ONE a) { return kernelwright_compat::widen(a); }
KERNELWRIGHT_FUNCTION float __low2float(KERNELWRIGHT_TWO a) { return kernelwright_compat::widen(KERNELWRIGHT_LOW(a)); }
KERNELWRIGHT_FUNCTION float __high2float(KERNELWRIGHT_TWO a) { return kernelwright_compat::widen(KERNELWRIGHT_HIGH(a)); }
KERNELWRIGHT_FUNCTION float2 KERNELWRIGHT_NAMED(__, 22float2)(KERNELWRIGHT_TWO a) {
  return make_float2(kernelwright_compat::widen(KERNELWRIGHT_LOW(a)), kernelwright_compat::widen(KERNELWRIGHT_HIGH(a)));
}
KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE KERNELWRIGHT_NAMED(__low2, )(KERNELWRIGHT_TWO a) { return KERNELWRIGHT_LOW(a); }
KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE KERNELWRIGHT_NAMED(__high2, )(KERNELWRIGHT_TWO a) { return KERNELWRIGHT_HIGH(a); }

#define KERNELWRIGHT_MAKES_PAIR(name, low, high, ...) \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_TWO name(__VA_ARGS__) { return KERNELWRIGHT_PAIR(low, high); }
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(make_, 2), a, b, KERNELWRIGHT_ONE a, KERNELWRIGHT_ONE b)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__halves2, 2), a, b, KERNELWRIGHT_ONE a, KERNELWRIGHT_ONE b)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_DOUBLED, a, a, KERNELWRIGHT_ONE a)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__float2, 2_rn), KERNELWRIGHT_NEAREST(a), KERNELWRIGHT_NEAREST(a), float a)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__floats2, 2_rn), KERNELWRIGHT_NEAREST(a), KERNELWRIGHT_NEAREST(b), float a, float b)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__float22, 2_rn), KERNELWRIGHT_NEAREST(float(a.x)), KERNELWRIGHT_NEAREST(float(a.y)), float2 a)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__low2, 2), KERNELWRIGHT_LOW(a), KERNELWRIGHT_LOW(a), KERNELWRIGHT_TWO a)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__high2, 2), KERNELWRIGHT_HIGH(a), KERNELWRIGHT_HIGH(a), KERNELWRIGHT_TWO a)
KERNELWRIGHT_MAKES_PAIR(__lowhigh2highlow, KERNELWRIGHT_HIGH(a), KERNELWRIGHT_LOW(a), KERNELWRIGHT_TWO a)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__lows2, 2), KERNELWRIGHT_LOW(a), KERNELWRIGHT_LOW(b), KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b)
KERNELWRIGHT_MAKES_PAIR(KERNELWRIGHT_NAMED(__highs2, 2), KERNELWRIGHT_HIGH(a), KERNELWRIGHT_HIGH(b), KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b)

#define KERNELWRIGHT_AS(word, Integer)                                                     \
  KERNELWRIGHT_FUNCTION Integer KERNELWRIGHT_NAMED(__, _as_##word)(KERNELWRIGHT_ONE a) {   \
    return kernelwright_compat::bit_cast<Integer>(a);                                      \
  }                                                                                        \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE KERNELWRIGHT_NAMED(__##word##_as_, )(Integer a) { \
    return kernelwright_compat::bit_cast<KERNELWRIGHT_ONE>(a);                             \
  }
KERNELWRIGHT_AS(short, short)
KERNELWRIGHT_AS(ushort, unsigned short)
#undef KERNELWRIGHT_AS

// Arithmetic. Each `result` is in terms of the numbers x, y and z.

#define KERNELWRIGHT_OF_ONE(one, two, result)                                                   \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE one(KERNELWRIGHT_ONE a) {                              \
    const auto x = KERNELWRIGHT_NUMBER(a);                                                      \
    return result;                                                                              \
  }                                                                                             \
  KERNELWRIGHT_MAKES_PAIR(two, one(KERNELWRIGHT_LOW(a)), one(KERNELWRIGHT_HIGH(a)), KERNELWRIGHT_TWO a)
#define KERNELWRIGHT_SCALARS(one, fusion, result)                                      \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE one(KERNELWRIGHT_ONE a, KERNELWRIGHT_ONE b) { \
    KERNELWRIGHT_##fusion const auto x = KERNELWRIGHT_NUMBER(a), y = KERNELWRIGHT_NUMBER(b); \
    return result;                                                                     \
  }
#define KERNELWRIGHT_OF_TWO(one, two, fusion, result)                                                           \
  KERNELWRIGHT_SCALARS(one, fusion, result)                                                                     \
  KERNELWRIGHT_MAKES_PAIR(two, one(KERNELWRIGHT_LOW(a), KERNELWRIGHT_LOW(b)),                                   \
                          one(KERNELWRIGHT_HIGH(a), KERNELWRIGHT_HIGH(b)), KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b)
#define KERNELWRIGHT_PAIRS_OF_THREE(one, two)                                                                    \
  KERNELWRIGHT_MAKES_PAIR(two, one(KERNELWRIGHT_LOW(a), KERNELWRIGHT_LOW(b), KERNELWRIGHT_LOW(c)),               \
                          one(KERNELWRIGHT_HIGH(a), KERNELWRIGHT_HIGH(b), KERNELWRIGHT_HIGH(c)), KERNELWRIGHT_TWO a, \
                          KERNELWRIGHT_TWO b, KERNELWRIGHT_TWO c)
#define KERNELWRIGHT_MAY_FUSE

#ifdef KERNELWRIGHT_PACKED
#define KERNELWRIGHT_BOTH(pair) kernelwright_compat::bit_cast<KERNELWRIGHT_PACKED>(pair)
#define KERNELWRIGHT_AT_ONCE(one, two, fusion, result, packed)                         \
  KERNELWRIGHT_SCALARS(one, fusion, result)                                            \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_TWO two(KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b) { \
    KERNELWRIGHT_##fusion const auto x = KERNELWRIGHT_BOTH(a), y = KERNELWRIGHT_BOTH(b); \
    return kernelwright_compat::bit_cast<KERNELWRIGHT_TWO>(packed);                    \
  }
#else
#define KERNELWRIGHT_AT_ONCE(one, two, fusion, result, packed) KERNELWRIGHT_OF_TWO(one, two, fusion, result)
#endif

// As in CUDA, only the _rn forms are sure not to be fused into a multiply-add.
#define KERNELWRIGHT_ARITHMETIC(name, sign)                                                                     \
  KERNELWRIGHT_AT_ONCE(__h##name, __h##name##2, MAY_FUSE, KERNELWRIGHT_NEAREST(x sign y), x sign y)             \
  KERNELWRIGHT_AT_ONCE(__h##name##_rn, __h##name##2_rn, UNFUSED, KERNELWRIGHT_NEAREST(x sign y), x sign y)      \
  KERNELWRIGHT_OF_TWO(__h##name##_sat, __h##name##2_sat, MAY_FUSE,                                              \
                      KERNELWRIGHT_NEAREST(kernelwright_compat::clamp_to_unit(x sign y)))
KERNELWRIGHT_ARITHMETIC(add, +)
KERNELWRIGHT_ARITHMETIC(sub, -)
KERNELWRIGHT_ARITHMETIC(mul, *)
KERNELWRIGHT_OF_TWO(__hdiv, __h2div, MAY_FUSE, KERNELWRIGHT_NEAREST(x / y))
KERNELWRIGHT_AT_ONCE(__hmin, __hmin2, MAY_FUSE, KERNELWRIGHT_EXACT(kernelwright_compat::least(x, y)), __builtin_elementwise_min(x, y))
KERNELWRIGHT_AT_ONCE(__hmax, __hmax2, MAY_FUSE, KERNELWRIGHT_EXACT(kernelwright_compat::greatest(x, y)), __builtin_elementwise_max(x, y))
KERNELWRIGHT_OF_TWO(__hmin_nan, __hmin2_nan, MAY_FUSE, x != x || y != y ? KERNELWRIGHT_BITS(0x7fff) : __hmin(a, b))
KERNELWRIGHT_OF_TWO(__hmax_nan, __hmax2_nan, MAY_FUSE, x != x || y != y ? KERNELWRIGHT_BITS(0x7fff) : __hmax(a, b))

KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE __hneg(KERNELWRIGHT_ONE a) { return KERNELWRIGHT_EXACT(-KERNELWRIGHT_NUMBER(a)); }
KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE __habs(KERNELWRIGHT_ONE a) {
  return KERNELWRIGHT_BITS(kernelwright_compat::bit_cast<unsigned short>(a) & 0x7fffu);
}
KERNELWRIGHT_FUNCTION KERNELWRIGHT_TWO __habs2(KERNELWRIGHT_TWO a) {
  return kernelwright_compat::bit_cast<KERNELWRIGHT_TWO>(kernelwright_compat::bit_cast<unsigned>(a) & 0x7fff7fffu);
}
KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE __hfma(KERNELWRIGHT_ONE a, KERNELWRIGHT_ONE b, KERNELWRIGHT_ONE c) {
  return KERNELWRIGHT_NEAREST(kernelwright_compat::fused(KERNELWRIGHT_NUMBER(a), KERNELWRIGHT_NUMBER(b), KERNELWRIGHT_NUMBER(c)));
}
#ifdef KERNELWRIGHT_PACKED
KERNELWRIGHT_FUNCTION KERNELWRIGHT_TWO __hneg2(KERNELWRIGHT_TWO a) {
  return kernelwright_compat::bit_cast<KERNELWRIGHT_TWO>(-KERNELWRIGHT_BOTH(a));
}
KERNELWRIGHT_FUNCTION KERNELWRIGHT_TWO __hfma2(KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b, KERNELWRIGHT_TWO c) {
  return kernelwright_compat::bit_cast<KERNELWRIGHT_TWO>(
      __ocml_fma_2f16(KERNELWRIGHT_BOTH(a), KERNELWRIGHT_BOTH(b), KERNELWRIGHT_BOTH(c)));
}
#else
KERNELWRIGHT_MAKES_PAIR(__hneg2, __hneg(KERNELWRIGHT_LOW(a)), __hneg(KERNELWRIGHT_HIGH(a)), KERNELWRIGHT_TWO a)
KERNELWRIGHT_PAIRS_OF_THREE(__hfma, __hfma2)
#endif

#define KERNELWRIGHT_CLAMPED_FMA(suffix, result)                                                                  \
  KERNELWRIGHT_FUNCTION KERNELWRIGHT_ONE __hfma##suffix(KERNELWRIGHT_ONE a, KERNELWRIGHT_ONE b, KERNELWRIGHT_ONE c) { \
    const auto x = KERNELWRIGHT_NUMBER(__hfma(a, b, c));                                                          \
    return KERNELWRIGHT_EXACT(result);                                                                            \
  }                                                                                                               \
  KERNELWRIGHT_PAIRS_OF_THREE(__hfma##suffix, __hfma2##suffix)
KERNELWRIGHT_CLAMPED_FMA(_sat, kernelwright_compat::clamp_to_unit(x))
KERNELWRIGHT_CLAMPED_FMA(_relu, x <= 0 ? decltype(x)(0) : x)

// a * b + c, for complex numbers whose real parts are the low halves.
KERNELWRIGHT_FUNCTION KERNELWRIGHT_TWO __hcmadd(KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b, KERNELWRIGHT_TWO c) {
  const KERNELWRIGHT_ONE real = KERNELWRIGHT_LOW(a), imaginary = KERNELWRIGHT_HIGH(a);
  return KERNELWRIGHT_PAIR(
      __hfma(__hneg(imaginary), KERNELWRIGHT_HIGH(b), __hfma(real, KERNELWRIGHT_LOW(b), KERNELWRIGHT_LOW(c))),
      __hfma(imaginary, KERNELWRIGHT_LOW(b), __hfma(real, KERNELWRIGHT_HIGH(b), KERNELWRIGHT_HIGH(c))));
}

#define KERNELWRIGHT_MATH(name) KERNELWRIGHT_OF_ONE(h##name, h2##name, KERNELWRIGHT_NEAREST(kernelwright_compat::name##_of(x)))
KERNELWRIGHT_MATH(sqrt) KERNELWRIGHT_MATH(rsqrt) KERNELWRIGHT_MATH(sin) KERNELWRIGHT_MATH(cos) KERNELWRIGHT_MATH(tanh)
KERNELWRIGHT_MATH(exp) KERNELWRIGHT_MATH(exp2) KERNELWRIGHT_MATH(exp10)
KERNELWRIGHT_MATH(log) KERNELWRIGHT_MATH(log2) KERNELWRIGHT_MATH(log10)
KERNELWRIGHT_MATH(ceil) KERNELWRIGHT_MATH(floor) KERNELWRIGHT_MATH(trunc) KERNELWRIGHT_MATH(rint)
KERNELWRIGHT_OF_ONE(htanh_approx, h2tanh_approx, KERNELWRIGHT_NEAREST(kernelwright_compat::tanh_of(x)))
KERNELWRIGHT_OF_ONE(hrcp, h2rcp, KERNELWRIGHT_NEAREST(1 / x))

// Comparisons. Those with a u are also true when an operand is NaN, and the others are then false.

#define KERNELWRIGHT_TRUTH(holds) KERNELWRIGHT_EXACT((holds) ? 1.0f : 0.0f)
#define KERNELWRIGHT_ON_LOWS(name) __h##name(KERNELWRIGHT_LOW(a), KERNELWRIGHT_LOW(b))
#define KERNELWRIGHT_ON_HIGHS(name) __h##name(KERNELWRIGHT_HIGH(a), KERNELWRIGHT_HIGH(b))
#define KERNELWRIGHT_COMPARISON(name, holds)                                                                         \
  KERNELWRIGHT_FUNCTION bool __h##name(KERNELWRIGHT_ONE a, KERNELWRIGHT_ONE b) {                                     \
    const auto x = KERNELWRIGHT_NUMBER(a), y = KERNELWRIGHT_NUMBER(b);                                               \
    return holds;                                                                                                    \
  }                                                                                                                  \
  KERNELWRIGHT_FUNCTION bool __hb##name##2(KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b) {                                 \
    return KERNELWRIGHT_ON_LOWS(name) && KERNELWRIGHT_ON_HIGHS(name);                                                \
  }                                                                                                                  \
  KERNELWRIGHT_FUNCTION unsigned __h##name##2_mask(KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b) {                         \
    return (KERNELWRIGHT_ON_LOWS(name) ? 0xffffu : 0) | (KERNELWRIGHT_ON_HIGHS(name) ? 0xffff0000u : 0);             \
  }                                                                                                                  \
  KERNELWRIGHT_MAKES_PAIR(__h##name##2, KERNELWRIGHT_TRUTH(KERNELWRIGHT_ON_LOWS(name)),                              \
                          KERNELWRIGHT_TRUTH(KERNELWRIGHT_ON_HIGHS(name)), KERNELWRIGHT_TWO a, KERNELWRIGHT_TWO b)
KERNELWRIGHT_COMPARISON(eq, x == y) KERNELWRIGHT_COMPARISON(equ, !(x < y || x > y))
KERNELWRIGHT_COMPARISON(ne, x < y || x > y) KERNELWRIGHT_COMPARISON(neu, x != y)
KERNELWRIGHT_COMPARISON(lt, x < y) KERNELWRIGHT_COMPARISON(ltu, !(x >= y))
KERNELWRIGHT_COMPARISON(le, x <= y) KERNELWRIGHT_COMPARISON(leu, !(x > y))
KERNELWRIGHT_COMPARISON(gt, x > y) KERNELWRIGHT_COMPARISON(gtu, !(x <= y))
KERNELWRIGHT_COMPARISON(ge, x >= y) KERNELWRIGHT_COMPARISON(geu, !(x < y))

// These two look at the bits, so that they still answer under -ffast-math.
KERNELWRIGHT_FUNCTION bool __hisnan(KERNELWRIGHT_ONE a) {
  return (kernelwright_compat::bit_cast<unsigned short>(a) & 0x7fffu) > KERNELWRIGHT_LAYOUT::largest + 1;
}
KERNELWRIGHT_FUNCTION int __hisinf(KERNELWRIGHT_ONE a) {
  const unsigned bits = kernelwright_compat::bit_cast<unsigned short>(a), infinity = KERNELWRIGHT_LAYOUT::largest + 1;
  return (bits == infinity) - (bits == (0x8000 | infinity));
}
KERNELWRIGHT_MAKES_PAIR(__hisnan2, KERNELWRIGHT_TRUTH(__hisnan(KERNELWRIGHT_LOW(a))),
                        KERNELWRIGHT_TRUTH(__hisnan(KERNELWRIGHT_HIGH(a))), KERNELWRIGHT_TWO a)

// Operators. For a pair `two` is 2 and `both` is b: a comparison must hold for both halves, even `!=`.

#define KERNELWRIGHT_OPERATOR(T, sign, function)                                          \
  KERNELWRIGHT_FUNCTION T operator sign(const T& a, const T& b) { return function(a, b); } \
  KERNELWRIGHT_FUNCTION T& operator sign## = (T & a, const T& b) { return a = function(a, b); }
#define KERNELWRIGHT_RELATION(T, sign, function) \
  KERNELWRIGHT_FUNCTION bool operator sign(const T& a, const T& b) { return function(a, b); }
#define KERNELWRIGHT_STEP(T, sign, function, one)                               \
  KERNELWRIGHT_FUNCTION T& operator sign(T& a) { return a = function(a, one); } \
  KERNELWRIGHT_FUNCTION T operator sign(T& a, int) {                            \
    const T old = a;                                                            \
    a = function(a, one);                                                       \
    return old;                                                                 \
  }
#define KERNELWRIGHT_OPERATORS(T, two, both, one)                                                        \
  KERNELWRIGHT_OPERATOR(T, +, __hadd##two) KERNELWRIGHT_OPERATOR(T, -, __hsub##two)                      \
  KERNELWRIGHT_OPERATOR(T, *, __hmul##two) KERNELWRIGHT_OPERATOR(T, /, __h##two##div)                    \
  KERNELWRIGHT_RELATION(T, ==, __h##both##eq##two) KERNELWRIGHT_RELATION(T, !=, __h##both##neu##two)     \
  KERNELWRIGHT_RELATION(T, <, __h##both##lt##two) KERNELWRIGHT_RELATION(T, <=, __h##both##le##two)       \
  KERNELWRIGHT_RELATION(T, >, __h##both##gt##two) KERNELWRIGHT_RELATION(T, >=, __h##both##ge##two)       \
  KERNELWRIGHT_STEP(T, ++, __hadd##two, one) KERNELWRIGHT_STEP(T, --, __hsub##two, one)                  \
  KERNELWRIGHT_FUNCTION T operator+(const T& a) { return a; }                                            \
  KERNELWRIGHT_FUNCTION T operator-(const T& a) { return __hneg##two(a); }
#if KERNELWRIGHT_ONE_HAS_OPERATORS
KERNELWRIGHT_OPERATORS(KERNELWRIGHT_ONE, , , KERNELWRIGHT_EXACT(1.0f))
#endif
#if KERNELWRIGHT_TWO_HAS_OPERATORS
KERNELWRIGHT_OPERATORS(KERNELWRIGHT_TWO, 2, b, KERNELWRIGHT_DOUBLED(KERNELWRIGHT_EXACT(1.0f)))
#endif

#ifdef __HIPCC__
#include "float16_memory.h"
#endif

#undef KERNELWRIGHT_FUNCTION
#undef KERNELWRIGHT_NUMBER
#undef KERNELWRIGHT_LOW
#undef KERNELWRIGHT_HIGH
#undef KERNELWRIGHT_PAIR
#undef KERNELWRIGHT_NEAREST
#undef KERNELWRIGHT_EXACT
#undef KERNELWRIGHT_BITS
#undef KERNELWRIGHT_MAKES_PAIR
#undef KERNELWRIGHT_OF_ONE
#undef KERNELWRIGHT_SCALARS
#undef KERNELWRIGHT_OF_TWO
#undef KERNELWRIGHT_PAIRS_OF_THREE
#undef KERNELWRIGHT_MAY_FUSE
#undef KERNELWRIGHT_BOTH
#undef KERNELWRIGHT_AT_ONCE
#undef KERNELWRIGHT_ARITHMETIC
#undef KERNELWRIGHT_CLAMPED_FMA
#undef KERNELWRIGHT_MATH
#undef KERNELWRIGHT_TRUTH
#undef KERNELWRIGHT_ON_LOWS
#undef KERNELWRIGHT_ON_HIGHS
#undef KERNELWRIGHT_COMPARISON
#undef KERNELWRIGHT_OPERATOR
#undef KERNELWRIGHT_RELATION
#undef KERNELWRIGHT_STEP
#undef KERNELWRIGHT_OPERATORS
#undef KERNELWRIGHT_ONE
#undef KERNELWRIGHT_TWO
#undef KERNELWRIGHT_ONE_RAW
#undef KERNELWRIGHT_TWO_RAW
#undef KERNELWRIGHT_LAYOUT
#undef KERNELWRIGHT_OTHER
#undef KERNELWRIGHT_CONVERTS
#undef KERNELWRIGHT_NATIVE
#undef KERNELWRIGHT_PAIR_WIDENS
#undef KERNELWRIGHT_NAMED
#undef KERNELWRIGHT_DOUBLED
#undef KERNELWRIGHT_ONE_HAS_OPERATORS
#undef KERNELWRIGHT_TWO_HAS_OPERATORS
#undef KERNELWRIGHT_PACKED
#undef KERNELWRIGHT_PACKED_ATOMIC_ADD
