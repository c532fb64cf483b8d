// Loads and stores with a cache hint. Those that bypass the first-level cache in CUDA are used to exchange data
// between blocks, so they become volatile accesses, which bypass it on AMD GPUs. The rest only tune speed.
#ifndef KERNELWRIGHT_COMPAT_CACHE_HINTS_H
#define KERNELWRIGHT_COMPAT_CACHE_HINTS_H

#include "base.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat {

// A built-in type of that size: a class cannot be copied to or from a volatile object.
template <size_t Size> struct Unit;
template <> struct Unit<1> { typedef unsigned char type; };
template <> struct Unit<2> { typedef unsigned short __attribute__((may_alias)) type; };
template <> struct Unit<4> { typedef unsigned __attribute__((may_alias)) type; };
template <> struct Unit<8> { typedef unsigned long long __attribute__((may_alias)) type; };
template <> struct Unit<16> { typedef unsigned __attribute__((vector_size(16), may_alias)) type; };

template <class T>
KERNELWRIGHT_DEVICE T load_past_cache(const T* address) {
  using Bits = typename Unit<sizeof(T)>::type;
  const Bits bits = *reinterpret_cast<const volatile Bits*>(address);
  return bit_cast<T>(bits);
}

template <class T>
KERNELWRIGHT_DEVICE void store_past_cache(T* address, const T& value) {
  using Bits = typename Unit<sizeof(T)>::type;
  *reinterpret_cast<volatile Bits*>(address) = bit_cast<Bits>(value);
}

}  // namespace kernelwright_compat

// The unnamed parameter keeps these from redefining a project's own one-parameter template.
template <class T, class = void>
KERNELWRIGHT_DEVICE T __ldca(const T* address) { return *address; }

template <class T, class = void>
KERNELWRIGHT_DEVICE T __ldcs(const T* address) { return *address; }

template <class T, class = void>
KERNELWRIGHT_DEVICE T __ldlu(const T* address) { return *address; }

// Renamed, because HIP's __ldcg for half is an ordinary load.
template <class T, class = void>
KERNELWRIGHT_DEVICE T kw_ldcg(const T* address) { return kernelwright_compat::load_past_cache(address); }

template <class T, class = void>
KERNELWRIGHT_DEVICE T __ldcv(const T* address) { return kernelwright_compat::load_past_cache(address); }

template <class = void>
KERNELWRIGHT_DEVICE ushort4 __ldg(const ushort4* address) { return *address; }

template <class T, class = void>
KERNELWRIGHT_DEVICE void __stwb(T* address, kernelwright_compat::given<T> value) { *address = value; }

template <class T, class = void>
KERNELWRIGHT_DEVICE void __stcs(T* address, kernelwright_compat::given<T> value) { *address = value; }

template <class T, class = void>
KERNELWRIGHT_DEVICE void __stcg(T* address, kernelwright_compat::given<T> value) {
  kernelwright_compat::store_past_cache(address, value);
}

template <class T, class = void>
KERNELWRIGHT_DEVICE void __stwt(T* address, kernelwright_compat::given<T> value) {
  kernelwright_compat::store_past_cache(address, value);
}
#endif

#endif
