// Cooperative groups' memcpy_async. Each thread finishes its share at once, so waiting is synchronising the group.
#ifndef KERNELWRIGHT_COMPAT_GROUP_COPY_H
#define KERNELWRIGHT_COMPAT_GROUP_COPY_H

#include "groups.h"

#ifdef KERNELWRIGHT_WARP_FUNCTION
namespace kernelwright_compat {

template <class Size, class Element>
constexpr size_t alignment_of_copy = alignof(std::conditional_t<std::is_void<Element>::value, char, Element>);

// Copies every `threads`th piece, from the `rank`th on.
template <class To, class Size>
KERNELWRIGHT_DEVICE void copy_share(To* to, const void* from, Size size, size_t rank, size_t threads) {
  constexpr size_t piece = alignment_of_copy<Size, To> < 16 ? alignment_of_copy<Size, To> : 16;
  char* const target = static_cast<char*>(static_cast<void*>(to));
  const char* const source = static_cast<const char*>(from);
  const size_t bytes = size, whole = bytes - bytes % piece;
  for (size_t at = rank * piece; at < whole; at += threads * piece) {
    __builtin_memcpy(__builtin_assume_aligned(target + at, piece), __builtin_assume_aligned(source + at, piece), piece);
  }
  for (size_t at = whole + rank; at < bytes; at += threads) target[at] = source[at];
}

}  // namespace kernelwright_compat

namespace cooperative_groups {

template <class Group, class T>
KERNELWRIGHT_DEVICE void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  kernelwright_compat::copy_share(to, from, bytes, group.thread_rank(), group.size());
}

template <class Group, class T>
KERNELWRIGHT_DEVICE void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  cooperative_groups::memcpy_async(group, to, from, sizeof(T) * (count < room ? count : room));
}

template <class Group>
KERNELWRIGHT_DEVICE void wait(const Group& group, KERNELWRIGHT_SITE) { group.sync(site); }

template <unsigned Stages, class Group>
KERNELWRIGHT_DEVICE void wait_prior(const Group& group, KERNELWRIGHT_SITE) { group.sync(site); }

}  // namespace cooperative_groups
#endif

#endif
