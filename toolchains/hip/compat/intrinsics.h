// Small device intrinsics that HIP lacks or spells otherwise.
#ifndef KERNELWRIGHT_COMPAT_INTRINSICS_H
#define KERNELWRIGHT_COMPAT_INTRINSICS_H

#include "base.h"

#ifdef __HIPCC__
// A macro chosen by __CUDA_ARCH__ can put it in a host function, which clang checks in the device pass too.
template <class = void>
__attribute__((noreturn)) KERNELWRIGHT_ANYWHERE void __trap() { __builtin_trap(); }

template <class = void>
KERNELWRIGHT_DEVICE void __brkpt() { __builtin_debugtrap(); }

// CUDA promises only a sleep of between nothing and twice the time asked for, and at most about a millisecond.
template <class = void>
KERNELWRIGHT_DEVICE void __nanosleep(unsigned nanoseconds) {
  constexpr unsigned longest = 1000000;
  constexpr unsigned nap = 64;  // One s_sleep unit is 64 cycles: about this long at 1 GHz, and less above.
  for (unsigned left = nanoseconds < longest ? nanoseconds : longest; left >= nap; left -= nap) {
    __builtin_amdgcn_s_sleep(1);
  }
}

// Whatever its number, a barrier with no count is the whole block's.
KERNELWRIGHT_SUPPLY void __barrier_sync(unsigned) { __syncthreads(); }

// An AMD GPU has no other. As with untranslated PTX, the build fails only if code is generated for a call.
KERNELWRIGHT_SUPPLY void __barrier_sync_count(unsigned, unsigned) {
  __asm__ volatile(".error \"a barrier for part of a block cannot run on an AMD GPU\"");
}

// The host pass parses these too, though it never runs them, and there the builtins reject an ordinary pointer.
#ifdef __HIP_DEVICE_COMPILE__
#define KERNELWRIGHT_IS_IN(space, pointer) __builtin_amdgcn_is_##space(pointer)
#else
#define KERNELWRIGHT_IS_IN(space, pointer) (static_cast<void>(pointer), false)
#endif

template <class = void>
KERNELWRIGHT_DEVICE unsigned __isShared(const void* pointer) { return KERNELWRIGHT_IS_IN(shared, pointer); }

template <class = void>
KERNELWRIGHT_DEVICE unsigned __isLocal(const void* pointer) { return KERNELWRIGHT_IS_IN(private, pointer); }

// Also true for __constant__ data, which AMD GPUs keep in global memory.
template <class = void>
KERNELWRIGHT_DEVICE unsigned __isGlobal(const void* pointer) { return !__isShared(pointer) && !__isLocal(pointer); }

#undef KERNELWRIGHT_IS_IN
#endif

#endif
