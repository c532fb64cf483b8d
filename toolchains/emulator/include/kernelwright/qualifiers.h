// CUDA's qualifiers. The rewriting has already acted on those that matter.
#pragma once

#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__
#define __device_builtin__
#define __noinline__
#define __inline_hint__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDARTAPI
#define CUDART_CB

#define __shared__ \
  _Pragma("GCC error \"the emulator cannot follow this __shared__ declaration; write it out in one piece\"")
#define __cluster_dims__(...) _Pragma("GCC error \"the emulator has no thread block clusters\"")
