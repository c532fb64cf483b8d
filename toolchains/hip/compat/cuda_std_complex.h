// <cuda/std/complex>. A HIP compiler's own <complex> makes std::complex usable on the device. It is aligned to one
// component, where libcu++'s is aligned to both.
#ifndef KERNELWRIGHT_COMPAT_CUDA_STD_COMPLEX_H
#define KERNELWRIGHT_COMPAT_CUDA_STD_COMPLEX_H

#include "cuda_std.h"

#ifdef __cplusplus
#include <complex>
#endif

#endif
