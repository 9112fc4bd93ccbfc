#include <curail/curail.hpp>
#include <utility>

#include "../diffuse.hpp"

namespace cr = curail;

__global__ void step(const float* in, float* out, int n, const float* source, float rate) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i >= n) return;
  out[i] = i == 0 || i == n - 1 ? in[i] : in[i] + (rate * (in[i - 1] - (2 * in[i]) + in[i + 1]));
  if (source != nullptr) out[i] += source[i];
}

std::vector<float> diffuse(const std::vector<float>& rod, int steps) {
  const std::size_t n = rod.size(), bytes = n * sizeof(float);
  cudaStream_t stream = nullptr;
  cr::check(cudaStreamCreate(&stream));
  float *now = nullptr, *next = nullptr;
  cr::check(cudaMalloc(&now, bytes));
  cr::check(cudaMalloc(&next, bytes));
  cr::check(cudaMemcpy(now, rod.data(), bytes, cudaMemcpyHostToDevice));
  for (int i = 0; i < steps; ++i) {
    cr::launch(stream, cr::cover<256>(n), step, now, next, cr::narrow<int>(n), nullptr, 0.25F);
    std::swap(now, next);
  }
  cr::check(cudaStreamSynchronize(stream));
  std::vector<float> result(n);
  cr::check(cudaMemcpy(result.data(), now, bytes, cudaMemcpyDeviceToHost));
  cr::check(cudaFree(now));
  cr::check(cudaFree(next));
  cr::check(cudaStreamDestroy(stream));
  return result;
}
