// Sums 1 to 1,000 the way that most CUDA code does, counting on warps of 32 lanes.
#include <cstdio>

__global__ void sum(int count, int* total) {
  const int number = blockIdx.x * blockDim.x + threadIdx.x + 1;
  int partial = number <= count ? number : 0;
  for (int step = 16; step > 0; step /= 2) partial += __shfl_down_sync(0xffffffff, partial, step);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, partial);
}

int main() {
  int* total;
  if (cudaMallocManaged(&total, sizeof *total) != cudaSuccess) return 1;
  *total = 0;
  sum<<<4, 256>>>(1000, total);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("1 + 2 + ... + 1000 = %d\n", *total);
}
