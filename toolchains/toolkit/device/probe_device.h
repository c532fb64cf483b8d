// Read before a build system's probe of the machine's GPUs. It finds the one that the toolkit builds for, so that
// `native` needs no GPU.
#include <cuda_runtime.h>

static cudaError_t kernelwright_count(int* count) {
  *count = 1;
  return cudaSuccess;
}

static cudaError_t kernelwright_describe(cudaDeviceProp* properties, int) {
  *properties = {};
  properties->major = KERNELWRIGHT_CAPABILITY / 10;
  properties->minor = KERNELWRIGHT_CAPABILITY % 10;
  return cudaSuccess;
}

#define cudaGetDeviceCount kernelwright_count
#define cudaGetDeviceProperties kernelwright_describe
