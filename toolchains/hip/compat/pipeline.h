// The __pipeline_* primitives. The copy is finished when it returns, so there is nothing to commit or wait for.
#ifndef KERNELWRIGHT_COMPAT_PIPELINE_H
#define KERNELWRIGHT_COMPAT_PIPELINE_H

#include "base.h"

#ifdef KERNELWRIGHT_KERNELS
template <class = void>
KERNELWRIGHT_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros_at_end = 0) {
  // CUDA requires a size of 4, 8 or 16, and addresses aligned to it.
  char* bytes = static_cast<char*>(__builtin_assume_aligned(to, 4));
  __builtin_memcpy(bytes, __builtin_assume_aligned(from, 4), size - zeros_at_end);
  __builtin_memset(bytes + (size - zeros_at_end), 0, zeros_at_end);
}

template <class = void>
KERNELWRIGHT_DEVICE void __pipeline_commit() {}

template <class = void>
KERNELWRIGHT_DEVICE void __pipeline_wait_prior(size_t) {}
#endif

#endif
