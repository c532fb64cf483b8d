// The parts of cuda::std that are the host's library under another name.
#pragma once

#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std {
using namespace ::std;

// The host's library answers zero for a type that it does not know, such as half.
template <class T, class = void>
struct numeric_limits : ::std::numeric_limits<T> {};

template <class T>
struct numeric_limits<T, ::std::void_t<typename T::Format>> {
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false;
  static constexpr bool has_infinity = T::Format::largest + 1 != T::Format::nan, has_quiet_NaN = true;
  static constexpr int digits = T::Format::fraction_bits + 1;
  static T max() { return with_bits(T::Format::largest); }
  static T lowest() { return with_bits(T::Format::largest | T::Format::sign); }
  static T min() { return with_bits(1 << T::Format::fraction_bits); }
  static T infinity() { return with_bits(T::Format::largest + 1); }
  static T quiet_NaN() { return with_bits(T::Format::nan); }
  static T epsilon() { return T(1.0f / (1 << T::Format::fraction_bits)); }

 private:
  static T with_bits(unsigned bits) {
    T value;
    value.__x = bits;
    return value;
  }
};
}  // namespace std
}  // namespace cuda
