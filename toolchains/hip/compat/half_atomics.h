// atomicAdd on half and half2.
#ifndef KERNELWRIGHT_COMPAT_HALF_ATOMICS_H
#define KERNELWRIGHT_COMPAT_HALF_ATOMICS_H

#include "atomic_update.h"

#ifdef __HIPCC__
#include <hip/hip_fp16.h>

template <class = void>
KERNELWRIGHT_DEVICE __half atomicAdd(__half* address, __half value) {
  return kernelwright_compat::atomic_update<kernelwright_compat::device_scope>(
      address, [value](__half old) { return __hadd(old, value); });
}

template <class = void>
KERNELWRIGHT_DEVICE __half2 atomicAdd(__half2* address, __half2 value) {
  return kernelwright_compat::atomic_update<kernelwright_compat::device_scope>(
      address, [value](__half2 old) { return __hadd2(old, value); });
}
#endif

#endif
