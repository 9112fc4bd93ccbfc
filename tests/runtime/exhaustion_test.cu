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

}  // namespace exhaustion_test
