// PTX's floating-point types as numbers, and the modifiers that all instructions on them share.
#ifndef KERNELWRIGHT_COMPAT_PTX_NUMBERS_H
#define KERNELWRIGHT_COMPAT_PTX_NUMBERS_H

#include "float16_numbers.h"
#include "ptx.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

// The format of a type of 16 bits or fewer.
template <kw_word Type>
using Layout = std::conditional_t<
    Type == KW_F16, Binary16,
    std::conditional_t<Type == KW_BF16, Brain16,
                       std::conditional_t<Type == KW_E4M3, E4m3, std::conditional_t<Type == KW_E5M2, E5m2, E2m1>>>>;

constexpr kw_bits sign_of(kw_word type) { return 1ull << (width_of(type) - 1); }
constexpr int fraction_of(kw_word type) { return type == KW_F64 ? 52 : type == KW_F16 ? 10 : type == KW_BF16 ? 7 : 23; }
constexpr kw_bits infinity_of(kw_word type) { return (sign_of(type) - 1) & ~low_mask(fraction_of(type)); }
constexpr kw_bits nan_of(kw_word type) { return sign_of(type) - 1; }

template <class F>
constexpr Rounding rounding_of = F::has(KW_RZ, KW_RZI)   ? Rounding::rz
                                 : F::has(KW_RM, KW_RMI) ? Rounding::rd
                                 : F::has(KW_RP, KW_RPI) ? Rounding::ru
                                                         : Rounding::rn;

template <kw_word Type>
KERNELWRIGHT_DEVICE auto number_of(kw_bits bits) {
  if constexpr (Type == KW_F64) {
    return bit_cast<double>(bits);
  } else if constexpr (width_of(Type) == 32) {
    return bit_cast<float>(static_cast<unsigned>(bits) & (Type == KW_TF32 ? 0xffffe000 : ~0u));
  } else {
    return Codes<Layout<Type>>::number(static_cast<unsigned short>(bits & low_mask(width_of(Type))));
  }
}

// Rounds to nearest.
template <kw_word Type, class Number>
KERNELWRIGHT_DEVICE kw_bits bits_of(Number number) {
  if constexpr (Type == KW_F64) {
    return bit_cast<kw_bits>(static_cast<double>(number));
  } else if constexpr (Type == KW_F32) {
    return bit_cast<unsigned>(static_cast<float>(number));
  } else {
    return Codes<Layout<Type>>::nearest(number);
  }
}

template <kw_word Type, bool Flushes>
KERNELWRIGHT_DEVICE kw_bits flushed(kw_bits bits) {
  return Flushes && (bits & infinity_of(Type)) == 0 ? bits & sign_of(Type) : bits;
}

// Applies .sat and .relu, under which NaN becomes zero and stays NaN respectively.
template <class F, class Number>
KERNELWRIGHT_DEVICE Number limited(Number number) {
  if constexpr (F::has(KW_SAT)) return clamp_to_unit(number);
  return F::has(KW_RELU) && number <= 0 ? Number(0) : number;
}

// Computes an instruction whose operands and result all have its type.
template <class F, class Operation, class... Bits>
KERNELWRIGHT_DEVICE kw_bits on_numbers(Operation operation, Bits... operands) {
  const auto on_one = [operation](auto... bits) __attribute__((always_inline)) {
    constexpr kw_word type = element_of(F::type);
    const auto result = operation(number_of<type>(flushed<type, F::has(KW_FTZ)>(bits))...);
    return flushed<type, F::has(KW_FTZ)>(bits_of<type>(limited<F>(result)));
  };
  return on_elements<F::type>(on_one, operands...);
}

}  // namespace kernelwright_compat::ptx
#endif

#endif
