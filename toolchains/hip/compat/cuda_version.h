// The CUDA release that version tests see: the newest that switches on nothing untranslatable.
#pragma once

#ifndef KERNELWRIGHT_CUDA_RELEASE
#define KERNELWRIGHT_CUDA_RELEASE @RELEASE@
#endif

// Like CUDART_VERSION, it is 0 in an #if until the runtime's header has been included.
#define KERNELWRIGHT_CUDA_VERSION (HIP_VERSION_MAJOR ? KERNELWRIGHT_CUDA_RELEASE : 0)
#define KERNELWRIGHT_CUB_VERSION @CUB@

#ifdef __HIPCC__
#define KERNELWRIGHT_CUDACC_MAJOR (KERNELWRIGHT_CUDA_RELEASE / 1000)
#define KERNELWRIGHT_CUDACC_MINOR (KERNELWRIGHT_CUDA_RELEASE % 1000 / 10)
#define KERNELWRIGHT_CUDACC_BUILD 0
#endif
