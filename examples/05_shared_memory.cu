// A block's threads exchange values through shared memory, with barriers between the stages.
#include <cstdint>
#include <vector>

#include "kernels/reverse.cuh"
#include "kernels/shared_atomic_add.cuh"
#include "show.hpp"

int main() {
  cr::device_buffer<int> d{10, 20, 30, 40};
  show("d", d.to_vector());
  cr::launch<1, 4>(reverse, d);
  expect("reversed", d.to_vector(), {40, 30, 20, 10});
  cr::launch(cr::config(1, d.size()).shared<int>(d.size()), reverse_dynamic, d);
  expect("and back, through dynamic shared memory", d.to_vector(), {10, 20, 30, 40});

  cr::pitched_buffer<std::uint32_t, 2> cells({4, 8}, 7);
  show("cells", cells.to_vector());
  cr::launch<1, dim3{4, 8}>(increment_cells, cells);
  expect("each one higher", cells.to_vector(), std::vector<std::uint32_t>(32, 8));

  cr::device_value<std::uint32_t> total;
  cr::launch<1, dim3{4, 8}>(count_threads, total);
  expect<std::uint32_t>("32 threads adding to one cell", {total.get()}, {32});
}
