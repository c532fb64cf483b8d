// Conversions to and from floating-point formats of 16 bits or fewer. They use integer arithmetic, so every GPU and
// the host give the same bits.
#ifndef KERNELWRIGHT_COMPAT_SMALL_FLOATS_H
#define KERNELWRIGHT_COMPAT_SMALL_FLOATS_H

#include "saturation.h"

#ifdef __cplusplus
namespace kernelwright_compat {

// The meaning of a format's highest codes.
enum class Top { infinity_and_nans, one_nan, numbers };

template <int ExponentBits, int FractionBits, Top Highest>
struct Format {
  static constexpr Top top = Highest;
  static constexpr int fraction_bits = FractionBits;
  static constexpr int least_exponent = 2 - (1 << (ExponentBits - 1));  // Of a normal number.
  static constexpr unsigned sign = 1u << (ExponentBits + FractionBits);
  static constexpr unsigned nan = sign - 1;  // In a format without one, CUDA gives NaN this code all the same.
  static constexpr unsigned largest = top == Top::infinity_and_nans ? nan - (1u << FractionBits)
                                      : top == Top::one_nan         ? nan - 1
                                                                    : nan;
};

using Binary16 = Format<5, 10, Top::infinity_and_nans>;
using Brain16 = Format<8, 7, Top::infinity_and_nans>;
using E4m3 = Format<4, 3, Top::one_nan>;
using E5m2 = Format<5, 2, Top::infinity_and_nans>;
using E2m1 = Format<2, 1, Top::numbers>;

KERNELWRIGHT_ANYWHERE int highest_bit(unsigned word) { return 31 - __builtin_clz(word); }
KERNELWRIGHT_ANYWHERE int highest_bit(unsigned long long word) { return 63 - __builtin_clzll(word); }

template <class F>
KERNELWRIGHT_ANYWHERE unsigned encode_overflow(bool is_negative, bool saturates) {
  // The code after the largest number is infinity, or NaN in a format without one.
  return (is_negative ? F::sign : 0) | (saturates || F::top == Top::numbers ? F::largest : F::largest + 1);
}

// The code for significand * 2^exponent.
template <class F, class Word>
KERNELWRIGHT_ANYWHERE unsigned encode_finite(bool is_negative, Word significand, int exponent, Rounding rounding,
                                             bool saturates) {
  constexpr int word_bits = 8 * sizeof(Word);
  const unsigned sign = is_negative ? F::sign : 0;
  if (significand == 0) return sign;
  const int leading = highest_bit(significand) + exponent;
  const int binade = leading < F::least_exponent ? F::least_exponent : leading;
  const int dropped = binade - F::fraction_bits - exponent;
  const bool is_outward = rounding == (is_negative ? Rounding::rd : Rounding::ru);

  // The leading bit, and any carry from rounding, add themselves to the exponent field.
  unsigned code = static_cast<unsigned>(binade - F::least_exponent) << F::fraction_bits;
  if (dropped <= 0) {
    code += static_cast<unsigned>(significand << -dropped);
  } else if (dropped >= word_bits) {
    code += is_outward;  // Far below half of the smallest subnormal.
  } else {
    code += static_cast<unsigned>(significand >> dropped);
    const Word rest = significand & ((Word(1) << dropped) - 1);
    const Word tie = Word(1) << (dropped - 1);
    code += rounding == Rounding::rn ? rest > tie || (rest == tie && (code & 1)) : is_outward && rest != 0;
  }
  if (code <= F::largest) return sign | code;
  return encode_overflow<F>(is_negative, saturates || !(is_outward || rounding == Rounding::rn));
}

template <class F, class T, only_if<std::is_floating_point<T>::value> = 0>
KERNELWRIGHT_ANYWHERE unsigned encode(T value, Rounding rounding, bool saturates = false) {
  using Word = typename std::conditional<sizeof(T) == 4, unsigned, unsigned long long>::type;
  constexpr int fraction_bits = sizeof(T) == 4 ? 23 : 52;
  constexpr int bias = sizeof(T) == 4 ? 127 : 1023;
  const Word bits = bit_cast<Word>(value);
  const bool is_negative = bits >> (8 * sizeof(T) - 1);
  const int field = static_cast<int>(bits >> fraction_bits) & (2 * bias + 1);
  const Word fraction = bits & ((Word(1) << fraction_bits) - 1);
  if (field == 2 * bias + 1) return fraction != 0 ? F::nan : encode_overflow<F>(is_negative, saturates);
  return encode_finite<F>(is_negative, fraction | Word(field != 0) << fraction_bits,
                          (field != 0 ? field : 1) - bias - fraction_bits, rounding, saturates);
}

template <class F, class T, only_if<std::is_integral<T>::value> = 0>
KERNELWRIGHT_ANYWHERE unsigned encode(T value, Rounding rounding, bool saturates = false) {
  using Word = typename std::conditional<(sizeof(T) <= 4), unsigned, unsigned long long>::type;
  const bool is_negative = std::is_signed<T>::value && static_cast<long long>(value) < 0;
  const Word bits = static_cast<Word>(value);
  return encode_finite<F>(is_negative, is_negative ? Word(0) - bits : bits, 0, rounding, saturates);
}

// Exact, since a float holds every value of these formats.
template <class F>
KERNELWRIGHT_ANYWHERE float decode(unsigned code) {
  constexpr int widening = 23 - F::fraction_bits;
  if (F::least_exponent == -126) return bit_cast<float>(code << widening);
  const unsigned magnitude = code & (F::sign - 1);
  float value;
  if (magnitude > F::largest) {
    if (F::top == Top::one_nan || magnitude > F::largest + 1) return __builtin_nanf("");
    value = __builtin_inff();
  } else if (magnitude >> F::fraction_bits == 0) {
    constexpr int unit_field = 127 + F::least_exponent - F::fraction_bits;
    value = static_cast<float>(magnitude) * bit_cast<float>(static_cast<unsigned>(unit_field) << 23);
  } else {
    value = bit_cast<float>((magnitude << widening) + (static_cast<unsigned>(126 + F::least_exponent) << 23));
  }
  return code & F::sign ? -value : value;
}

}  // namespace kernelwright_compat
#endif

#endif
