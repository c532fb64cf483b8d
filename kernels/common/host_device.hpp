// Lets one definition of an operator's arithmetic serve the CPU and the GPU.
#pragma once

#ifdef __CUDACC__
#define KW_HOST_DEVICE __host__ __device__ inline
#else
#define KW_HOST_DEVICE inline
#endif
