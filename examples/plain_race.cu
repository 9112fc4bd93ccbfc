// A plain CUDA program with a race, for `curail-run --races` to find.
#include <cuda_runtime.h>

__global__ void reverse_in_place(int* d) {
  __shared__ int s[64];
  s[threadIdx.x] = d[threadIdx.x];
  d[threadIdx.x] = s[63 - threadIdx.x];  // Needs __syncthreads() first.
}

int main() {
  int* d = nullptr;
  const int values[64]{1, 2, 3};
  if (cudaMalloc(&d, sizeof values) != cudaSuccess) return 1;
  cudaMemcpy(d, values, sizeof values, cudaMemcpyHostToDevice);
  reverse_in_place<<<1, 64>>>(d);
  return cudaFree(d) == cudaSuccess ? 0 : 1;
}
