// Sizes past 32 bits, which only a GPU has the memory and the speed for.

#include <cstdint>

#include "support/support.cuh"

namespace large_test {

__global__ void touch(cr::device_span<std::uint8_t> bytes) {
  const auto i = cr::global_index();
  if (i < bytes.size()) ++bytes[i];
}

__global__ void count_others(cr::device_span<const std::uint8_t> bytes, int wanted, unsigned long long* others) {
  for (const auto i : cr::grid_stride(bytes.size())) {
    if (bytes[i] != wanted) atomicAdd(others, 1ULL);
  }
}

TEST_CASE("each of 2^32 + 5 bytes is touched once") {
  const std::size_t count = (std::size_t{1} << 32) + 5;
  cr::device_buffer<std::uint8_t> bytes(count);
  const auto all_are = [&](std::uint8_t wanted) {
    cr::device_value<unsigned long long> others;
    cr::launch<1024, 256>(count_others, bytes, wanted, others);
    return others.get() == 0 && cr::to_vector(bytes.subspan(count - 9, 9)) == std::vector(9, wanted);
  };
  cr::launch(cr::cover<256>(count), touch, bytes);
  CHECK(all_are(1));
  cr::launch<(1 << 22), 1024>(support::add_to_each<std::uint8_t>, bytes, std::uint8_t{1});  // A stride of 2^32.
  CHECK(all_are(2));
  const auto span = bytes.span();
  cr::for_each(count, [=] __device__(std::size_t i) { ++span[i]; });
  CHECK(all_are(3));
}

}  // namespace large_test
