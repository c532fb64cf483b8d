// atomicCAS on 16 bits.
#ifndef KERNELWRIGHT_COMPAT_SHORT_ATOMICS_H
#define KERNELWRIGHT_COMPAT_SHORT_ATOMICS_H

#include "atomic_update.h"

#ifdef __HIPCC__
template <class = void>
KERNELWRIGHT_DEVICE unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  return kernelwright_compat::atomic_update<kernelwright_compat::device_scope>(
      address, [=](unsigned short old) { return old == expected ? value : old; });
}
#endif

#endif
