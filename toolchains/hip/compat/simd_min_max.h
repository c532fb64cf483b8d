// The __vi* intrinsics: minima and maxima fused with an add, a third operand or a clamp at zero.
#ifndef KERNELWRIGHT_COMPAT_SIMD_MIN_MAX_H
#define KERNELWRIGHT_COMPAT_SIMD_MIN_MAX_H

#include "packed.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat {

template <class T>
KERNELWRIGHT_ANYWHERE T pick_max(T a, T b) { return a >= b ? a : b; }

template <class T>
KERNELWRIGHT_ANYWHERE T pick_min(T a, T b) { return a <= b ? a : b; }

template <class T>
KERNELWRIGHT_ANYWHERE T at_least_zero(T a) { return a < 0 ? 0 : a; }

}  // namespace kernelwright_compat

#define KERNELWRIGHT_OF_TWO(name, Word, Field, result)                       \
  template <class = void>                                                    \
  KERNELWRIGHT_ANYWHERE Word name(Word x, Word y) {                          \
    using namespace kernelwright_compat;                                     \
    return map_fields<Field>([](Field a, Field b) { return result; }, x, y); \
  }
#define KERNELWRIGHT_OF_THREE(name, Word, Field, result)                                 \
  template <class = void>                                                                \
  KERNELWRIGHT_ANYWHERE Word name(Word x, Word y, Word z) {                              \
    using namespace kernelwright_compat;                                                 \
    return map_fields<Field>([](Field a, Field b, Field c) { return result; }, x, y, z); \
  }
#define KERNELWRIGHT_WRAPPED_SUM(Field) static_cast<Field>(static_cast<unsigned>(a) + static_cast<unsigned>(b))
#define KERNELWRIGHT_ANY_SIGN(pick, type, Word, Field)                                        \
  KERNELWRIGHT_OF_THREE(__vi##pick##3_##type, Word, Field, pick_##pick(pick_##pick(a, b), c)) \
  KERNELWRIGHT_OF_THREE(__viadd##pick##_##type, Word, Field, pick_##pick(KERNELWRIGHT_WRAPPED_SUM(Field), c))
#define KERNELWRIGHT_SIGNED(pick, type, Word, Field)                                                                \
  KERNELWRIGHT_OF_TWO(__vi##pick##_##type##_relu, Word, Field, at_least_zero(pick_##pick(a, b)))                    \
  KERNELWRIGHT_OF_THREE(__vi##pick##3_##type##_relu, Word, Field, at_least_zero(pick_##pick(pick_##pick(a, b), c))) \
  KERNELWRIGHT_OF_THREE(__viadd##pick##_##type##_relu, Word, Field,                                                 \
                        at_least_zero(pick_##pick(KERNELWRIGHT_WRAPPED_SUM(Field), c)))
// __vib* also say whether the first operand was picked, which it is on a tie.
#define KERNELWRIGHT_TELLING(pick, sign, Word, Field)                                                        \
  template <class = void>                                                                                    \
  KERNELWRIGHT_ANYWHERE Word __vib##pick##_##sign##32(Word a, Word b, bool* is_first) {                      \
    const Word picked = kernelwright_compat::pick_##pick(a, b);                                              \
    *is_first = picked == a;                                                                                 \
    return picked;                                                                                           \
  }                                                                                                          \
  template <class = void>                                                                                    \
  KERNELWRIGHT_ANYWHERE unsigned __vib##pick##_##sign##16x2(unsigned x, unsigned y, bool* high, bool* low) { \
    using namespace kernelwright_compat;                                                                     \
    const unsigned picked = map_fields<Field>([](Field a, Field b) { return pick_##pick(a, b); }, x, y);     \
    *high = (picked ^ x) >> 16 == 0;                                                                         \
    *low = ((picked ^ x) & 0xffff) == 0;                                                                     \
    return picked;                                                                                           \
  }
#define KERNELWRIGHT_FAMILY(pick)                              \
  KERNELWRIGHT_ANY_SIGN(pick, s32, int, int)                   \
  KERNELWRIGHT_ANY_SIGN(pick, u32, unsigned, unsigned)         \
  KERNELWRIGHT_ANY_SIGN(pick, s16x2, unsigned, short)          \
  KERNELWRIGHT_ANY_SIGN(pick, u16x2, unsigned, unsigned short) \
  KERNELWRIGHT_SIGNED(pick, s32, int, int)                     \
  KERNELWRIGHT_SIGNED(pick, s16x2, unsigned, short)            \
  KERNELWRIGHT_TELLING(pick, s, int, short)                    \
  KERNELWRIGHT_TELLING(pick, u, unsigned, unsigned short)

KERNELWRIGHT_FAMILY(max)
KERNELWRIGHT_FAMILY(min)

#undef KERNELWRIGHT_FAMILY
#undef KERNELWRIGHT_TELLING
#undef KERNELWRIGHT_SIGNED
#undef KERNELWRIGHT_ANY_SIGN
#undef KERNELWRIGHT_WRAPPED_SUM
#undef KERNELWRIGHT_OF_THREE
#undef KERNELWRIGHT_OF_TWO
#endif

#endif
