// Read before ROCm's headers, and undone by end.h. A project's own tests of the platform must not see it.
#pragma push_macro("__HIP_PLATFORM_AMD__")
#pragma push_macro("__NVCC__")
#pragma push_macro("nodiscard")
#undef __NVCC__
#undef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && !defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
#define HIP_API_PER_THREAD_DEFAULT_STREAM 1
#endif

#include "settings.h"

// CUDA lets a call's status be ignored.
#define nodiscard
#define KERNELWRIGHT_CUDA_VECTORS 1
#include "../kernelwright_compat/leaked_macros.h"
#pragma pop_macro("nodiscard")
