// Cooperative groups' reductions, scans and copies.
#pragma once

namespace cooperative_groups {

template <class T>
struct plus {
  T operator()(T a, T b) const { return a + b; }
};
template <class T>
struct less {
  T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T>
struct greater {
  T operator()(T a, T b) const { return a < b ? b : a; }
};
template <class T>
struct bit_and {
  T operator()(T a, T b) const { return a & b; }
};
template <class T>
struct bit_or {
  T operator()(T a, T b) const { return a | b; }
};
template <class T>
struct bit_xor {
  T operator()(T a, T b) const { return a ^ b; }
};

template <class T, class Combine = plus<T>>
auto inclusive_scan(const coalesced_group& group, T value, Combine combine = {}, KERNELWRIGHT_SITE) {
  std::decay_t<decltype(combine(value, value))> total = value;
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const auto before = group.shfl_up(total, distance, site);
    if (distance <= group.thread_rank()) total = combine(before, total);
  }
  return total;
}

template <class T, class Combine = plus<T>>
auto exclusive_scan(const coalesced_group& group, T value, Combine combine = {}, KERNELWRIGHT_SITE) {
  const auto before = group.shfl_up(cooperative_groups::inclusive_scan(group, value, combine, site), 1, site);
  return group.thread_rank() == 0 ? decltype(before){} : before;
}

template <class T, class Combine>
auto reduce(const coalesced_group& group, T value, Combine combine, KERNELWRIGHT_SITE) {
  return group.shfl(cooperative_groups::inclusive_scan(group, value, combine, site), group.size() - 1, site);
}

// The threads share the copy, so it is whole only after `wait`.
template <class Group, class T>
void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  const size_t share = (bytes + group.size() - 1) / group.size(), start = share * group.thread_rank();
  if (start < bytes)
    memcpy((char*)to + start, (const char*)from + start, bytes - start < share ? bytes - start : share);
}

template <class Group, class T>
void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  cooperative_groups::memcpy_async(group, to, from, (room < count ? room : count) * sizeof(T));
}

template <class Group>
void wait(const Group& group, KERNELWRIGHT_SITE) {
  group.sync(site);
}

template <unsigned Stages, class Group>
void wait_prior(const Group& group, KERNELWRIGHT_SITE) {
  group.sync(site);
}

}  // namespace cooperative_groups
