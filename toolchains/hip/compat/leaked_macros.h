// HIP's runtime header leaves macros with everyday names behind. This gives the names back to the project.
#ifndef KERNELWRIGHT_COMPAT_LEAKED_MACROS_H
#define KERNELWRIGHT_COMPAT_LEAKED_MACROS_H

#pragma push_macro("MASK1")
#pragma push_macro("MASK2")
#pragma push_macro("HW_ID")
#pragma push_macro("ICMP_NE")
#pragma push_macro("DEPRECATED")
#ifdef KERNELWRIGHT_CUDA_VECTORS
#include "vectors.h"
#else
#include <hip/hip_runtime.h>
#endif
#pragma pop_macro("MASK1")
#pragma pop_macro("MASK2")
#pragma pop_macro("HW_ID")
#pragma pop_macro("ICMP_NE")
#pragma pop_macro("DEPRECATED")

#endif
