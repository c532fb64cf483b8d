// CUDA's global min and max. HIP has none for mixed types, and on the host only min(int, int), which silently
// truncates a size_t or a float.
#ifndef KERNELWRIGHT_COMPAT_MIN_MAX_H
#define KERNELWRIGHT_COMPAT_MIN_MAX_H

#include "base.h"

#ifdef __HIPCC__
namespace kernelwright_compat {

// HIP 5.2 makes threadIdx.x and its kin empty classes that convert to unsigned.
template <class T>
constexpr bool is_number = std::is_arithmetic<T>::value || std::is_enum<T>::value || std::is_empty<T>::value;

template <class A, class B, only_if<is_number<A> && is_number<B>> = 0>
auto common_number(A* a, B* b) -> decltype(+*a + +*b);

template <class A, class B, class Common = decltype(common_number(static_cast<A*>(nullptr), static_cast<B*>(nullptr)))>
using CommonNumber = only_if<std::is_arithmetic<Common>::value, Common>;

// A NaN loses to a number, as in fmin and fmax.
template <class T>
KERNELWRIGHT_ANYWHERE constexpr T smaller(T a, T b) { return b < a || a != a ? b : a; }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr T larger(T a, T b) { return b > a || a != a ? b : a; }

}  // namespace kernelwright_compat

// Any overload for one type, HIP's or std's, is more specialised and wins. The leading int leaves min<T>(a, b) to
// those too.
template <int = 0, class A, class B>
KERNELWRIGHT_ANYWHERE kernelwright_compat::CommonNumber<A, B> min(A a, B b) {
  return kernelwright_compat::smaller<kernelwright_compat::CommonNumber<A, B>>(a, b);
}

template <int = 0, class A, class B>
KERNELWRIGHT_ANYWHERE kernelwright_compat::CommonNumber<A, B> max(A a, B b) {
  return kernelwright_compat::larger<kernelwright_compat::CommonNumber<A, B>>(a, b);
}

#define KERNELWRIGHT_MIN_MAX(prefix, T)                                                              \
  template <class = void>                                                                            \
  KERNELWRIGHT_ANYWHERE T prefix##min(T a, T b) { return kernelwright_compat::smaller(a, b); }       \
  template <class = void>                                                                            \
  KERNELWRIGHT_ANYWHERE T prefix##max(T a, T b) { return kernelwright_compat::larger(a, b); }
KERNELWRIGHT_MIN_MAX(u, unsigned)
KERNELWRIGHT_MIN_MAX(ll, long long)
KERNELWRIGHT_MIN_MAX(ull, unsigned long long)
#undef KERNELWRIGHT_MIN_MAX
#endif

#endif
