// The built-in vector types, with CUDA's sizes and alignments.
#pragma once

#define KERNELWRIGHT_VECTOR(name, alignment, members, parameters, ...)     \
  typedef struct __attribute__((aligned(alignment))) name { members; } name; \
  static inline name make_##name parameters {                              \
    name made = {__VA_ARGS__};                                             \
    return made;                                                           \
  }
#define KERNELWRIGHT_VECTORS(name, T)                                                      \
  KERNELWRIGHT_VECTOR(name##1, sizeof(T), T x, (T x), x)                                   \
  KERNELWRIGHT_VECTOR(name##2, 2 * sizeof(T), T x; T y, (T x, T y), x, y)                  \
  KERNELWRIGHT_VECTOR(name##3, sizeof(T), T x; T y; T z, (T x, T y, T z), x, y, z)         \
  KERNELWRIGHT_VECTOR(name##4, (sizeof(T) < 4 ? 4 * sizeof(T) : 16), T x; T y; T z; T w, \
                      (T x, T y, T z, T w), x, y, z, w)
KERNELWRIGHT_VECTORS(char, signed char)
KERNELWRIGHT_VECTORS(uchar, unsigned char)
KERNELWRIGHT_VECTORS(short, short)
KERNELWRIGHT_VECTORS(ushort, unsigned short)
KERNELWRIGHT_VECTORS(int, int)
KERNELWRIGHT_VECTORS(uint, unsigned)
KERNELWRIGHT_VECTORS(long, long)
KERNELWRIGHT_VECTORS(ulong, unsigned long)
KERNELWRIGHT_VECTORS(longlong, long long)
KERNELWRIGHT_VECTORS(ulonglong, unsigned long long)
KERNELWRIGHT_VECTORS(float, float)
KERNELWRIGHT_VECTORS(double, double)
#undef KERNELWRIGHT_VECTORS
#undef KERNELWRIGHT_VECTOR

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
