// What the other parts share.
//
// A function that keeps its CUDA name is a template, so that a plain function of that name, from the project or
// from a later HIP, is preferred to it and does not redefine it.
#ifndef KERNELWRIGHT_COMPAT_BASE_H
#define KERNELWRIGHT_COMPAT_BASE_H

#include <hip/hip_runtime.h>

#ifdef __cplusplus
#include <type_traits>

#ifdef __HIPCC__
#define KERNELWRIGHT_DEVICE __device__ inline __attribute__((always_inline))
#define KERNELWRIGHT_ANYWHERE __host__ __device__ inline __attribute__((always_inline))
#else
#define KERNELWRIGHT_ANYWHERE inline
#endif

// Opens a block whose results must not be fused into a neighbouring multiply or add.
#ifdef __clang__
#define KERNELWRIGHT_UNFUSED _Pragma("clang fp contract(off)")
#else
#define KERNELWRIGHT_UNFUSED
#endif

namespace kernelwright_compat {

template <bool Condition, class T = int>
using only_if = typename std::enable_if<Condition, T>::type;

// T, for a parameter that should convert rather than take part in deduction.
template <class T>
using given = only_if<true, T>;

// Copies bytes rather than objects: some of HIP's plain-data types declare copy constructors.
template <class To, class From>
KERNELWRIGHT_ANYWHERE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
  To to;
  __builtin_memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

}  // namespace kernelwright_compat
#endif

#endif
