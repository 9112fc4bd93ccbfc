// A 3 x 3 filter over a pitched image, with its weights in constant memory.
#include <cstddef>
#include <curail/curail.hpp>
#include <vector>

#include "show.hpp"

namespace cr = curail;

__constant__ int weights[3][3];

/// `out` is the input without its border.
__global__ void filter(cr::device_view<const int, 2> in, cr::device_view<int, 2> out) {
  const auto [x, y] = cr::global_coord<2>();
  if (!out.shape().contains({x, y})) return;
  int sum = 0;
  for (std::size_t dy = 0; dy < 3; ++dy) {
    for (std::size_t dx = 0; dx < 3; ++dx) sum += weights[dy][dx] * in[{x + dx, y + dy}];
  }
  out[{x, y}] = sum;
}

int main() {
  const cr::shape<2> size{101, 37};
  const cr::shape<2> inner{size.x - 2, size.y - 2};
  const int sharpen[3][3] = {{0, -1, 0}, {-1, 5, -2}, {0, -1, 0}};
  std::vector<int> pixels(size.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<int>(i * i % 251);
  show("pixels", pixels);

  cr::memcpy(cr::symbol(weights), sharpen);
  const cr::pitched_buffer<int, 2> image(size, pixels);
  cr::pitched_buffer<int, 2> filtered = image.clone();
  cr::launch(cr::cover<dim3{32, 8}>(inner), filter, image, filtered.subview({1, 1}, inner));

  std::vector<int> wanted = pixels;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const std::size_t corner = (i / inner.x * size.x) + (i % inner.x);
    int& sum = wanted[corner + size.x + 1] = 0;
    for (std::size_t k = 0; k < 9; ++k) sum += sharpen[k / 3][k % 3] * pixels[corner + (k / 3 * size.x) + (k % 3)];
  }
  expect("filtered", filtered.to_vector(), wanted);
}
