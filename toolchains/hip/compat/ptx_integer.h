// PTX's integer arithmetic, logic and bit fields.
#ifndef KERNELWRIGHT_COMPAT_PTX_INTEGER_H
#define KERNELWRIGHT_COMPAT_PTX_INTEGER_H

#include "dot_product.h"
#include "ptx.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

// A register as the instruction's type, extended again.
template <class F>
KERNELWRIGHT_DEVICE kw_bits typed(kw_bits bits) { return static_cast<typename F::Value>(bits); }

KERNELWRIGHT_DEVICE kw_bits within_int(long long value) {
  return value > __INT_MAX__ ? __INT_MAX__ : value < -__INT_MAX__ - 1 ? -__INT_MAX__ - 1 : value;
}

KERNELWRIGHT_DEVICE kw_bits low_field(kw_bits bits, unsigned count, bool extends_sign) {
  if (count == 0 || count >= 64) return count == 0 ? 0 : bits;
  const kw_bits top = bits << (64 - count);
  return extends_sign ? static_cast<long long>(top) >> (64 - count) : top >> (64 - count);
}

template <class F, bool IsGreatest>
KERNELWRIGHT_DEVICE kw_bits extreme(kw_bits a, kw_bits b) {
  using T = typename F::Value;
  const auto pick = [](T x, T y) -> kw_bits {
    const T picked = (x < y) == IsGreatest ? y : x;
    return F::has(KW_RELU) && !(picked > 0) ? 0 : picked;
  };
  return on_elements<F::type>(pick, a, b);
}

// The GPU subtracts by adding the complement, so after a subtraction its flag is set if there was no borrow. That
// shows only where `sub.cc` leads to `addc`, or `add.cc` to `subc`.
template <class F>
KERNELWRIGHT_DEVICE kw_bits add_with_carry(kw_bits a, kw_bits b, bool& carry, bool keeps_carry) {
  using T = Unsigned<width_of(F::type)>;
  T partial, sum;
  const bool first = __builtin_add_overflow(static_cast<T>(a), static_cast<T>(b), &partial);
  const bool second = __builtin_add_overflow(partial, static_cast<T>(carry), &sum);
  if (keeps_carry) carry = first | second;
  return sum;
}

// For each of prmt's modes and selectors, the four bytes that it picks, as the default mode would name them.
template <class F>
KERNELWRIGHT_DEVICE unsigned byte_selectors(unsigned selector) {
  constexpr kw_bits table = F::has(KW_F4E)   ? 0x6543'5432'4321'3210
                            : F::has(KW_B4E) ? 0x0123'7012'6701'5670
                            : F::has(KW_RC8) ? 0x3333'2222'1111'0000
                            : F::has(KW_ECL) ? 0x3333'3222'3211'3210
                            : F::has(KW_ECR) ? 0x3210'2210'1110'0000
                            : F::has(KW_RC16) ? 0x3232'1010'3232'1010
                                              : 0;
  return table == 0 ? selector : static_cast<unsigned>(table >> 16 * (selector & 3));
}

KERNELWRIGHT_DEVICE unsigned picked_bytes(unsigned low, unsigned high, unsigned selectors) {
#ifdef __HIP_DEVICE_COMPILE__
  const unsigned spread = (selectors & 0xff) | (selectors & 0xff00) << 8;
  return __builtin_amdgcn_perm(high, low, (spread | spread << 4) & 0x07070707);
#else
  return __byte_perm(low, high, selectors);
#endif
}

inline namespace instructions {

KERNELWRIGHT_INSTRUCTION(kw_bits, integer_add)(kw_bits a, kw_bits b) {
  if constexpr (F::has(KW_SAT)) return within_int(typed<F>(a) + typed<F>(b));
  return on_elements<F::type>([](kw_bits x, kw_bits y) { return typed<F>(x + y); }, a, b);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, integer_sub)(kw_bits a, kw_bits b) {
  return F::has(KW_SAT) ? within_int(typed<F>(a) - typed<F>(b)) : typed<F>(a - b);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, integer_min)(kw_bits a, kw_bits b) { return extreme<F, false>(a, b); }
KERNELWRIGHT_INSTRUCTION(kw_bits, integer_max)(kw_bits a, kw_bits b) { return extreme<F, true>(a, b); }
KERNELWRIGHT_INSTRUCTION(kw_bits, integer_neg)(kw_bits a) { return typed<F>(0 - a); }
KERNELWRIGHT_INSTRUCTION(kw_bits, integer_abs)(kw_bits a) { return typed<F>(typename F::Value(a) < 0 ? 0 - a : a); }

// PTX leaves a division by zero unspecified. Neither that nor an overflow may stop the program.
KERNELWRIGHT_INSTRUCTION(kw_bits, integer_div)(kw_bits a, kw_bits b) {
  const typename F::Value x = a, y = b;
  return typed<F>(y == 0 ? ~0ull : is_signed(F::type) && typed<F>(b) == ~0ull ? 0 - a : x / y);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, integer_rem)(kw_bits a, kw_bits b) {
  const typename F::Value x = a, y = b;
  return typed<F>(y == 0 ? ~0ull : is_signed(F::type) && typed<F>(b) == ~0ull ? 0 : x % y);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, integer_mul)(kw_bits a, kw_bits b) {
  using T = typename F::Value;
  if constexpr (F::has(KW_HI) && sizeof(T) == 8) {
    using Product = std::conditional_t<is_signed(F::type), __int128_t, __uint128_t>;
    return static_cast<kw_bits>(static_cast<Product>(static_cast<T>(a)) * static_cast<T>(b) >> 64);
  } else if constexpr (F::has(KW_HI)) {
    return typed<F>(typed<F>(a) * typed<F>(b) >> 8 * sizeof(T));
  } else {
    return F::has(KW_WIDE) ? typed<F>(a) * typed<F>(b) : typed<F>(a * b);
  }
}

KERNELWRIGHT_INSTRUCTION(kw_bits, integer_mad)(kw_bits a, kw_bits b, kw_bits c) {
  const kw_bits product = kw_ptx_integer_mul<Words...>(a, b);
  return F::has(KW_WIDE) ? product + c : kw_ptx_integer_add<Words...>(product, c);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, mul24)(kw_bits a, kw_bits b) {
  const kw_bits product = low_field(a, 24, is_signed(F::type)) * low_field(b, 24, is_signed(F::type));
  return typed<F>(F::has(KW_HI) ? product >> 16 : product);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, mad24)(kw_bits a, kw_bits b, kw_bits c) { return kw_ptx_mul24<Words...>(a, b) + c; }

KERNELWRIGHT_INSTRUCTION(kw_bits, sad)(kw_bits a, kw_bits b, kw_bits c) {
  return typed<F>(c + (typename F::Value(a) < typename F::Value(b) ? b - a : a - b));
}

KERNELWRIGHT_INSTRUCTION(kw_bits, addc)(kw_bits a, kw_bits b, bool& carry) {
  return add_with_carry<F>(a, b, carry, F::has(KW_CC));
}
KERNELWRIGHT_INSTRUCTION(kw_bits, subc)(kw_bits a, kw_bits b, bool& carry) { return kw_ptx_addc<Words...>(a, ~b, carry); }
KERNELWRIGHT_INSTRUCTION(kw_bits, madc)(kw_bits a, kw_bits b, kw_bits c, bool& carry) {
  return kw_ptx_addc<Words...>(kw_ptx_integer_mul<Words...>(a, b), c, carry);
}
KERNELWRIGHT_INSTRUCTION(kw_bits, add_cc)(kw_bits a, kw_bits b, bool& carry) {
  return add_with_carry<F>(a, b, carry = false, true);
}
KERNELWRIGHT_INSTRUCTION(kw_bits, sub_cc)(kw_bits a, kw_bits b, bool& carry) {
  using T = Unsigned<width_of(F::type)>;
  carry = static_cast<T>(a) >= static_cast<T>(b);
  return static_cast<T>(a - b);
}
KERNELWRIGHT_INSTRUCTION(kw_bits, mad_cc)(kw_bits a, kw_bits b, kw_bits c, bool& carry) {
  return kw_ptx_add_cc<Words...>(kw_ptx_integer_mul<Words...>(a, b), c, carry);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, dp4a)(unsigned a, unsigned b, unsigned c) {
  using A = Integer<is_signed(F::type) ? KW_S8 : KW_U8>;
  using B = Integer<is_signed(F::source) ? KW_S8 : KW_U8>;
  using T = typename F::Value;
  return F::type == F::source ? static_cast<unsigned>(__dp4a(T(a), T(b), T(c))) : dot<A, B>(a, b, 0, c);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, dp2a)(unsigned a, unsigned b, unsigned c) {
  using A = Integer<is_signed(F::type) ? KW_S16 : KW_U16>;
  return dot<A, Integer<is_signed(F::source) ? KW_S8 : KW_U8>>(a, b, F::has(KW_HI) ? 2 : 0, c);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, and)(kw_bits a, kw_bits b) { return F::type == KW_PRED ? a && b : a & b; }
KERNELWRIGHT_INSTRUCTION(kw_bits, or)(kw_bits a, kw_bits b) { return F::type == KW_PRED ? a || b : a | b; }
KERNELWRIGHT_INSTRUCTION(kw_bits, xor)(kw_bits a, kw_bits b) { return F::type == KW_PRED ? !a != !b : a ^ b; }
KERNELWRIGHT_INSTRUCTION(kw_bits, not)(kw_bits a) { return F::type == KW_PRED ? !a : ~a; }
KERNELWRIGHT_INSTRUCTION(kw_bits, cnot)(kw_bits a) { return typed<F>(a) == 0; }

// The table is a constant, so this folds to a few operations.
KERNELWRIGHT_INSTRUCTION(kw_bits, lop3)(unsigned a, unsigned b, unsigned c, unsigned table) {
  const auto of_two = [=](unsigned rows) __attribute__((always_inline)) {
    const unsigned results[] = {0, ~(a | b), ~a & b, ~a, a & ~b, ~b, a ^ b, ~(a & b), a & b, ~(a ^ b), b, ~a | b, a, a | ~b, a | b, ~0u};
    return results[(rows & 1) | (rows >> 1 & 2) | (rows >> 2 & 4) | (rows >> 3 & 8)];
  };
  const unsigned without = of_two(table), with = of_two(table >> 1);
  if ((table & 0xaa) == 0xaa) return without | c;
  return without ^ (c & (without ^ with));
}

KERNELWRIGHT_INSTRUCTION(kw_bits, shl)(kw_bits a, unsigned by) {
  return by < width_of(F::type) ? typed<F>(typename F::Value(a) << by) : 0;
}

KERNELWRIGHT_INSTRUCTION(kw_bits, shr)(kw_bits a, unsigned by) {
  constexpr unsigned last = width_of(F::type) - 1;
  return by > last && !is_signed(F::type) ? 0 : typed<F>(typename F::Value(a) >> (by > last ? last : by));
}

KERNELWRIGHT_INSTRUCTION(kw_bits, shf)(unsigned low, unsigned high, unsigned by) {
  const unsigned count = F::has(KW_WRAP) ? by & 31 : by < 32 ? by : 32;
  const kw_bits both = static_cast<kw_bits>(high) << 32 | low;
  return static_cast<unsigned>(F::has(KW_L) ? both << count >> 32 : both >> count);
}

// The top bit of a selector spreads its byte's sign.
KERNELWRIGHT_INSTRUCTION(kw_bits, prmt)(unsigned low, unsigned high, unsigned selector) {
  const unsigned selectors = byte_selectors<F>(selector), bytes = picked_bytes(low, high, selectors);
  unsigned spread = 0;
  for (int byte = 0; byte < 4; ++byte) spread |= (selectors >> 4 * byte & 8 ? 0xffu : 0) << 8 * byte;
  return (bytes & ~spread) | ((bytes >> 7 & 0x01010101) * 0xff & spread);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, popc)(kw_bits a) { return __builtin_popcountll(typed<F>(a)); }

KERNELWRIGHT_INSTRUCTION(kw_bits, clz)(kw_bits a) {
  if (typed<F>(a) == 0) return width_of(F::type);
  return F::type == KW_B32 ? __builtin_clz(static_cast<unsigned>(a)) : __builtin_clzll(a);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, brev)(kw_bits a) { return F::type == KW_B32 ? __brev(static_cast<unsigned>(a)) : __brevll(a); }

KERNELWRIGHT_INSTRUCTION(kw_bits, bfind)(kw_bits a) {
  using Bits = Form<width_of(F::type) == 32 ? KW_B32 : KW_B64>;
  const bool is_negative = is_signed(F::type) && typed<F>(a) >> 63;
  const unsigned above = static_cast<unsigned>(kw_ptx_clz<Bits::type>(is_negative ? ~a : a));
  if (above == width_of(F::type)) return 0xffffffff;
  return F::has(KW_SHIFTAMT) ? above : width_of(F::type) - 1 - above;
}

KERNELWRIGHT_INSTRUCTION(kw_bits, bfe)(kw_bits a, unsigned char start, unsigned char count) {
  return typed<F>(low_field(kw_ptx_shr<Words...>(a, start), count, is_signed(F::type)));
}

KERNELWRIGHT_INSTRUCTION(kw_bits, bfi)(kw_bits field, kw_bits base, unsigned char start, unsigned char count) {
  const kw_bits mask = kw_ptx_shl<Words...>(low_mask(count), start);
  return (base & ~mask) | (kw_ptx_shl<Words...>(field, start) & mask);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, bmsk)(unsigned start, unsigned count) {
  const unsigned kept = F::has(KW_WRAP) ? 31 : ~0u;
  return kw_ptx_shl<Words...>(low_mask(count & kept), start & kept);
}

KERNELWRIGHT_INSTRUCTION(kw_bits, szext)(kw_bits a, unsigned count) {
  return typed<F>(low_field(typed<F>(a), F::has(KW_WRAP) ? count & 31 : count, is_signed(F::type)));
}

}  // namespace instructions
}  // namespace kernelwright_compat::ptx
#endif

#endif
