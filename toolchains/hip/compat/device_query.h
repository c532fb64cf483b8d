// The host's questions about a device, answered with the warp size that kernels see, and with the compute capability that
// a toolkit poses as.
#ifndef KERNELWRIGHT_COMPAT_DEVICE_QUERY_H
#define KERNELWRIGHT_COMPAT_DEVICE_QUERY_H

#include <hip/hip_runtime_api.h>

#include "warp_model.h"

static inline hipError_t kw_hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const hipError_t status = hipGetDeviceProperties(properties, device);
  if (status == hipSuccess && !KERNELWRIGHT_NATIVE_WARPS) properties->warpSize = 32;
#ifdef KERNELWRIGHT_CAPABILITY
  if (status == hipSuccess) properties->major = KERNELWRIGHT_CAPABILITY / 10;
  if (status == hipSuccess) properties->minor = KERNELWRIGHT_CAPABILITY % 10;
#endif
  return status;
}

static inline hipError_t kw_hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  const hipError_t status = hipDeviceGetAttribute(value, attribute, device);
  if (status == hipSuccess && !KERNELWRIGHT_NATIVE_WARPS && attribute == hipDeviceAttributeWarpSize) *value = 32;
#ifdef KERNELWRIGHT_CAPABILITY
  if (status == hipSuccess && attribute == hipDeviceAttributeComputeCapabilityMajor) *value = KERNELWRIGHT_CAPABILITY / 10;
  if (status == hipSuccess && attribute == hipDeviceAttributeComputeCapabilityMinor) *value = KERNELWRIGHT_CAPABILITY % 10;
#endif
  return status;
}

#endif
