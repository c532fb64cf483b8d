// For a project that defines `inline` as a macro. HIP's __forceinline__ would expand it, and CUDA's does not.
#pragma once

#ifdef __HIPCC__
#undef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
