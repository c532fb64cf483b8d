// libcu++'s cuda::std, from the host's standard library: HIP can call any constexpr function on the device. A device
// call of one that is not constexpr fails to compile.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_H

#include "cuda_std_tuple.h"
#include "small_floats.h"

#ifdef __cplusplus
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <ratio>
#include <tuple>
#include <utility>
#include <variant>
#if __cplusplus >= 202002L
#include <concepts>
#include <span>
#endif

struct __half;
struct __hip_bfloat16;

namespace kernelwright_compat {

template <class T, class F>
struct SmallFloatLimits : std::numeric_limits<float> {
  static constexpr bool has_infinity = F::top == Top::infinity_and_nans, has_signaling_NaN = has_infinity;
  static constexpr bool has_quiet_NaN = F::top != Top::numbers;
  static constexpr int digits = F::fraction_bits + 1;
  static constexpr int digits10 = F::fraction_bits * 301 / 1000;
  static constexpr int max_digits10 = 2 + digits * 301 / 1000;
  static constexpr int min_exponent = F::least_exponent + 1;
  static constexpr int max_exponent = static_cast<int>(F::largest >> F::fraction_bits) + F::least_exponent;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;

  static KERNELWRIGHT_ANYWHERE T min() { return power_of_two(F::least_exponent); }
  static KERNELWRIGHT_ANYWHERE T max() { return with_bits(F::largest); }
  static KERNELWRIGHT_ANYWHERE T lowest() { return with_bits(F::sign | F::largest); }
  static KERNELWRIGHT_ANYWHERE T epsilon() { return power_of_two(-F::fraction_bits); }
  static KERNELWRIGHT_ANYWHERE T round_error() { return power_of_two(-1); }
  static KERNELWRIGHT_ANYWHERE T infinity() { return with_bits(has_infinity ? F::largest + 1 : 0); }
  static KERNELWRIGHT_ANYWHERE T quiet_NaN() { return with_bits(has_quiet_NaN ? (F::largest + 1) | quiet_bit : 0); }
  static KERNELWRIGHT_ANYWHERE T signaling_NaN() { return with_bits(has_infinity ? (F::largest + 1) | quiet_bit / 2 : 0); }
  static KERNELWRIGHT_ANYWHERE T denorm_min() { return with_bits(1); }

 private:
  static constexpr unsigned quiet_bit = 1u << (F::fraction_bits - 1);
  static KERNELWRIGHT_ANYWHERE T with_bits(unsigned bits) {
    return bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 1, unsigned char, unsigned short>>(bits));
  }
  static KERNELWRIGHT_ANYWHERE T power_of_two(int n) { return with_bits(encode_finite<F>(false, 1u, n, Rounding::rn, false)); }
};

// The host's library answers zero for a type that it does not know.
template <class T, class = void>
struct Limits : std::numeric_limits<T> {};
template <>
struct Limits<__half> : SmallFloatLimits<__half, Binary16> {};
template <>
struct Limits<__hip_bfloat16> : SmallFloatLimits<__hip_bfloat16, Brain16> {};
template <class T>
struct Limits<T, std::void_t<typename T::Codec_::Layout>> : SmallFloatLimits<T, typename T::Codec_::Layout> {};

}  // namespace kernelwright_compat

namespace cuda {
namespace std {

using namespace ::std;

template <class T>
struct numeric_limits : kernelwright_compat::Limits<::std::remove_cv_t<T>> {};

// Before C++20 the standard's swap is not constexpr, and it lacks the rest.
#if __cplusplus < 202002L
template <class T>
KERNELWRIGHT_ANYWHERE void swap(T& a, T& b) {
  T kept = ::std::move(a);
  a = ::std::move(b);
  b = ::std::move(kept);
}

template <class T, size_t Count>
KERNELWRIGHT_ANYWHERE void swap(T (&a)[Count], T (&b)[Count]) {
  for (size_t i = 0; i < Count; ++i) ::cuda::std::swap(a[i], b[i]);
}

struct identity {
  using is_transparent = void;
  template <class T>
  constexpr T&& operator()(T&& value) const noexcept { return ::std::forward<T>(value); }
};

template <class T>
struct type_identity { using type = T; };
template <class T>
using type_identity_t = typename type_identity<T>::type;
template <class T>
struct remove_cvref : remove_cv<remove_reference_t<T>> {};
template <class T>
using remove_cvref_t = typename remove_cvref<T>::type;
#endif

}  // namespace std

#define KERNELWRIGHT_PICKER(name, takes_second)                                                                         \
  template <class T = void>                                                                                             \
  struct name {                                                                                                         \
    KERNELWRIGHT_ANYWHERE constexpr T operator()(const T& a, const T& b) const { return takes_second ? b : a; }         \
  };                                                                                                                    \
  template <>                                                                                                           \
  struct name<void> {                                                                                                   \
    template <class Left, class Right>                                                                                  \
    KERNELWRIGHT_ANYWHERE constexpr ::std::common_type_t<Left, Right> operator()(const Left& a, const Right& b) const { \
      return takes_second ? b : a;                                                                                      \
    }                                                                                                                   \
  };
KERNELWRIGHT_PICKER(minimum, !(a < b))
KERNELWRIGHT_PICKER(maximum, a < b)
#undef KERNELWRIGHT_PICKER

// For a dividend that is not negative and a positive divisor.
template <class Left, class Right>
KERNELWRIGHT_ANYWHERE constexpr ::std::common_type_t<Left, Right> ceil_div(Left a, Right b) { return a / b + (a % b != 0); }

template <class Left, class Right>
KERNELWRIGHT_ANYWHERE constexpr ::std::common_type_t<Left, Right> round_up(Left a, Right b) { return ::cuda::ceil_div(a, b) * b; }

template <class Left, class Right>
KERNELWRIGHT_ANYWHERE constexpr ::std::common_type_t<Left, Right> round_down(Left a, Right b) { return a / b * b; }

// A divisor. libcu++'s only divides faster.
template <class T, bool = false>
struct fast_mod_div {
  KERNELWRIGHT_ANYWHERE explicit fast_mod_div(T divisor) : divisor_(divisor) {}
  KERNELWRIGHT_ANYWHERE operator T() const { return divisor_; }

 private:
  T divisor_;
};

// nvcc cannot see a device lambda's type from the host, and these tell it. Clang can.
template <class Result, class Function>
KERNELWRIGHT_ANYWHERE ::std::decay_t<Function> proclaim_return_type(Function&& function) { return ::std::forward<Function>(function); }

template <class Function>
KERNELWRIGHT_ANYWHERE Function proclaim_copyable_arguments(Function function) { return function; }

}  // namespace cuda
#endif

#endif
