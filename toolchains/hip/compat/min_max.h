// CUDA's global min and max. For mixed integer types HIP's give a double, and on the host there is only
// min(int, int), which silently truncates a size_t or a float.
#ifndef KERNELWRIGHT_COMPAT_MIN_MAX_H
#define KERNELWRIGHT_COMPAT_MIN_MAX_H

#include "base.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat {

// HIP 5.2 makes threadIdx.x and its kin empty classes that convert to unsigned.
template <class T>
constexpr bool is_number = std::is_arithmetic<T>::value || std::is_enum<T>::value || std::is_empty<T>::value;

template <class Left, class Right, only_if<is_number<Left> && is_number<Right>> = 0>
auto common_number(Left* a, Right* b) -> decltype(+*a + +*b);

template <class Left, class Right,
          class Common = decltype(common_number(static_cast<Left*>(nullptr), static_cast<Right*>(nullptr)))>
using CommonNumber = only_if<std::is_arithmetic<Common>::value, Common>;

// A NaN loses to a number, as in fmin and fmax.
template <class T>
KERNELWRIGHT_ANYWHERE constexpr T smaller(T a, T b) { return b < a || a != a ? b : a; }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr T larger(T a, T b) { return b > a || a != a ? b : a; }

}  // namespace kernelwright_compat

// On the device HIP has a template for mixed types that computes in double. This breaks the tie with it.
#ifdef __HIPCC__
#define KERNELWRIGHT_WINS_TIES __attribute__((enable_if(true, "")))
#else
#define KERNELWRIGHT_WINS_TIES
#endif

// Any overload for one type, HIP's or std's, is more specialised and wins. The leading int leaves min<T>(a, b) to
// those too, and the parentheses guard against macros of these names.
template <int = 0, class Left, class Right>
KERNELWRIGHT_ANYWHERE kernelwright_compat::CommonNumber<Left, Right> (min)(Left a, Right b) KERNELWRIGHT_WINS_TIES {
  return kernelwright_compat::smaller<kernelwright_compat::CommonNumber<Left, Right>>(a, b);
}

template <int = 0, class Left, class Right>
KERNELWRIGHT_ANYWHERE kernelwright_compat::CommonNumber<Left, Right> (max)(Left a, Right b) KERNELWRIGHT_WINS_TIES {
  return kernelwright_compat::larger<kernelwright_compat::CommonNumber<Left, Right>>(a, b);
}

#ifdef KERNELWRIGHT_EMULATOR
// For a class that converts to float, such as torch's Half. HIP has these two itself.
template <class = void>
float (min)(float a, float b) { return kernelwright_compat::smaller(a, b); }

template <class = void>
float (max)(float a, float b) { return kernelwright_compat::larger(a, b); }
#endif

#define KERNELWRIGHT_MIN_MAX(prefix, T)                                                        \
  template <class = void>                                                                      \
  KERNELWRIGHT_ANYWHERE T prefix##min(T a, T b) { return kernelwright_compat::smaller(a, b); } \
  template <class = void>                                                                      \
  KERNELWRIGHT_ANYWHERE T prefix##max(T a, T b) { return kernelwright_compat::larger(a, b); }
KERNELWRIGHT_MIN_MAX(u, unsigned)
KERNELWRIGHT_MIN_MAX(ll, long long)
KERNELWRIGHT_MIN_MAX(ull, unsigned long long)
#undef KERNELWRIGHT_MIN_MAX
#undef KERNELWRIGHT_WINS_TIES
#endif

#endif
