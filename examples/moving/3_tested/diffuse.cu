#include <curail/curail.hpp>

#include "../diffuse.hpp"

namespace cr = curail;

__global__ void step(cr::device_span<const float> in, cr::device_span<float> out, cr::device_span<const float> source,
                     float rate) {
  for (const auto i : cr::grid_stride(out.size())) {
    out[i] = i == 0 || i == out.size() - 1 ? in[i] : in[i] + (rate * (in[i - 1] - (2 * in[i]) + in[i + 1]));
    if (!source.empty()) out[i] += source[i];
  }
}

std::vector<float> diffuse(const std::vector<float>& rod, int steps) {
  const cr::stream stream;
  cr::device_buffer<float> now(rod), next(rod.size(), cr::uninitialized);
  for (int i = 0; i < steps; ++i) {
    cr::launch(stream, cr::cover<256>(now.size()), step, now, next, cr::device_span<const float>(), 0.25F);
    swap(now, next);
  }
  return now.to_vector();
}
