#include <cstdio>
#include <cstdlib>
#include <utility>

#include "../diffuse.hpp"

static void must(cudaError_t status) {
  if (status == cudaSuccess) return;
  static_cast<void>(std::fprintf(stderr, "%s\n", cudaGetErrorString(status)));
  std::abort();
}

__global__ void step(const float* in, float* out, int n, const float* source, float rate = 0.25F) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i >= n) return;
  out[i] = i == 0 || i == n - 1 ? in[i] : in[i] + (rate * (in[i - 1] - (2 * in[i]) + in[i + 1]));
  if (source != nullptr) out[i] += source[i];
}

std::vector<float> diffuse(const std::vector<float>& rod, int steps) {
  const std::size_t n = rod.size(), bytes = n * sizeof(float);
  cudaStream_t stream = nullptr;
  must(cudaStreamCreate(&stream));
  float *now = nullptr, *next = nullptr;
  must(cudaMalloc(&now, bytes));
  must(cudaMalloc(&next, bytes));
  must(cudaMemcpy(now, rod.data(), bytes, cudaMemcpyHostToDevice));
  for (int i = 0; i < steps; ++i) {
    step<<<(n + 255) / 256, 256, 0, stream>>>(now, next, n, NULL);  // NOLINT: as such code is written.
    must(cudaGetLastError());
    std::swap(now, next);
  }
  must(cudaStreamSynchronize(stream));
  std::vector<float> result(n);
  must(cudaMemcpy(result.data(), now, bytes, cudaMemcpyDeviceToHost));
  must(cudaFree(now));
  must(cudaFree(next));
  must(cudaStreamDestroy(stream));
  return result;
}
