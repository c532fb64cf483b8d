// The names of the vector types, such as float4, and the functions that make them.
#ifndef KERNELWRIGHT_COMPAT_VECTOR_TYPES_H
#define KERNELWRIGHT_COMPAT_VECTOR_TYPES_H

// One of three members is aligned as a member is, and the others to their size, up to 16 bytes.
#define KERNELWRIGHT_VECTOR_ALIGNMENT(T, count) \
  ((count) == 3 ? sizeof(T) : (count) * sizeof(T) < 16 ? (count) * sizeof(T) : 16)

#if defined(__cplusplus) && !defined(KERNELWRIGHT_EMULATOR)
#include "vector_classes.h"
#define KERNELWRIGHT_VECTOR_TYPE(name, Key, T, count, ...) typedef HIP_vector_type<Key, count> name;
#else
#define KERNELWRIGHT_VECTOR_TYPE(name, Key, T, count, ...)                                                   \
  typedef struct __attribute__((aligned(KERNELWRIGHT_VECTOR_ALIGNMENT(T, count)))) name { T __VA_ARGS__; } name;
#endif

#define KERNELWRIGHT_VECTOR(name, Key, T, count, parameters, ...)  \
  KERNELWRIGHT_VECTOR_TYPE(name, Key, T, count, __VA_ARGS__)       \
  static inline __host__ __device__ name make_##name parameters { \
    name made = {__VA_ARGS__};                                     \
    return made;                                                   \
  }
// `Key` is the type by which HIP's templates know the members.
#define KERNELWRIGHT_VECTORS(name, Key, T)                          \
  KERNELWRIGHT_VECTOR(name##1, Key, T, 1, (T x), x)                 \
  KERNELWRIGHT_VECTOR(name##2, Key, T, 2, (T x, T y), x, y)         \
  KERNELWRIGHT_VECTOR(name##3, Key, T, 3, (T x, T y, T z), x, y, z) \
  KERNELWRIGHT_VECTOR(name##4, Key, T, 4, (T x, T y, T z, T w), x, y, z, w)
KERNELWRIGHT_VECTORS(char, char, signed char)
KERNELWRIGHT_VECTORS(uchar, unsigned char, unsigned char)
KERNELWRIGHT_VECTORS(short, short, short)
KERNELWRIGHT_VECTORS(ushort, unsigned short, unsigned short)
KERNELWRIGHT_VECTORS(int, int, int)
KERNELWRIGHT_VECTORS(uint, unsigned, unsigned)
KERNELWRIGHT_VECTORS(long, long, long)
KERNELWRIGHT_VECTORS(ulong, unsigned long, unsigned long)
KERNELWRIGHT_VECTORS(longlong, long long, long long)
KERNELWRIGHT_VECTORS(ulonglong, unsigned long long, unsigned long long)
KERNELWRIGHT_VECTORS(float, float, float)
KERNELWRIGHT_VECTORS(double, double, double)

// CUDA 13 lets a program choose the alignment of the largest.
#define KERNELWRIGHT_ALIGNED_VECTOR(name, T, alignment)                          \
  typedef struct __attribute__((aligned(alignment))) name { T x, y, z, w; } name; \
  static inline __host__ __device__ name make_##name(T x, T y, T z, T w) {       \
    name made = {x, y, z, w};                                                    \
    return made;                                                                 \
  }
#define KERNELWRIGHT_ALIGNED_VECTORS(name, T) \
  KERNELWRIGHT_ALIGNED_VECTOR(name##4_16a, T, 16) KERNELWRIGHT_ALIGNED_VECTOR(name##4_32a, T, 32)
KERNELWRIGHT_ALIGNED_VECTORS(long, long)
KERNELWRIGHT_ALIGNED_VECTORS(ulong, unsigned long)
KERNELWRIGHT_ALIGNED_VECTORS(longlong, long long)
KERNELWRIGHT_ALIGNED_VECTORS(ulonglong, unsigned long long)
KERNELWRIGHT_ALIGNED_VECTORS(double, double)
#undef KERNELWRIGHT_ALIGNED_VECTORS
#undef KERNELWRIGHT_ALIGNED_VECTOR
#undef KERNELWRIGHT_VECTORS
#undef KERNELWRIGHT_VECTOR
#undef KERNELWRIGHT_VECTOR_TYPE

#endif
