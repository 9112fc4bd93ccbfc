// Takes all of the device's memory, so CTest runs nothing beside it.
#include <vector>

#include "support/support.cuh"

namespace exhaustion_test {

TEST_CASE("the device runs out of memory and recovers") {
  cr::device_buffer<int> bystander{1, 2, 3};
  const cr::memory_info start = cr::device::current().memory();
  std::vector<cr::device_buffer<char>> hoard;
  const auto take_all = [&] {
    for (int i = 0; i < 17; ++i) hoard.emplace_back(start.total_bytes / 16, cr::uninitialized);
  };
  CHECK_SAYS(cr::out_of_memory, take_all(), "bytes of device memory");
  CHECK(hoard.size() >= 8);
  hoard.clear();
  CHECK(cr::device::current().memory().free_bytes == start.free_bytes);
  cr::launch<1, 3>(support::add_to_each<int>, bystander, 1);
  CHECK(bystander.to_vector() == std::vector{2, 3, 4});
}

TEST_CASE("with the device nearly full, growth stays amortised and a strided download works") {
  constexpr std::size_t mebibyte = 1 << 20;
  const cr::device_tensor<float, 2> matrix({8192, 8192});
  const std::vector<char> piece(4096, 1);
  cr::device_buffer<char> growing(1024 * mebibyte, cr::uninitialized);
  const cr::device_buffer<char> hoard(cr::device::current().memory().free_bytes - (1200 * mebibyte), cr::uninitialized);
  int moves = 0;
  for (int round = 0; round < 100; ++round) {
    const std::size_t before = growing.capacity();
    growing.append(piece);
    moves += growing.capacity() != before ? 1 : 0;
  }
  CHECK(moves == 1);

  const cr::device_buffer<char> rest(cr::device::current().memory().free_bytes - (100 * mebibyte), cr::uninitialized);
  CHECK(cr::to_vector(matrix.view().permute({1, 0})) == std::vector<float>(matrix.size()));
}

}  // namespace exhaustion_test
