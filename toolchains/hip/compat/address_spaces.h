// Addresses within shared and global memory, as PTX takes them. One in shared memory is an offset of 32 bits.
#ifndef KERNELWRIGHT_COMPAT_ADDRESS_SPACES_H
#define KERNELWRIGHT_COMPAT_ADDRESS_SPACES_H

#include "base.h"

#ifdef KERNELWRIGHT_KERNELS
// The host pass only parses these, and has no such pointers.
#ifdef __HIP_DEVICE_COMPILE__
#define KERNELWRIGHT_IN_SPACE(number) __attribute__((address_space(number))) char*
#else
#define KERNELWRIGHT_IN_SPACE(number) char*
#endif

KERNELWRIGHT_SUPPLY size_t __cvta_generic_to_global(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
KERNELWRIGHT_SUPPLY void* __cvta_global_to_generic(size_t address) { return (char*)(KERNELWRIGHT_IN_SPACE(1))address; }

#ifdef KERNELWRIGHT_EMULATOR
KERNELWRIGHT_SUPPLY size_t __cvta_generic_to_shared(const void* pointer) {
  return reinterpret_cast<size_t>(pointer) - reinterpret_cast<size_t>(kw_emulator::shared_arena);
}
KERNELWRIGHT_SUPPLY void* __cvta_shared_to_generic(size_t offset) {
  return kw_emulator::shared_arena + static_cast<unsigned>(offset);
}
#else
// Through the space's own pointer, so that clang folds constant offsets into the loads.
KERNELWRIGHT_SUPPLY size_t __cvta_generic_to_shared(const void* pointer) {
  return static_cast<unsigned>((size_t)(KERNELWRIGHT_IN_SPACE(3))pointer);
}
KERNELWRIGHT_SUPPLY void* __cvta_shared_to_generic(size_t offset) {
  return (char*)(KERNELWRIGHT_IN_SPACE(3))static_cast<size_t>(static_cast<unsigned>(offset));
}
#endif
#undef KERNELWRIGHT_IN_SPACE
#endif

#endif
