#include <cuda_runtime.h>

#include <cstdio>

#include "row_sums.h"

int main() {
  const int rows = 37, columns = 100;
  float *matrix, *sums;
  if (cudaMallocManaged(&matrix, rows * columns * sizeof(float)) != cudaSuccess ||
      cudaMallocManaged(&sums, rows * sizeof(float)) != cudaSuccess) {
    std::puts("cannot allocate memory on the GPU");
    return 1;
  }
  for (int i = 0; i < rows * columns; ++i) matrix[i] = i;

  row_sums(matrix, sums, rows, columns);
  cudaDeviceSynchronize();

  int right = 0;
  for (int row = 0; row < rows; ++row) right += sums[row] == row * columns * columns + columns * (columns - 1) / 2;
  std::printf("%d of %d sums are right\n", right, rows);
  return right == rows ? 0 : 1;
}
