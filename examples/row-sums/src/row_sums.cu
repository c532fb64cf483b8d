#include <cuda_runtime.h>

#include "config.h"
#include "row_sums.h"

// Each warp adds up one row.
__global__ void sum_rows(const float* matrix, float* sums, int rows, int columns) {
  int row = blockIdx.x * WARPS_PER_BLOCK + threadIdx.x / 32;
  int lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0;
  for (int column = lane; column < columns; column += 32) sum += matrix[row * columns + column];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (lane == 0) sums[row] = sum;
}

void row_sums(const float* matrix, float* sums, int rows, int columns) {
  cudaCtxResetPersistingL2Cache();
  int blocks = (rows + WARPS_PER_BLOCK - 1) / WARPS_PER_BLOCK;
  sum_rows<<<blocks, 32 * WARPS_PER_BLOCK>>>(matrix, sums, rows, columns);
}
