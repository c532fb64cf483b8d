// HIP's runtime header, read so that dim3 and uint3 convert to each other, and threadIdx.x is an unsigned everywhere.
#ifndef KERNELWRIGHT_COMPAT_INDEX_TYPES_H
#define KERNELWRIGHT_COMPAT_INDEX_TYPES_H

#ifdef __cplusplus
// The only `dim3(` in this header declares the constructor, after `constexpr __host__ __device__`. The macro puts two
// members before it.
#define dim3(...)                                                                              \
  operator uint3() const { return {x, y, z}; }                                                 \
  constexpr __host__ __device__ dim3(uint3 vector) : x(vector.x), y(vector.y), z(vector.z) {} \
  constexpr __host__ __device__ dim3(__VA_ARGS__)
#include <hip/hip_runtime_api.h>
#undef dim3
#endif

#if !defined(__HIPCC__) || HIP_VERSION_MAJOR >= 6
#include <hip/hip_runtime.h>
#else
// In HIP 5.2, threadIdx.x is an empty object that converts to unsigned, which printf, auto and templates do not do.
#define threadIdx kw_hip_threadIdx
#define blockIdx kw_hip_blockIdx
#define blockDim kw_hip_blockDim
#define gridDim kw_hip_gridDim
#include <hip/hip_runtime.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim

#define KERNELWRIGHT_AXIS(name, axis)                         \
  __declspec(property(get = get_##axis)) unsigned axis;       \
  static __device__ unsigned get_##axis() { return name.axis; }
#define KERNELWRIGHT_INDEX(name)                              \
  struct kw_##name##_t {                                      \
    KERNELWRIGHT_AXIS(kw_hip_##name, x)                       \
    KERNELWRIGHT_AXIS(kw_hip_##name, y)                       \
    KERNELWRIGHT_AXIS(kw_hip_##name, z)                       \
    __device__ operator dim3() const { return dim3(x, y, z); } \
  };                                                          \
  static constexpr kw_##name##_t name{};
KERNELWRIGHT_INDEX(threadIdx)
KERNELWRIGHT_INDEX(blockIdx)
KERNELWRIGHT_INDEX(blockDim)
KERNELWRIGHT_INDEX(gridDim)
#undef KERNELWRIGHT_INDEX
#undef KERNELWRIGHT_AXIS
#endif

#endif
