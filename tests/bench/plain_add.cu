// examples/00_first_program.cu without curail, and without error checks: the baseline for compile time.
#include <vector>

__global__ void add(const float* a, const float* b, float* sum, unsigned n) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

int main() {
  const std::vector<float> left{10, 20, 30, 40}, right{1, 2, 3, 4};
  std::vector<float> result(4);
  float *a, *b, *sum;
  cudaMalloc(&a, 16);
  cudaMalloc(&b, 16);
  cudaMalloc(&sum, 16);
  cudaMemcpy(a, left.data(), 16, cudaMemcpyHostToDevice);
  cudaMemcpy(b, right.data(), 16, cudaMemcpyHostToDevice);
  add<<<2, 2>>>(a, b, sum, 4);
  cudaMemcpy(result.data(), sum, 16, cudaMemcpyDeviceToHost);
  cudaFree(a);
  cudaFree(b);
  cudaFree(sum);
  return result == std::vector<float>{11, 22, 33, 44} ? 0 : 1;
}
