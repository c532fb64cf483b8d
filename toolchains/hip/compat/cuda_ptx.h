// Of <cuda/ptx>, the special registers. Most of the rest is for sm_90 and later, and a use of it fails to compile.
#ifndef KERNELWRIGHT_COMPAT_CUDA_PTX_H
#define KERNELWRIGHT_COMPAT_CUDA_PTX_H

#include "ptx_threads.h"

#ifdef KERNELWRIGHT_KERNELS
namespace cuda::ptx {

#define KERNELWRIGHT_REGISTER(name) \
  KERNELWRIGHT_SUPPLY unsigned get_sreg_##name() { return kw_ptx_##name(); }
#define KERNELWRIGHT_COORDINATES(name) KERNELWRIGHT_REGISTER(name##_x) KERNELWRIGHT_REGISTER(name##_y) KERNELWRIGHT_REGISTER(name##_z)
KERNELWRIGHT_COORDINATES(tid)
KERNELWRIGHT_COORDINATES(ntid)
KERNELWRIGHT_COORDINATES(ctaid)
KERNELWRIGHT_COORDINATES(nctaid)
KERNELWRIGHT_REGISTER(laneid)
KERNELWRIGHT_REGISTER(warpid)
KERNELWRIGHT_REGISTER(lanemask_eq)
KERNELWRIGHT_REGISTER(lanemask_lt)
KERNELWRIGHT_REGISTER(lanemask_le)
KERNELWRIGHT_REGISTER(lanemask_ge)
KERNELWRIGHT_REGISTER(lanemask_gt)
KERNELWRIGHT_REGISTER(clock)
#undef KERNELWRIGHT_COORDINATES
#undef KERNELWRIGHT_REGISTER

}  // namespace cuda::ptx
#endif

#endif
