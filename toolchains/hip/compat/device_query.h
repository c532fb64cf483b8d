// The host's questions about a device, answered with the warp size that kernels see.
#ifndef KERNELWRIGHT_COMPAT_DEVICE_QUERY_H
#define KERNELWRIGHT_COMPAT_DEVICE_QUERY_H

#include <hip/hip_runtime_api.h>

#include "warp_model.h"

static inline hipError_t kw_hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const hipError_t status = hipGetDeviceProperties(properties, device);
  if (status == hipSuccess && !KERNELWRIGHT_NATIVE_WARPS) properties->warpSize = 32;
  return status;
}

static inline hipError_t kw_hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  const hipError_t status = hipDeviceGetAttribute(value, attribute, device);
  if (status == hipSuccess && !KERNELWRIGHT_NATIVE_WARPS && attribute == hipDeviceAttributeWarpSize) *value = 32;
  return status;
}

#endif
