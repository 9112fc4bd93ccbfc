// A tensor, parts of it without a copy, and a kernel that takes any strides.
#include <cstddef>
#include <curail/curail.hpp>
#include <numeric>
#include <vector>

#include "show.hpp"

namespace cr = curail;

__global__ void row_sums(cr::tensor_view<const int, 2> in, cr::device_span<int> sums) {
  for (const auto row : cr::grid_stride(in.extent(0))) {
    for (std::size_t column = 0; column < in.extent(1); ++column) sums[row] += in(row, column);
  }
}

int main() {
  std::vector<int> values(24);
  std::iota(values.begin(), values.end(), 0);

  cr::device_tensor<int, 3> t({2, 3, 4}, values);
  const auto plane = t.view().select(0, 1);                   // t[1]
  const auto mirrored = plane.slice(1, 3, -1, -2);            // t[1, :, ::-2]
  const cr::device_tensor transposed(plane.permute({1, 0}));  // t[1].T, copied and contiguous

  cr::device_buffer<int> sums(mirrored.extent(0));
  cr::launch(cr::cover<256>(sums.size()), row_sums, mirrored, sums);

  expect<int>("t[1, :, ::-2]", cr::to_vector(mirrored), {15, 13, 19, 17, 23, 21});
  expect<int>("its rows' sums", sums.to_vector(), {28, 36, 44});
  expect<int>("t[1].T", transposed.to_vector(), {12, 16, 20, 13, 17, 21, 14, 18, 22, 15, 19, 23});
}
