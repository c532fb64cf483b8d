// PTX's conversions.
#ifndef KERNELWRIGHT_COMPAT_PTX_CONVERT_H
#define KERNELWRIGHT_COMPAT_PTX_CONVERT_H

#include "conversions.h"
#include "ptx_numbers.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

// The nearest value that an integer type has.
template <kw_word To, class From>
KERNELWRIGHT_DEVICE kw_bits nearest_integer(From value) {
  constexpr kw_bits highest = low_mask(width_of(To) - is_signed(To)), lowest = is_signed(To) ? ~highest : 0;
  const kw_bits bits = value;
  if (std::is_signed<From>::value && bits >> 63) return static_cast<long long>(bits) < static_cast<long long>(lowest) ? lowest : bits;
  return bits > highest ? highest : bits;
}

template <class F>
KERNELWRIGHT_DEVICE kw_bits to_tf32(float value) {
  using Tensor = Format<8, 10, Top::infinity_and_nans>;
  if (!F::has(KW_RNA) || value != value) return encode<Tensor>(value, rounding_of<F>, F::has(KW_SATFINITE)) << 13;
  const unsigned code = (bit_cast<unsigned>(value) + 0x1000) >> 13;
  return (code - (F::has(KW_SATFINITE) && (code & Tensor::nan) > Tensor::largest)) << 13;
}

// From a float, a double or an integer.
template <class F, kw_word To, class From>
KERNELWRIGHT_DEVICE kw_bits to_real(From value) {
  constexpr Rounding rounding = rounding_of<F>;
  if constexpr (To == KW_TF32) {
    return to_tf32<F>(value);
  } else if constexpr (width_of(To) <= 16) {
    if constexpr (rounding == Rounding::rn && !F::has(KW_SATFINITE)) return bits_of<To>(value);
    else return encode<Layout<To>>(value, rounding, F::has(KW_SATFINITE));
  } else {
    using Real = decltype(number_of<To>(0));
    if constexpr (std::is_integral<From>::value) return bits_of<To>(from_integer<Real>(value, rounding));
    else if constexpr (sizeof(Real) < sizeof(From)) return bits_of<To>(settle(Real(value), value - Real(value), rounding));
    else return bits_of<To>(value);
  }
}

// One element. `.ftz` concerns only floats.
template <class F>
KERNELWRIGHT_DEVICE kw_bits converted(kw_bits bits) {
  constexpr kw_word to = element_of(F::type), from = element_of(F::source);
  if constexpr (!is_real(from)) {
    const auto value = +static_cast<Integer<from>>(bits);
    if constexpr (is_real(to)) return to_real<F, to>(limited<F>(value));
    else return static_cast<Integer<to>>(F::has(KW_SAT) ? nearest_integer<to>(value) : value);
  } else {
    using Real = std::conditional_t<from == KW_F64, double, float>;
    Real value = number_of<from>(flushed<from, from == KW_F32 && F::has(KW_FTZ)>(bits));
    if constexpr (!is_real(to)) {
      return to_integer<Integer<to>>(value, rounding_of<F>);
    } else {
      if (F::has(KW_RNI, KW_RMI, KW_RPI)) value = whole_number(value, rounding_of<F>);
      if (F::has(KW_RZI)) value = std::trunc(value);
      return flushed<to, to == KW_F32 && F::has(KW_FTZ)>(to_real<F, to>(limited<F>(value)));
    }
  }
}

inline namespace instructions {

KERNELWRIGHT_INSTRUCTION(kw_bits, cvt)(kw_bits high, kw_bits low) {
  return converted<F>(high) << width_of(F::type) | converted<F>(low);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, cvt)(kw_bits a) {
  if constexpr (is_pair(F::source)) return kw_ptx_cvt<Words...>(a >> width_of(F::source), a);
  else return converted<F>(a);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, cvt_pack)(int high, int low, kw_bits rest = 0) {
  constexpr int width = width_of(F::type);
  const auto field = [](int value) { return nearest_integer<F::type>(value) & low_mask(width); };
  return static_cast<unsigned>((rest << width | field(high)) << width | field(low));
}

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
