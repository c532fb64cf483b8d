// cudaLaunchKernelEx, for the attributes whose meaning can be kept. There are no clusters.
#ifndef KERNELWRIGHT_COMPAT_LAUNCH_CONFIG_H
#define KERNELWRIGHT_COMPAT_LAUNCH_CONFIG_H

#include "base.h"

#ifdef __cplusplus
#include <utility>

// CUDA's number for programmatic stream serialisation, which permits a kernel to start before the previous one has
// ended. Here it never does.
enum { KERNELWRIGHT_LAUNCH_MAY_OVERLAP = 6 };

struct kw_launch_attribute {
  int id;
  union {
    int cooperative;
    int priority;
    int programmaticStreamSerializationAllowed;
  } val;
};

struct kw_launch_config {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  kw_launch_attribute* attrs;
  unsigned numAttrs;
};

template <class = void>
hipError_t kw_launch_kernel_ex_c(const kw_launch_config* config, const void* kernel, void** arguments) {
  // The values of hipLaunchAttributeCooperative and hipLaunchAttributePriority, which HIP 5.2 does not name.
  constexpr int cooperative = 2, priority = 8;
  bool is_cooperative = false;
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const kw_launch_attribute& attribute = config->attrs[i];
    if (attribute.id == cooperative) {
      is_cooperative = attribute.val.cooperative != 0;
    } else if (attribute.id != priority && attribute.id != KERNELWRIGHT_LAUNCH_MAY_OVERLAP) {
      return hipErrorNotSupported;
    }
  }
  if (is_cooperative) {
    return hipLaunchCooperativeKernel(kernel, config->gridDim, config->blockDim, arguments,
                                      static_cast<unsigned>(config->dynamicSmemBytes), config->stream);
  }
  return hipLaunchKernel(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes, config->stream);
}

template <class... Parameters, class... Arguments>
hipError_t kw_launch_kernel_ex(const kw_launch_config* config, void (*kernel)(Parameters...), Arguments&&... arguments) {
  // The call converts each argument to its parameter's type before its address is taken.
  const auto launch = [&](Parameters... converted) {
    void* addresses[] = {const_cast<void*>(static_cast<const void*>(__builtin_addressof(converted)))..., nullptr};
    return kw_launch_kernel_ex_c(config, reinterpret_cast<const void*>(kernel), addresses);
  };
  return launch(std::forward<Arguments>(arguments)...);
}

// Programs ask these whether they may use clusters, and get the answer of an NVIDIA GPU that has none.
template <class Kernel>
hipError_t cudaOccupancyMaxPotentialClusterSize(int*, Kernel, const kw_launch_config*) { return hipErrorNotSupported; }
template <class Kernel>
hipError_t cudaOccupancyMaxActiveClusters(int*, Kernel, const kw_launch_config*) { return hipErrorNotSupported; }
#endif

#ifdef __HIPCC__
// Kernels of a stream never overlap here, so the previous one has always ended and the next cannot start early.
template <class = void>
KERNELWRIGHT_DEVICE void cudaGridDependencySynchronize() {}

template <class = void>
KERNELWRIGHT_DEVICE void cudaTriggerProgrammaticLaunchCompletion() {}
#endif

#endif
