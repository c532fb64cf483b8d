// Dot products of packed integers: __dp4a and __dp2a.
#ifndef KERNELWRIGHT_COMPAT_DOT_PRODUCT_H
#define KERNELWRIGHT_COMPAT_DOT_PRODUCT_H

#include "packed.h"

#ifdef KERNELWRIGHT_KERNELS

#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx940__) ||     \
    defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__) || defined(__gfx1011__) ||    \
    defined(__gfx1012__) || defined(__gfx1030__) || defined(__gfx1031__) || defined(__gfx1032__) || \
    defined(__gfx1033__) || defined(__gfx1034__) || defined(__gfx1035__) || defined(__gfx1036__)
#define KERNELWRIGHT_SIGNED_DOT4(a, b, c) __builtin_amdgcn_sdot4(a, b, c, false)
#elif (defined(__GFX11__) || defined(__GFX12__)) && __clang_major__ >= 16
#define KERNELWRIGHT_SIGNED_DOT4(a, b, c) __builtin_amdgcn_sudot4(true, a, true, b, c, false)
#endif

namespace kernelwright_compat {

// Pairs the fields of `a` with those of `b` from `first_of_b` on. The sum wraps, as the instruction's does.
template <class FieldOfA, class FieldOfB>
KERNELWRIGHT_DEVICE unsigned dot(unsigned a, unsigned b, unsigned first_of_b, unsigned sum) {
  for (unsigned index = 0; index < 4 / sizeof(FieldOfA); ++index) {
    sum += static_cast<unsigned>(field_of<FieldOfA>(a, index) * field_of<FieldOfB>(b, first_of_b + index));
  }
  return sum;
}

}  // namespace kernelwright_compat

template <class = void>
KERNELWRIGHT_DEVICE int __dp4a(int a, int b, int c) {
#ifdef KERNELWRIGHT_SIGNED_DOT4
  return KERNELWRIGHT_SIGNED_DOT4(a, b, c);
#else
  return kernelwright_compat::dot<signed char, signed char>(a, b, 0, c);
#endif
}

template <class = void>
KERNELWRIGHT_DEVICE unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
#ifdef KERNELWRIGHT_SIGNED_DOT4
  return __builtin_amdgcn_udot4(a, b, c, false);
#else
  return kernelwright_compat::dot<unsigned char, unsigned char>(a, b, 0, c);
#endif
}

#define KERNELWRIGHT_DOT_OF_VECTORS(name, A, B, Word)                                               \
  template <class = void>                                                                           \
  KERNELWRIGHT_DEVICE Word name(A a, B b, Word c) {                                                 \
    return name(kernelwright_compat::bit_cast<Word>(a), kernelwright_compat::bit_cast<Word>(b), c); \
  }
#define KERNELWRIGHT_DP2A(name, first_of_b)                                              \
  template <class = void>                                                                \
  KERNELWRIGHT_DEVICE int name(int a, int b, int c) {                                    \
    return kernelwright_compat::dot<short, signed char>(a, b, first_of_b, c);            \
  }                                                                                      \
  template <class = void>                                                                \
  KERNELWRIGHT_DEVICE unsigned name(unsigned a, unsigned b, unsigned c) {                \
    return kernelwright_compat::dot<unsigned short, unsigned char>(a, b, first_of_b, c); \
  }                                                                                      \
  KERNELWRIGHT_DOT_OF_VECTORS(name, short2, char4, int)                                  \
  KERNELWRIGHT_DOT_OF_VECTORS(name, ushort2, uchar4, unsigned)
KERNELWRIGHT_DOT_OF_VECTORS(__dp4a, char4, char4, int)
KERNELWRIGHT_DOT_OF_VECTORS(__dp4a, uchar4, uchar4, unsigned)
KERNELWRIGHT_DP2A(__dp2a_lo, 0)
KERNELWRIGHT_DP2A(__dp2a_hi, 2)
#undef KERNELWRIGHT_DP2A
#undef KERNELWRIGHT_DOT_OF_VECTORS
#undef KERNELWRIGHT_SIGNED_DOT4
#endif

#endif
