#include <algorithm>
#include <climits>
#include <cstdint>
#include <vector>

#include "support/support.cuh"

namespace core_test {

using cr::launch_problem;
using cr::validate_launch;

static_assert(cr::is_valid_launch(dim3{2147483647, 65535}, 1024) && cr::is_valid_launch(1, dim3{4, 4, 64}));
static_assert(cr::shape{3, 4, 5}.size() == 60 && cr::shape{3, 4}.contains({2, 3}) && !cr::shape{3, 4}.contains({3, 0}));
static_assert(cr::block<16, 8>::size == 128 && cr::narrow<char>(65LL) == 'A');
static_assert(cr::index_calculator{4, 5}.flat(3, 4) == 19);

TEST_CASE("the validator names the first broken rule") {
  CHECK(validate_launch(1, 1024) == launch_problem::none);
  CHECK(validate_launch(1, 1025) == launch_problem::block_too_large);
  CHECK(validate_launch(1, {32, 32, 2}) == launch_problem::block_too_large);
  CHECK(validate_launch(1, {1ULL << 32, 1ULL << 32}) == launch_problem::block_too_large);
  CHECK(validate_launch(1, {1, 1, 65}) == launch_problem::block_too_deep);
  CHECK(validate_launch(1U << 31, 1) == launch_problem::grid_too_wide);
  CHECK(validate_launch({1, 65536}, 1) == launch_problem::grid_too_tall);
  CHECK(validate_launch({1, 1, 65536}, 1) == launch_problem::grid_too_tall);
  CHECK(validate_launch({1, 0}, 1) == launch_problem::empty_dimension);
  CHECK(validate_launch(1, -1) == launch_problem::empty_dimension);
  CHECK(validate_launch({INT_MAX, 65535, 65535}, 2) == launch_problem::none);
  CHECK(validate_launch({INT_MAX, 65535, 65535}, 3) == launch_problem::too_many_threads);
}

TEST_CASE("narrow keeps a value or names it and the range") {
  CHECK(cr::narrow<int>(std::size_t{INT_MAX}) == INT_MAX);
  CHECK(cr::narrow<std::int8_t>(-128) == -128);
  CHECK_REFUSED(cr::narrow<int>(std::size_t{INT_MAX} + 1), "2147483648 is outside -2147483648 to 2147483647");
  CHECK_REFUSED(cr::narrow<std::uint64_t>(-1), "-1 is outside 0 to 18446744073709551615", support::at_line(__LINE__));
  CHECK_REFUSED(cr::narrow<std::int64_t>(UINT64_MAX), "18446744073709551615 is outside -9223372036854775808");
}

TEST_CASE("the flat index is a bijection, and locate inverts it") {
  support::generator random(1);
  for (int round = 0; round < 100; ++round) {
    const auto side = [&] { return static_cast<unsigned>(random.between(1, 4)); };
    const dim3 grid{side(), side(), side()};
    const dim3 block{side(), side(), side()};
    const cr::index_calculator threads{grid, block};
    std::vector<int> hits(threads.size());
    bool inverts = true;
    for (unsigned b = 0; b < grid.x * grid.y * grid.z; ++b) {
      for (unsigned t = 0; t < block.x * block.y * block.z; ++t) {
        const cr::index3 which_block{b % grid.x, b / grid.x % grid.y, b / grid.x / grid.y};
        const cr::index3 which_thread{t % block.x, t / block.x % block.y, t / block.x / block.y};
        const std::size_t flat = threads.flat(which_block, which_thread);
        ++hits.at(flat);
        inverts = inverts && threads.locate(flat).block == which_block && threads.locate(flat).thread == which_thread;
      }
    }
    CHECK(inverts);
    CHECK(std::all_of(hits.begin(), hits.end(), [](int count) { return count == 1; }));
  }
}

TEST_CASE("indices run along the whole grid's rows, in 64 bits") {
  CHECK(cr::index_calculator{dim3{2, 2}, dim3{16, 16}}.flat({1, 0}, {0, 1}) == 48);
  const cr::index_calculator huge{{INT_MAX, 65535}, 1024};
  CHECK(huge.size() == std::uint64_t{INT_MAX} * 65535 * 1024);
  CHECK(huge.flat({INT_MAX - 1, 65534}, 1023) == huge.size() - 1);
  CHECK(huge.locate(huge.size() - 1).block == cr::index3{INT_MAX - 1, 65534});
}

TEST_CASE("the calculator refuses what it cannot number") {
  CHECK_REFUSED(cr::index_calculator({INT_MAX, 65535, 65535}, 1024), "2147483647 x 65535 x 65535", "2^64");
  CHECK_REFUSED(cr::index_calculator(0, 1), "at least 1");
  const cr::index_calculator threads{4, 5};
  CHECK_REFUSED(threads.flat((1ULL << 32) + 1, 0), "is outside");
  CHECK_REFUSED(threads.locate(20), "(20) is outside 20");
  CHECK_REFUSED(threads.flat(4, 0), "block (4, 0, 0) is outside 4 x 1 x 1");
  CHECK_REFUSED(threads.flat(0, {0, 1}), "thread (0, 1, 0) is outside 5 x 1 x 1");
}

TEST_CASE("check throws the code and the place") {
  cr::check(cudaSuccess);
  CHECK_THROWS_AS(cr::check(cudaErrorMemoryAllocation), cr::out_of_memory);
  CHECK_SAYS(cr::error, cr::check(cudaErrorInvalidValue), "invalid argument", "cudaErrorInvalidValue");
  unsigned line = 0;
  try {
    line = __LINE__ + 1;
    cr::check(cudaErrorIllegalAddress);
    FAIL("nothing was thrown");
  } catch (const cr::error& failure) {
    CHECK(failure.code() == cudaErrorIllegalAddress);
    CHECK(failure.where().line() == line);
    CHECK(support::contains(failure.what(), "every later call fails"));
  }
}

TEST_CASE("exactly the documented codes are sticky") {
  std::vector<int> sticky;
  for (int code = 0; code < 1000; ++code) {
    if (cr::error(static_cast<cudaError_t>(code), "").is_sticky()) sticky.push_back(code);
  }
  CHECK(sticky == std::vector{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911});
}

TEST_CASE("our own failure leaves the last-error slot clear") {
  CHECK_SAYS(cr::out_of_memory, cr::device_buffer<char>(1ULL << 50), "1125899906842624 bytes", "bytes free of");
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  cr::device_buffer<int> cells(1);
  cr::launch<1, 1>(support::add_to_each<int>, cells, 7);
  CHECK(cells.to_vector()[0] == 7);
}

TEST_CASE("somebody else's error is neither blamed on us nor erased") {
  cr::device_buffer<int> cells(1);
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 1ULL << 50) == cudaErrorMemoryAllocation);
  cr::launch(cr::config<1, 1>().shared<char>(60'000), support::add_to_each<int>, cells, 7);
  CHECK(cr::device_buffer<int>(cells.span()).to_vector()[0] == 7);
  CHECK(cudaGetLastError() == cudaErrorMemoryAllocation);
}

}  // namespace core_test
