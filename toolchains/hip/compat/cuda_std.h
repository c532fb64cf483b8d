// libcu++'s cuda::std, from the host's standard library: HIP can call any constexpr function on the device. A device
// call of one that is not constexpr fails to compile.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_H

#include "base.h"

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

// Not constexpr, because HIP's 16-bit types cannot be built in a constant expression.
template <class T, int FractionBits>
struct Float16Limits : std::numeric_limits<float> {
  static constexpr int digits = FractionBits + 1;
  static constexpr int digits10 = FractionBits * 301 / 1000;
  static constexpr int max_digits10 = 2 + digits * 301 / 1000;
  static constexpr int max_exponent = 1 << (14 - FractionBits);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;

  static KERNELWRIGHT_ANYWHERE T min() { return power_of_two(min_exponent - 1); }
  static KERNELWRIGHT_ANYWHERE T max() { return with_bits(infinity_bits - 1); }
  static KERNELWRIGHT_ANYWHERE T lowest() { return with_bits(0x8000 | (infinity_bits - 1)); }
  static KERNELWRIGHT_ANYWHERE T epsilon() { return power_of_two(-FractionBits); }
  static KERNELWRIGHT_ANYWHERE T round_error() { return power_of_two(-1); }
  static KERNELWRIGHT_ANYWHERE T infinity() { return with_bits(infinity_bits); }
  static KERNELWRIGHT_ANYWHERE T quiet_NaN() { return with_bits(infinity_bits | 1 << (FractionBits - 1)); }
  static KERNELWRIGHT_ANYWHERE T signaling_NaN() { return with_bits(infinity_bits | 1 << (FractionBits - 2)); }
  static KERNELWRIGHT_ANYWHERE T denorm_min() { return with_bits(1); }

 private:
  static constexpr int infinity_bits = 0x8000 - (1 << FractionBits);
  static KERNELWRIGHT_ANYWHERE T with_bits(int bits) { return bit_cast<T>(static_cast<unsigned short>(bits)); }
  static KERNELWRIGHT_ANYWHERE T power_of_two(int n) { return with_bits((n + max_exponent - 1) << FractionBits); }
};

template <class T, class Plain = std::remove_cv_t<T>>
using Limits = std::conditional_t<
    std::is_same<Plain, __half>::value, Float16Limits<Plain, 10>,
    std::conditional_t<std::is_same<Plain, __hip_bfloat16>::value, Float16Limits<Plain, 7>, std::numeric_limits<T>>>;

}  // namespace kernelwright_compat

namespace cuda {
namespace std {

using namespace ::std;

template <class T>
struct numeric_limits : kernelwright_compat::Limits<T> {};

// Before C++20 the standard's swap is not constexpr.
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

}  // namespace cuda
#endif

#endif
