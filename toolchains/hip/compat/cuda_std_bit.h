// <cuda/std/bit>, which libcu++ offers before the C++20 that brought <bit>.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_BIT_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_BIT_H

#include "cuda_std.h"

#if defined(__cplusplus) && __cplusplus >= 202002L
#include <bit>
#elif defined(__cplusplus)
namespace cuda {
namespace std {

using kernelwright_compat::bit_cast;

template <class T>
KERNELWRIGHT_ANYWHERE constexpr int popcount(T x) { return __builtin_popcountll(x); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr int bit_width(T x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr int countl_zero(T x) { return numeric_limits<T>::digits - bit_width(x); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr int countr_zero(T x) { return x == 0 ? numeric_limits<T>::digits : __builtin_ctzll(x); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr int countl_one(T x) { return countl_zero(static_cast<T>(~x)); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr int countr_one(T x) { return countr_zero(static_cast<T>(~x)); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr bool has_single_bit(T x) { return popcount(x) == 1; }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr T bit_floor(T x) { return x == 0 ? 0 : static_cast<T>(T(1) << (bit_width(x) - 1)); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr T bit_ceil(T x) { return x <= 1 ? 1 : static_cast<T>(T(1) << bit_width(x - 1)); }

template <class T>
KERNELWRIGHT_ANYWHERE constexpr T rotl(T x, int count) {
  const int left = count & (numeric_limits<T>::digits - 1);
  return left == 0 ? x : static_cast<T>(x << left | x >> (numeric_limits<T>::digits - left));
}

template <class T>
KERNELWRIGHT_ANYWHERE constexpr T rotr(T x, int count) { return rotl(x, -(count % numeric_limits<T>::digits)); }

}  // namespace std
}  // namespace cuda
#endif

#endif
