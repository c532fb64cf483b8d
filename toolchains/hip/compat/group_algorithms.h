// Cooperative groups' reduce and scans, over tiles and coalesced groups, for any plain type. Values are combined in
// CUDA's order, which decides how a sum of floats rounds.
#ifndef KERNELWRIGHT_COMPAT_GROUP_ALGORITHMS_H
#define KERNELWRIGHT_COMPAT_GROUP_ALGORITHMS_H

#include "groups.h"

#ifdef KERNELWRIGHT_WARP_FUNCTION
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
KERNELWRIGHT_DEVICE auto inclusive_scan(const Group& group, T value, Operation operation = {}, KERNELWRIGHT_SITE) {
  std::decay_t<decltype(operation(value, value))> total = value;
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const auto earlier = group.shfl_up(total, distance, site);
    if (distance <= group.thread_rank()) total = operation(total, earlier);
  }
  return total;
}

// The first thread gets a value-initialised result, whatever the operation.
template <class Group, class T, class Operation = plus<T>>
KERNELWRIGHT_DEVICE auto exclusive_scan(const Group& group, T value, Operation operation = {}, KERNELWRIGHT_SITE) {
  auto earlier = group.shfl_up(cooperative_groups::inclusive_scan(group, value, operation, site), 1, site);
  return group.thread_rank() > 0 ? earlier : decltype(earlier){};
}

template <unsigned Size, class T, class Operation>
KERNELWRIGHT_DEVICE auto reduce(const thread_block_tile<Size>& tile, T value, Operation operation, KERNELWRIGHT_SITE) {
  std::decay_t<decltype(operation(value, value))> total = value;
  for (unsigned flip = Size / 2; flip > 0; flip /= 2) total = operation(total, tile.shfl_xor(total, flip, site));
  return total;
}

template <class T, class Operation>
KERNELWRIGHT_DEVICE auto reduce(const coalesced_group& group, T value, Operation operation, KERNELWRIGHT_SITE) {
  namespace compat = kernelwright_compat;
  if (group.kw_lanes() == compat::run_of_lanes(compat::start_of_run(32), 32)) {
    return cooperative_groups::reduce(thread_block_tile<32>(0, 1), value, operation, site);
  }
  return group.shfl(cooperative_groups::inclusive_scan(group, value, operation, site), group.size() - 1, site);
}

// The target is a pointer, or a cuda::atomic or atomic_ref.
template <class Group, class Target, class T, class Operation>
KERNELWRIGHT_DEVICE void reduce_store_async(const Group& group, Target&& target, T value, Operation operation, KERNELWRIGHT_SITE) {
  const auto total = cooperative_groups::reduce(group, value, operation, site);
  if (group.thread_rank() != 0) return;
  if constexpr (std::is_pointer<std::decay_t<Target>>::value) *target = total;
  else target.store(total);
}

template <class Group, class Atomic, class T, class Operation>
KERNELWRIGHT_DEVICE void reduce_update_async(const Group& group, Atomic&& target, T value, Operation operation, KERNELWRIGHT_SITE) {
  const auto total = cooperative_groups::reduce(group, value, operation, site);
  if (group.thread_rank() != 0) return;
  for (auto old = target.load(); !target.compare_exchange_weak(old, operation(old, total));) {}
}

}  // namespace cooperative_groups
#endif

#endif
