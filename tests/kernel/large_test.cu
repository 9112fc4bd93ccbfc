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

TEST_CASE("a box in slices of 2^32 + 5 rows, or in rows that far apart, is copied and filled in its place") {
  const std::size_t far = (std::size_t{1} << 32) + 5;
  cr::device_buffer<std::uint8_t> bytes(4 * far);
  const std::vector<std::uint8_t> values{1, 2, 3, 4, 5, 6};
  const cr::device_buffer<std::uint8_t> source(values);
  const auto at = [&](std::size_t offset) { return cr::to_vector(bytes.subspan(offset, 1))[0]; };
  const auto written = [&] {
    cr::device_value<unsigned long long> others;
    cr::launch<1024, 256>(count_others, bytes, std::uint8_t{0}, others);
    return others.get();
  };
  const auto box = cr::device_view(bytes, cr::shape{2, far, 2}).subview({1, 0, 0}, {1, 3, 2});
  cr::memcpy(box, source);
  CHECK((written() == 6 && at(5) == 3 && at((2 * far) + 1) == 4 && cr::to_vector(box) == values));
  cr::fill(box, 0);
  CHECK(written() == 0);

  const auto rows = cr::device_view(bytes, cr::shape{far, 4}).subview({7, 1}, {2, 3});
  cr::memcpy(rows, source);
  CHECK((written() == 6 && at((3 * far) + 8) == 6 && cr::to_vector(rows) == values));
}

TEST_CASE("a tensor's offsets, copies and fills are right past 2^32 elements") {
  constexpr std::size_t rows = 65536 + 16, columns = 65536;
  cr::device_tensor<std::uint8_t, 2> matrix({rows, columns}, cr::uninitialized);
  const auto cells = matrix.view();
  const auto pattern = [] __host__ __device__(std::size_t i, std::size_t j) {
    return static_cast<std::uint8_t>(((3 * i) + (5 * j)) % 251);
  };
  cr::for_each(cells.extents(), [=] __device__(std::size_t i, std::size_t j) { cells(i, j) = pattern(i, j); });
  CHECK(cr::to_vector(matrix.subspan(matrix.size() - 1, 1))[0] == pattern(rows - 1, columns - 1));

  const cr::device_tensor turned(cells.slice(0, rows - 1, -1, -1).permute({1, 0}));
  cr::device_value<unsigned> wrong;
  cr::for_each(turned.extents(),
               [=, in = turned.view(), count = wrong.data()] __device__(std::size_t j, std::size_t i) {
                 if (in(j, i) != pattern(rows - 1 - i, j)) atomicAdd(count, 1U);
               });
  CHECK(wrong.get() == 0);

  // More than one buffer's worth goes to the host.
  const std::vector<std::uint8_t> part = cr::to_vector(cells.slice(1, 0, columns, 8).permute({1, 0}));
  std::size_t differing = 0;
  for (std::size_t at = 0; at < part.size(); at += 101)
    differing += part[at] != pattern(at % rows, at / rows * 8) ? 1U : 0U;
  CHECK(differing == 0);

  cr::fill(cells.slice(1, 1, columns), 255);
  CHECK(cr::to_vector(cells.select(0, rows - 1).slice(0, 0, 2)) ==
        std::vector<std::uint8_t>{pattern(rows - 1, 0), 255});
}

}  // namespace large_test
