// Each thread finds its place in the grid; index_calculator does the same arithmetic on the host.
#include <numeric>
#include <vector>

#include "kernels/device_function.cuh"
#include "kernels/thread_ranks.cuh"
#include "show.hpp"

static std::vector<std::size_t> counting(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

int main() {
  cr::device_buffer<std::size_t> line(20), plane(1024), cube(512);
  cr::launch<4, 5>(store_ranks<1>, line);
  cr::launch<dim3{2, 2}, dim3{16, 16}>(store_ranks<2>, plane);
  cr::launch<dim3{2, 2, 2}, dim3{4, 4, 4}>(store_ranks<3>, cube);
  expect("4 blocks of 5", line.to_vector(), counting(20));
  expect("2 x 2 blocks of 16 x 16", plane.to_vector(), counting(1024));
  expect("2 x 2 x 2 blocks of 4 x 4 x 4", cube.to_vector(), counting(512));

  constexpr cr::index_calculator threads{dim3{2, 2}, dim3{4, 2}};
  static_assert(threads.flat({1, 0}, {2, 1}) == 14);
  static_assert(threads.locate(14).block == cr::index3{1, 0});

  // Six values and four threads: grid_stride shares them out.
  cr::device_buffer<int> values{1, 2, 3, 4, 5, 6};
  show("x", values.to_vector());
  cr::launch<2, 2>(apply_helpers, values);
  expect("x * x + 1", values.to_vector(), {2, 5, 10, 17, 26, square(6) + 1});
}
