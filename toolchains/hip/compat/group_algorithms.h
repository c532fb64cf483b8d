// Cooperative groups' reduce and scans, over tiles and coalesced groups, for any plain type.
#ifndef KERNELWRIGHT_COMPAT_GROUP_ALGORITHMS_H
#define KERNELWRIGHT_COMPAT_GROUP_ALGORITHMS_H

#include "lanes.h"

#ifdef __HIPCC__
#include <hip/hip_cooperative_groups.h>

namespace kernelwright_compat {

template <class Group, class T>
KERNELWRIGHT_DEVICE T read_rank(const Group& group, T value, int rank) {
  return move_by_words(value, [&](int word) { return group.shfl(word, rank); });
}

}  // namespace kernelwright_compat

namespace cooperative_groups {

#define KERNELWRIGHT_OPERATION(name, result)                            \
  template <class T>                                                    \
  struct name {                                                         \
    KERNELWRIGHT_DEVICE T operator()(T a, T b) const { return result; } \
  };
KERNELWRIGHT_OPERATION(plus, a + b)
// These two give the lesser or greater value, not a bool.
KERNELWRIGHT_OPERATION(less, b < a ? b : a)
KERNELWRIGHT_OPERATION(greater, a < b ? b : a)
KERNELWRIGHT_OPERATION(bit_and, a & b)
KERNELWRIGHT_OPERATION(bit_or, a | b)
KERNELWRIGHT_OPERATION(bit_xor, a ^ b)
#undef KERNELWRIGHT_OPERATION

template <class Group, class T, class Operation = plus<T>>
KERNELWRIGHT_DEVICE auto inclusive_scan(const Group& group, T value, Operation operation = {}) {
  std::decay_t<decltype(operation(value, value))> total = value;
  const int rank = static_cast<int>(group.thread_rank());
  for (int step = 1; step < static_cast<int>(group.size()); step *= 2) {
    const auto earlier = kernelwright_compat::read_rank(group, total, rank >= step ? rank - step : rank);
    if (rank >= step) total = operation(earlier, total);
  }
  return total;
}

// The first thread gets a value-initialised result, whatever the operation.
template <class Group, class T, class Operation = plus<T>>
KERNELWRIGHT_DEVICE auto exclusive_scan(const Group& group, T value, Operation operation = {}) {
  const int rank = static_cast<int>(group.thread_rank());
  const auto total = cooperative_groups::inclusive_scan(group, value, operation);
  const auto earlier = kernelwright_compat::read_rank(group, total, rank > 0 ? rank - 1 : 0);
  return rank > 0 ? earlier : decltype(earlier){};
}

template <class Group, class T, class Operation>
KERNELWRIGHT_DEVICE auto reduce(const Group& group, T value, Operation operation) {
  const auto total = cooperative_groups::inclusive_scan(group, value, operation);
  return kernelwright_compat::read_rank(group, total, static_cast<int>(group.size()) - 1);
}

}  // namespace cooperative_groups
#endif

#endif
