// A 256 x 256 x 256 matrix product with one thread for each element. It fails unless the result is exact.
#include <hip/hip_runtime.h>

#include <vector>

constexpr int N = 256;

__global__ void product(const float* a, const float* b, float* c, int n) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

int main() {
  std::vector<float> a(N * N), b(N * N), c(N * N), wanted(N * N);
  for (int i = 0; i < N * N; i++) a[i] = i % 13 - 6, b[i] = i % 7 - 3;
  for (int row = 0; row < N; row++)
    for (int k = 0; k < N; k++)
      for (int column = 0; column < N; column++) wanted[row * N + column] += a[row * N + k] * b[k * N + column];

  float* device[3];
  for (float*& matrix : device) (void)hipMalloc(&matrix, sizeof(float) * N * N);
  (void)hipMemcpy(device[0], a.data(), sizeof(float) * N * N, hipMemcpyHostToDevice);
  (void)hipMemcpy(device[1], b.data(), sizeof(float) * N * N, hipMemcpyHostToDevice);
  product<<<dim3(N / 16, N / 16), dim3(16, 16)>>>(device[0], device[1], device[2], N);
  (void)hipMemcpy(c.data(), device[2], sizeof(float) * N * N, hipMemcpyDeviceToHost);
  return c != wanted;
}
