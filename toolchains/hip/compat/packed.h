// Words that hold several small integers.
#ifndef KERNELWRIGHT_COMPAT_PACKED_H
#define KERNELWRIGHT_COMPAT_PACKED_H

#include "base.h"

#ifdef __cplusplus
namespace kernelwright_compat {

using S8 = signed char;
using U8 = unsigned char;
using S16 = short;
using U16 = unsigned short;

// Wide enough that a sum or difference of two fields cannot overflow.
template <class Field>
using Widened = std::conditional_t<(sizeof(Field) < 4), int, long long>;

template <class Field>
KERNELWRIGHT_ANYWHERE Widened<Field> field_of(unsigned word, unsigned index) {
  return static_cast<Field>(word >> (8 * sizeof(Field) * index));
}

// Applies `operation` to the corresponding fields of `words`, and keeps the low bits of each result.
template <class Field, class Operation, class... Words>
KERNELWRIGHT_ANYWHERE unsigned map_fields(Operation operation, Words... words) {
  unsigned result = 0;
  for (unsigned index = 0; index < 4 / sizeof(Field); ++index) {
    const unsigned field = static_cast<std::make_unsigned_t<Field>>(operation(field_of<Field>(words, index)...));
    result |= field << (8 * sizeof(Field) * index);
  }
  return result;
}

}  // namespace kernelwright_compat
#endif

#endif
