// What the other parts share.
//
// A function that keeps its CUDA name is a template, so that a plain function of that name, from the project or
// from a later HIP, is preferred to it and does not redefine it.
#ifndef KERNELWRIGHT_COMPAT_BASE_H
#define KERNELWRIGHT_COMPAT_BASE_H

#ifdef KERNELWRIGHT_EMULATOR
#include <kernelwright/runtime_types.h>
#else
#include <hip/hip_runtime.h>
#endif

// Whether this unit can hold kernels.
#if defined(__HIPCC__) || (defined(KERNELWRIGHT_EMULATOR) && defined(__CUDACC__))
#define KERNELWRIGHT_KERNELS 1
#endif

#ifdef __cplusplus
#include <type_traits>

// KERNELWRIGHT_INSTEAD begins a function that some HIP has with another meaning. To clang the attribute makes it a
// separate overload, and the better one.
#ifdef __HIPCC__
#define KERNELWRIGHT_DEVICE __device__ inline __attribute__((always_inline))
#define KERNELWRIGHT_ANYWHERE __host__ __device__ inline __attribute__((always_inline))
#define KERNELWRIGHT_INSTEAD KERNELWRIGHT_DEVICE __attribute__((enable_if(true, "")))
#else
#define KERNELWRIGHT_DEVICE inline
#define KERNELWRIGHT_ANYWHERE inline
#define KERNELWRIGHT_INSTEAD template <class = void> inline
#endif

// These begin a function that gives way to a plain one of HIP's or of the project's.
#define KERNELWRIGHT_SUPPLY template <class = void> KERNELWRIGHT_DEVICE
#define KERNELWRIGHT_SUPPLY_ANYWHERE template <class = void> KERNELWRIGHT_ANYWHERE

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
