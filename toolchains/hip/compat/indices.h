// threadIdx and its kin as whole values. In CUDA they are a uint3 or a dim3; HIP's are empty objects.
#ifndef KERNELWRIGHT_COMPAT_INDICES_H
#define KERNELWRIGHT_COMPAT_INDICES_H

#include "vectors.h"

#ifdef __HIPCC__
// The translator passes each such use through this. Anything else of the same name, such as a member called blockDim,
// comes back as it is.
template <class Other>
__host__ __device__ constexpr Other kw_value(Other&& other) { return static_cast<Other&&>(other); }

#define KERNELWRIGHT_VALUE(Type, name) \
  __device__ inline const Type kw_value(decltype(name)&) { return Type{name.x, name.y, name.z}; }
KERNELWRIGHT_VALUE(uint3, threadIdx)
KERNELWRIGHT_VALUE(uint3, blockIdx)
KERNELWRIGHT_VALUE(dim3, blockDim)
KERNELWRIGHT_VALUE(dim3, gridDim)
#undef KERNELWRIGHT_VALUE
#else
#define kw_value(name) name
#endif

#endif
