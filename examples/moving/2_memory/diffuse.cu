#include <curail/curail.hpp>

#include "../diffuse.hpp"

namespace cr = curail;

__global__ void step(const float* in, float* out, int n, const float* source, float rate) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i >= n) return;
  out[i] = i == 0 || i == n - 1 ? in[i] : in[i] + (rate * (in[i - 1] - (2 * in[i]) + in[i + 1]));
  if (source != nullptr) out[i] += source[i];
}

std::vector<float> diffuse(const std::vector<float>& rod, int steps) {
  const cr::stream stream;
  cr::device_buffer<float> now(rod), next(rod.size(), cr::uninitialized);
  for (int i = 0; i < steps; ++i) {
    cr::launch(stream, cr::cover<256>(now.size()), step, now, next, cr::narrow<int>(now.size()), nullptr, 0.25F);
    swap(now, next);
  }
  return now.to_vector();
}
