// CUDA's attribute macros that HIP lacks. The empty ones only guide nvcc's optimiser or name a Windows calling
// convention.
#ifndef KERNELWRIGHT_COMPAT_ATTRIBUTES_H
#define KERNELWRIGHT_COMPAT_ATTRIBUTES_H

#ifndef __builtin_align__
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))
#endif
#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __inline_hint__
#define __inline_hint__
#endif
#ifndef __maxnreg__
#define __maxnreg__(registers)
#endif
#ifndef CUDAAPI
#define CUDAAPI
#endif
#ifndef CUDARTAPI
#define CUDARTAPI
#endif
#ifndef CUDA_CB
#define CUDA_CB
#endif
#ifndef CUDART_CB
#define CUDART_CB
#endif

#endif
