// PTX's carry flag, between one statement and another, which may be in another function. An AMD GPU has no variable
// for each thread, so a kernel that needs this spends 1 KiB of shared memory on it. Within a chain, the optimiser keeps
// the flag in a register.
#ifndef KERNELWRIGHT_COMPAT_PTX_CARRY_H
#define KERNELWRIGHT_COMPAT_PTX_CARRY_H

#include "lanes.h"

#ifdef KERNELWRIGHT_KERNELS
static KERNELWRIGHT_DEVICE bool& kw_ptx_last_carry() {
#ifdef __HIPCC__
  __shared__
#endif
  static bool of_each_thread[1024];
  return of_each_thread[kernelwright_compat::rank_in_block()];
}
#endif

#endif
