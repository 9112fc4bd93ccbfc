#define CURAIL_CHECKED 1
#include <curail/virtual_buffer.hpp>

#include "support/order.cuh"

namespace virtual_buffer_test {

constexpr std::size_t page = (2 << 20) / sizeof(int);

std::size_t free_bytes() {
  std::size_t free = 0, total = 0;
  cr::check(cudaMemGetInfo(&free, &total));
  return free;
}

TEST_CASE("it is made as a device_buffer is") {
  const cr::virtual_buffer<int> none;
  CHECK((none.empty() && none.capacity() == 0 && none.data() == nullptr && none.device_index() == -1));
  CHECK(cr::virtual_buffer<int>(3).to_vector() == std::vector{0, 0, 0});
  CHECK(cr::virtual_buffer<int>(2, 7).to_vector() == std::vector{7, 7});
  cr::virtual_buffer listed(std::vector{1, 2, 3});
  CHECK(listed.clone().to_vector() == std::vector{1, 2, 3});
  CHECK(cr::device_buffer<int>(listed).to_vector() == cr::virtual_buffer<int>{1, 2, 3}.to_vector());
  CHECK((listed.capacity() >= 3 && listed.device_index() == 0));
  const cr::virtual_buffer<int> moved = std::move(listed);
  CHECK((moved.size() == 3 && listed.capacity() == 0));  // NOLINT(*use-after-move, *Move)
  CHECK_REFUSED(cr::virtual_buffer<int>(-1), "a count of -1");
}

TEST_CASE("any run of changes agrees with a vector, at one address") {
  support::generator draw(28);
  cr::virtual_buffer<int> cells{1};
  std::vector<int> model{1};
  const int* const first = cells.curail_data();
  for (int step = 0; step < 30; ++step) {
    const std::size_t count = draw.between(0, page * draw.between(0, 3));
    switch (draw.between(0, 4)) {
      case 0: cells.resize(count, step), model.resize(count, step); break;
      case 1: cells.reserve(count); break;
      case 2: cells.shrink_to_fit(); break;
      default: {
        const std::vector<int> more(count / 2, -step);
        cells.append(more);
        model.insert(model.end(), more.begin(), more.end());
      }
    }
    REQUIRE((cells.curail_data() == first && cells.capacity() >= cells.size()));
    REQUIRE((cells.to_vector() == model));
  }
}

TEST_CASE("views and graphs survive growth") {
  cr::virtual_buffer<int> cells(100, 1);
  const cr::device_span<int> early = cells;
  const cr::graph adding =
      cr::capture([&](cr::stream_ref on) { cr::launch<1, 32>(on, support::add_to_each<int>, cells, 10); });
  cells.clear();
  cells.resize(100, 1);
  cells.resize(3 * page, 5);
  cr::launch<1, 32>(support::add_to_each<int>, early, 100);
  adding.launch();
  cr::launch<1, 32>(support::add_to_each<int>, cells.subspan(page - 1, 2), 1);  // Across two mappings.
  const std::vector<int> result = cells.to_vector();
  CHECK((result[99] == 111 && result[100] == 5 && result[page - 1] == 6 && result[page] == 6 && result.back() == 5));
}

ORDER_CASE("it takes part in the ordering rule") {
  cr::virtual_buffer<int> grown(count);
  write_slowly(grown, 3);
  grown.resize(page + 1, cr::uninitialized);
  cr::launch<1, 32>(second, support::quick_copy, grown.subspan(0, count), result);
  CHECK(support::all_are(result.to_vector(), 3));

  write_slowly(grown.subspan(0, count), 4);
  cr::launch<1, 32>(second, support::slow_copy, grown.subspan(0, count), result);
  const cr::device_span<int> stale = grown;
  grown = {};
  CHECK(support::all_are(result.to_vector(), 4));
  CHECK_REFUSED((cr::launch<1, 32>(support::add_to_each<int>, stale, 1)), "has been freed");
}

__global__ void wait_for(cr::device_span<volatile int> flag) {
  while (flag[0] == 0) __nanosleep(1000);
}

TEST_CASE("growth does not wait for another stream") {
  const cr::stream other(cr::non_blocking);
  cr::pinned_buffer<int> flag(1);
  cr::virtual_buffer<int> cells(1);
  cr::launch<1, 1>(other, wait_for, cr::unordered(flag));
  cells.resize(5 * page);
  cells.append(cells.subspan(0, 10));
  CHECK(!other.is_done());
  *static_cast<volatile int*>(&support::peek(flag)) = 1;
  other.synchronize();
}

TEST_CASE("shrinking gives pages back, and refuses older views") {
  cr::virtual_buffer<int> cells(10, 1);
  cells.resize(20 * page);
  const cr::device_span<int> whole = cells;
  const std::size_t before = free_bytes();
  cells.resize(10);
  cells.shrink_to_fit();
  CHECK((cells.capacity() == page && free_bytes() >= before + (18 * page * sizeof(int))));
  CHECK(cells.to_vector() == std::vector(10, 1));
  CHECK_REFUSED((cr::launch<1, 32>(support::add_to_each<int>, whole, 1)), "has been freed");
}

TEST_CASE("growth that does not fit changes nothing") {
  cr::virtual_buffer<char> cells{1, 2};
  const std::size_t before = free_bytes();
  CHECK_SAYS(cr::out_of_memory, cells.resize(std::size_t{1} << 45), "allocating 35184372088832 bytes", "bytes free of");
  CHECK((cells.to_vector() == std::vector<char>{1, 2} && free_bytes() == before));
  CHECK_REFUSED(cr::capture([&](cr::stream_ref /*on*/) { cells.reserve(1 << 23); }), "capture");
}

TEST_CASE("check takes the driver's results") {
  cr::check(CUDA_SUCCESS);
  CHECK_SAYS(cr::error, cr::check(CUDA_ERROR_INVALID_VALUE), "invalid argument [CUDA_ERROR_INVALID_VALUE]");
  CHECK_SAYS(cr::error, cr::check(CUDA_ERROR_INVALID_VALUE), support::at_line(__LINE__));
  CHECK_SAYS(cr::out_of_memory, cr::check(CUDA_ERROR_OUT_OF_MEMORY), "CUDA_ERROR_OUT_OF_MEMORY");
}

}  // namespace virtual_buffer_test
