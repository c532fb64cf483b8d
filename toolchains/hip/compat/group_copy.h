// Cooperative groups' memcpy_async. Each thread finishes its share at once, so waiting is synchronising the group.
#ifndef KERNELWRIGHT_COMPAT_GROUP_COPY_H
#define KERNELWRIGHT_COMPAT_GROUP_COPY_H

#include "groups.h"

#ifdef KERNELWRIGHT_WARP_FUNCTION
namespace cooperative_groups {

template <class Group, class T>
KERNELWRIGHT_DEVICE void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  char* target = static_cast<char*>(static_cast<void*>(to));
  const char* source = static_cast<const char*>(static_cast<const void*>(from));
  for (size_t at = group.thread_rank(); at < bytes; at += group.size()) target[at] = source[at];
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
