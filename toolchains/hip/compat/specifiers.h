// The __host__ and __device__ that a declaration lacks, and that nvcc takes from the function's other declarations.
#pragma once

#ifdef __HIPCC__
#define KERNELWRIGHT_ON_DEVICE __attribute__((device))
#define KERNELWRIGHT_ON_BOTH __attribute__((host, device))
#else
#define KERNELWRIGHT_ON_DEVICE
#define KERNELWRIGHT_ON_BOTH
#endif
