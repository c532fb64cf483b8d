// The __v* intrinsics, which treat a word as two halfwords (names ending in 2) or four bytes (in 4).
#ifndef KERNELWRIGHT_COMPAT_SIMD_H
#define KERNELWRIGHT_COMPAT_SIMD_H

#include "packed.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat {

// An argument. It takes a conversion, so that a port's own function wins whichever integers that has as parameters.
struct Fields {
  template <class T, only_if<std::is_convertible<const T&, unsigned>::value> = 0>
  KERNELWRIGHT_ANYWHERE Fields(const T& value) : word(value) {}
  unsigned word;
};

template <class Field>
KERNELWRIGHT_ANYWHERE int saturate(int value) {
  constexpr int highest = (1 << (8 * sizeof(Field) - std::is_signed<Field>::value)) - 1;
  constexpr int lowest = std::is_signed<Field>::value ? -highest - 1 : 0;
  return value < lowest ? lowest : value > highest ? highest : value;
}

KERNELWRIGHT_ANYWHERE int magnitude(int value) { return value < 0 ? -value : value; }

template <class Field>
KERNELWRIGHT_ANYWHERE unsigned sum_of_fields(unsigned word) {
  unsigned sum = 0;
  for (unsigned index = 0; index < 4 / sizeof(Field); ++index) sum += field_of<Field>(word, index);
  return sum;
}

}  // namespace kernelwright_compat

#define KERNELWRIGHT_UNARY_OF(name, Type, result)                    \
  template <class = void>                                            \
  KERNELWRIGHT_DEVICE unsigned name(kernelwright_compat::Fields x) { \
    using namespace kernelwright_compat;                             \
    using Field = kernelwright_compat::Type;                         \
    return map_fields<Field>([](int a) { return result; }, x.word);  \
  }
#define KERNELWRIGHT_BINARY_OF(name, Type, result)                                                  \
  template <class = void>                                                                           \
  KERNELWRIGHT_DEVICE unsigned name(kernelwright_compat::Fields x, kernelwright_compat::Fields y) { \
    using namespace kernelwright_compat;                                                            \
    using Field = kernelwright_compat::Type;                                                        \
    return map_fields<Field>([](int a, int b) { return result; }, x.word, y.word);                  \
  }
#define KERNELWRIGHT_UNARY(name, result) \
  KERNELWRIGHT_UNARY_OF(name##2, S16, result) KERNELWRIGHT_UNARY_OF(name##4, S8, result)
#define KERNELWRIGHT_BINARY(name, sign, result) \
  KERNELWRIGHT_BINARY_OF(name##2, sign##16, result) KERNELWRIGHT_BINARY_OF(name##4, sign##8, result)
// A true field is all ones from __vcmp* and 1 from __vset*.
#define KERNELWRIGHT_COMPARISON(name, sign, holds) \
  KERNELWRIGHT_BINARY(__vcmp##name, sign, holds ? -1 : 0) KERNELWRIGHT_BINARY(__vset##name, sign, holds ? 1 : 0)
#define KERNELWRIGHT_SUM_OF(name, Type, difference)                                                 \
  template <class = void>                                                                           \
  KERNELWRIGHT_DEVICE unsigned name(kernelwright_compat::Fields x, kernelwright_compat::Fields y) { \
    return kernelwright_compat::sum_of_fields<kernelwright_compat::Type>(difference(x, y));         \
  }

KERNELWRIGHT_UNARY(__vabs, magnitude(a))
KERNELWRIGHT_UNARY(__vabsss, saturate<Field>(magnitude(a)))
KERNELWRIGHT_UNARY(__vneg, -a)
KERNELWRIGHT_UNARY(__vnegss, saturate<Field>(-a))

KERNELWRIGHT_BINARY(__vadd, U, a + b)
KERNELWRIGHT_BINARY(__vaddss, S, saturate<Field>(a + b))
KERNELWRIGHT_BINARY(__vaddus, U, saturate<Field>(a + b))
KERNELWRIGHT_BINARY(__vsub, U, a - b)
KERNELWRIGHT_BINARY(__vsubss, S, saturate<Field>(a - b))
KERNELWRIGHT_BINARY(__vsubus, U, saturate<Field>(a - b))
KERNELWRIGHT_BINARY(__vavgs, S, (a + b + (a + b >= 0)) >> 1)  // Halves round away from zero.
KERNELWRIGHT_BINARY(__vavgu, U, (a + b + 1) >> 1)
KERNELWRIGHT_BINARY(__vhaddu, U, (a + b) >> 1)
KERNELWRIGHT_BINARY(__vabsdiffs, S, magnitude(a - b))
KERNELWRIGHT_BINARY(__vabsdiffu, U, magnitude(a - b))
KERNELWRIGHT_BINARY(__vmaxs, S, a > b ? a : b)
KERNELWRIGHT_BINARY(__vmaxu, U, a > b ? a : b)
KERNELWRIGHT_BINARY(__vmins, S, a < b ? a : b)
KERNELWRIGHT_BINARY(__vminu, U, a < b ? a : b)

KERNELWRIGHT_COMPARISON(eq, U, a == b)
KERNELWRIGHT_COMPARISON(ne, U, a != b)
KERNELWRIGHT_COMPARISON(ges, S, a >= b)
KERNELWRIGHT_COMPARISON(geu, U, a >= b)
KERNELWRIGHT_COMPARISON(gts, S, a > b)
KERNELWRIGHT_COMPARISON(gtu, U, a > b)
KERNELWRIGHT_COMPARISON(les, S, a <= b)
KERNELWRIGHT_COMPARISON(leu, U, a <= b)
KERNELWRIGHT_COMPARISON(lts, S, a < b)
KERNELWRIGHT_COMPARISON(ltu, U, a < b)

KERNELWRIGHT_SUM_OF(__vsads2, U16, __vabsdiffs2)
KERNELWRIGHT_SUM_OF(__vsads4, U8, __vabsdiffs4)
KERNELWRIGHT_SUM_OF(__vsadu2, U16, __vabsdiffu2)
KERNELWRIGHT_SUM_OF(__vsadu4, U8, __vabsdiffu4)

#undef KERNELWRIGHT_SUM_OF
#undef KERNELWRIGHT_COMPARISON
#undef KERNELWRIGHT_BINARY
#undef KERNELWRIGHT_UNARY
#undef KERNELWRIGHT_BINARY_OF
#undef KERNELWRIGHT_UNARY_OF
#endif

#endif
