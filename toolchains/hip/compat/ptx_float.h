// PTX's floating-point arithmetic. What it only approximates may differ from an NVIDIA GPU's result in the last bits.
#ifndef KERNELWRIGHT_COMPAT_PTX_FLOAT_H
#define KERNELWRIGHT_COMPAT_PTX_FLOAT_H

#include "ptx_numbers.h"
#include "rounding.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

template <class F>
constexpr bool is_directed = rounding_of<F> != Rounding::rn;

// An AMD GPU's own estimates flush subnormals too, and take one instruction.
template <class F>
constexpr bool takes_estimate =
#ifdef __HIP_DEVICE_COMPILE__
    F::has(KW_APPROX) && F::has(KW_FTZ) && F::type == KW_F32;
#define KERNELWRIGHT_ESTIMATE(name, x) __builtin_amdgcn_##name(x)
#else
    false;
#define KERNELWRIGHT_ESTIMATE(name, x) x
#endif

// The estimates for a double that flush read and write only its upper word.
template <class F, class Operation>
KERNELWRIGHT_DEVICE kw_bits on_upper_word(Operation operation, kw_bits a) {
  constexpr kw_bits kept = F::type == KW_F64 && F::has(KW_FTZ) ? ~0ull << 32 : ~0ull;
  return on_numbers<F>(operation, a & kept) & kept;
}

template <class F, bool IsGreatest>
KERNELWRIGHT_DEVICE kw_bits real_extreme(kw_bits a, kw_bits b) {
  const auto pick = [](kw_bits a, kw_bits b) __attribute__((always_inline)) -> kw_bits {
    constexpr kw_word type = element_of(F::type);
    constexpr kw_bits dropped = F::has(KW_XORSIGN_ABS) ? sign_of(type) : 0;
    const auto x = number_of<type>(flushed<type, F::has(KW_FTZ)>(a & ~dropped));
    const auto y = number_of<type>(flushed<type, F::has(KW_FTZ)>(b & ~dropped));
    if (F::has(KW_NAN) && (x != x || y != y)) return nan_of(type);
    if constexpr (type == KW_F64) {
      return x == y ? (IsGreatest ? a & b : a | b) : (IsGreatest ? x > y : x < y) || y != y ? a : b;
    } else {
      return bits_of<type>(IsGreatest ? greatest(x, y) : least(x, y)) | ((a ^ b) & dropped);
    }
  };
  return on_elements<F::type>(pick, a, b);
}

inline namespace instructions {

#define KERNELWRIGHT_ROUNDED(name, operator_, directed_)                                 \
  KERNELWRIGHT_INSTRUCTION(kw_bits, name)(kw_bits a, kw_bits b) {                        \
    const auto operation = [](auto x, auto y) {                                          \
      KERNELWRIGHT_UNFUSED                                                               \
      if constexpr (is_directed<F>) return directed::directed_(x, y, rounding_of<F>);    \
      else return x operator_ y;                                                         \
    };                                                                                   \
    return on_numbers<F>(operation, a, b);                                               \
  }
KERNELWRIGHT_ROUNDED(add, +, add)
KERNELWRIGHT_ROUNDED(sub, -, subtract)
KERNELWRIGHT_ROUNDED(mul, *, multiply)
KERNELWRIGHT_ROUNDED(exact_div, /, divide)
#undef KERNELWRIGHT_ROUNDED

KERNELWRIGHT_INSTRUCTION(kw_bits, fma)(kw_bits a, kw_bits b, kw_bits c) {
  const auto operation = [](auto x, auto y, auto z) {
    if constexpr (is_directed<F>) return directed::multiply_add(x, y, z, rounding_of<F>);
    else if constexpr (width_of(F::type) == 16) return fused(x, y, z);
    else return std::fma(x, y, z);
  };
  return on_numbers<F>(operation, a, b, c);
}

// The estimate multiplies by a reciprocal, which is zero beyond 2^126.
KERNELWRIGHT_INSTRUCTION(kw_bits, div)(kw_bits a, kw_bits b) {
  if constexpr (F::has(KW_APPROX)) {
    return on_numbers<F>([](float x, float y) { return std::fabs(y) > 0x1p126f ? x * (0 / y) : x / y; }, a, b);
  } else {
    return kw_ptx_exact_div<Words...>(a, b);
  }
}

KERNELWRIGHT_INSTRUCTION(kw_bits, rcp)(kw_bits a) {
  const auto operation = [](auto x) {
    if constexpr (takes_estimate<F>) return KERNELWRIGHT_ESTIMATE(rcpf, x);
    else if constexpr (is_directed<F>) return directed::divide(decltype(x)(1), x, rounding_of<F>);
    else return 1 / x;
  };
  return on_upper_word<F>(operation, a);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, sqrt)(kw_bits a) {
  const auto operation = [](auto x) {
    if constexpr (F::has(KW_APPROX)) return std::sqrt(x);
    else return directed::root(x, rounding_of<F>);
  };
  return on_numbers<F>(operation, a);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, rsqrt)(kw_bits a) {
  const auto operation = [](auto x) {
    if constexpr (takes_estimate<F>) return KERNELWRIGHT_ESTIMATE(rsqf, x);
    else return 1 / std::sqrt(x);
  };
  return on_upper_word<F>(operation, a);
}
#undef KERNELWRIGHT_ESTIMATE

KERNELWRIGHT_INSTRUCTION(kw_bits, sin)(kw_bits a) { return on_numbers<F>([](float x) { return ::sinf(x); }, a); }
KERNELWRIGHT_INSTRUCTION(kw_bits, cos)(kw_bits a) { return on_numbers<F>([](float x) { return ::cosf(x); }, a); }
KERNELWRIGHT_INSTRUCTION(kw_bits, lg2)(kw_bits a) { return on_numbers<F>([](float x) { return ::log2f(x); }, a); }
KERNELWRIGHT_INSTRUCTION(kw_bits, ex2)(kw_bits a) { return on_numbers<F>([](float x) { return ::exp2f(x); }, a); }
KERNELWRIGHT_INSTRUCTION(kw_bits, tanh)(kw_bits a) { return on_numbers<F>([](float x) { return ::tanhf(x); }, a); }

KERNELWRIGHT_INSTRUCTION(kw_bits, abs)(kw_bits a) {
  constexpr kw_word type = element_of(F::type);
  return on_elements<F::type>([](kw_bits x) { return flushed<type, F::has(KW_FTZ)>(x) & (sign_of(type) - 1); }, a);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, neg)(kw_bits a) {
  constexpr kw_word type = element_of(F::type);
  return on_elements<F::type>([](kw_bits x) { return flushed<type, F::has(KW_FTZ)>(x) ^ sign_of(type); }, a);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, min)(kw_bits a, kw_bits b) { return real_extreme<F, false>(a, b); }
KERNELWRIGHT_INSTRUCTION(kw_bits, max)(kw_bits a, kw_bits b) { return real_extreme<F, true>(a, b); }

KERNELWRIGHT_INSTRUCTION(kw_bits, copysign)(kw_bits sign, kw_bits magnitude) {
  return (sign & sign_of(F::type)) | (magnitude & (sign_of(F::type) - 1));
}

// To PTX, zero is a normal number.
KERNELWRIGHT_INSTRUCTION(kw_bits, testp)(kw_bits a) {
  constexpr kw_bits infinity = infinity_of(F::type);
  const kw_bits magnitude = a & (sign_of(F::type) - 1);
  const bool is_subnormal = magnitude != 0 && (magnitude & infinity) == 0;
  return F::has(KW_FINITE)       ? magnitude < infinity
         : F::has(KW_INFINITE)   ? magnitude == infinity
         : F::has(KW_NUMBER)     ? magnitude <= infinity
         : F::has(KW_NOTANUMBER) ? magnitude > infinity
         : F::has(KW_NORMAL)     ? magnitude < infinity && !is_subnormal
                                 : is_subnormal;
}

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
