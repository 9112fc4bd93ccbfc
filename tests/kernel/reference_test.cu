// The programs that CUDA courses teach first.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "kernels/device_function.cuh"
#include "kernels/grid_sync.cuh"
#include "kernels/hello.cuh"
#include "kernels/reverse.cuh"
#include "kernels/scalar_result.cuh"
#include "kernels/shared_atomic_add.cuh"
#include "kernels/thread_ranks.cuh"
#include "kernels/vector_add.cuh"
#include "support/support.cuh"

namespace reference_test {

template <class T>
std::vector<T> host_sum(std::vector<T> a, const std::vector<T>& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += b[i];
  return a;
}

TEST_CASE("hello: one line per thread") {
  std::FILE* const captured = std::tmpfile();
  REQUIRE(std::fflush(stdout) == 0);
  const int terminal = dup(STDOUT_FILENO);
  dup2(fileno(captured), STDOUT_FILENO);
  cr::launch<3, 4>(hello);
  cr::synchronize();
  const int flushed = std::fflush(stdout);
  dup2(terminal, STDOUT_FILENO);
  close(terminal);
  REQUIRE((flushed | std::fseek(captured, 0, SEEK_SET)) == 0);

  std::multiset<std::string> lines;
  std::multiset<std::string> wanted;
  for (char line[80]; std::fgets(line, sizeof line, captured) != nullptr;) lines.insert(line);
  for (int i = 0; i < 12; ++i) {
    wanted.insert("hello from block " + std::to_string(i / 4) + ", thread " + std::to_string(i % 4) + "\n");
  }
  CHECK(lines == wanted);
  CHECK(std::fclose(captured) == 0);
}

TEST_CASE_TEMPLATE("vector add", Buffer, cr::device_buffer<float>, cr::managed_buffer<float>) {
  Buffer a{10, 20, 30, 40}, b{1, 2, 3, 4}, sum(4);
  cr::launch<2, 2>(add, a, b, sum);
  CHECK(sum.to_vector() == std::vector<float>{11, 22, 33, 44});

  const int million = 1'000'000;
  Buffer ones(million, 1.0F), twos(million, 2.0F), threes(million);
  cr::launch(cr::cover<256>(million), add, ones, twos, threes);
  CHECK(threes.to_vector() == std::vector<float>(million, 3));

  support::generator random(2);
  for (const std::size_t n : {0U, 1U, 997U, 1000U}) {
    const auto left = random.values<float>(n);
    const auto right = random.values<float>(n);
    Buffer x(left), y(right), padded(1024, -1.0F);
    CHECK(cr::cover<256>(n).grid().x == (n < 2 ? n : 4));
    cr::launch(cr::cover<256>(n), add, x, y, padded.subspan(0, n));
    std::vector<float> wanted = host_sum(left, right);
    wanted.resize(1024, -1);
    CHECK(padded.to_vector() == wanted);
  }
}

TEST_CASE("vector add: managed memory filled and read by the host") {
  for (const bool prefetch : {false, true}) {
    support::generator random(3);
    const auto left = random.values<float>(100'000);
    const auto right = random.values<float>(left.size());
    cr::managed_buffer<float> a(left.size()), b(left.size()), sum(left.size());
    std::copy(left.begin(), left.end(), a.begin());
    std::copy(right.begin(), right.end(), b.begin());
    if (prefetch) a.prefetch_to_device(), b.prefetch_to_device();
    cr::launch(cr::cover<256>(sum.size()), add, a, b, sum);
    prefetch ? sum.prefetch_to_host() : cr::synchronize();
    CHECK(std::vector(sum.begin(), sum.end()) == host_sum(left, right));
  }
}

TEST_CASE_TEMPLATE("vector add: pointer kernels launch unchanged", T, float, int) {
  support::generator random(4);
  const auto left = random.values<T>(1000);
  const auto right = random.values<T>(1000);
  cr::device_buffer<T> a(left), b(right), sum(1000);
  cr::launch(cr::cover<256>(1000), add_pointers<T>, a, b, sum, 1000);
  CHECK(sum.to_vector() == host_sum(left, right));
}

TEST_CASE("vector add: with no guard") {
  support::generator random(5);
  const auto left = random.values<float>(256);
  const auto right = random.values<float>(256);
  cr::device_buffer<float> a(left), b(right), sum(256);
  cr::launch<1, 256>(add_unguarded, a, b, sum);
  CHECK(sum.to_vector() == host_sum(left, right));
}

TEST_CASE("vector add: 16 bytes at a time, at every alignment and tail") {
  support::generator random(6);
  const auto left = random.values<float>(64);
  const auto right = random.values<float>(64);
  cr::device_buffer<float> a(left), b(right), sum(64);
  for (std::size_t offsets = 0; offsets < 64; ++offsets) {
    const std::size_t in_a = offsets % 4, in_b = offsets / 4 % 4, in_sum = offsets / 16;
    for (const std::size_t n : {0U, 1U, 3U, 4U, 5U, 38U}) {
      cr::fill(sum, -1);
      cr::launch(cr::cover<4>(cr::wide_count<float>(n)), add_wide, a.subspan(in_a, n), b.subspan(in_b, n),
                 sum.subspan(in_sum, n));
      std::vector<float> wanted(64, -1);
      for (std::size_t i = 0; i < n; ++i) wanted[in_sum + i] = left[in_a + i] + right[in_b + i];
      REQUIRE(sum.to_vector() == wanted);
    }
  }
}

TEST_CASE("device functions agree with the host") {
  std::vector<int> values = support::generator(7).values<int>(1000);
  cr::device_buffer<int> on_device(values);
  cr::launch<3, 32>(apply_helpers, on_device);
  for (int& value : values) value = square(value) + 1;
  CHECK(on_device.to_vector() == values);
}

template <int Rank>
bool holds_each_rank_once(cr::launch_config<> shape) {
  std::vector<std::size_t> wanted(shape.grid().size() * shape.block().size());
  std::iota(wanted.begin(), wanted.end(), 0);
  cr::device_buffer<std::size_t> ranks(wanted.size(), SIZE_MAX);
  cr::launch(shape, store_ranks<Rank>, ranks);
  return ranks.to_vector() == wanted;
}

TEST_CASE("thread ranks") {
  CHECK(holds_each_rank_once<1>(cr::config<4, 5>()));
  CHECK(holds_each_rank_once<1>(cr::config<4, 256>()));
  CHECK(holds_each_rank_once<2>(cr::config<dim3{2, 2}, dim3{16, 16}>()));
  CHECK(holds_each_rank_once<3>(cr::config<dim3{2, 2, 2}, dim3{4, 4, 4}>()));
  CHECK(holds_each_rank_once<2>(cr::config({2, 3}, {5, 7})));
  CHECK(holds_each_rank_once<3>(cr::config({2, 3, 4}, {5, 6, 7})));
}

TEST_CASE("a scalar result, three ways") {
  cr::managed_buffer<int> managed(1);
  cr::device_value<int> value;
  cr::launch<1, 1>(add_scalars, 2, 3, managed);
  cr::launch<1, 1>(add_scalars, 2, 3, value);
  cr::launch<1, 1>(add_into_global, 2, 3);
  CHECK(value.get() == 5);
  CHECK(managed[0] == 5);
  CHECK(+managed_sum == 5);

  int local = 0;
  if (!cr::device::current().properties().pageable_memory_access) {
    CHECK_REFUSED((cr::launch<1, 1>(add_scalars, 2, 3, &local)), "add_scalars", "argument 3", "cannot reach");
  }
  cr::launch<1, 1>(add_scalars, 4, 3, &managed_sum);
  cr::synchronize();
  CHECK(+managed_sum == 7);
}

TEST_CASE("reverse") {
  cr::device_buffer<int> four{10, 20, 30, 40};
  cr::launch<1, 4>(reverse, four);
  CHECK(four.to_vector() == std::vector{40, 30, 20, 10});

  support::generator random(8);
  for (std::size_t n = 1; n <= 64; ++n) {
    const auto values = random.values<int>(n);
    cr::device_buffer<int> through_static(values), through_dynamic(values);
    cr::launch(cr::config(1, n), reverse, through_static);
    cr::launch(cr::config(1, n).shared<int>(n), reverse_dynamic, through_dynamic);
    CHECK(through_static.to_vector() == std::vector(values.rbegin(), values.rend()));
    CHECK(through_dynamic.to_vector() == std::vector(values.rbegin(), values.rend()));
  }
}

TEST_CASE("shared atomic add") {
  const auto values = support::generator(9).values<std::uint32_t>(32);
  cr::device_buffer<std::uint32_t> cells(values);
  cr::launch<1, dim3{4, 8}>(increment_cells, cr::device_view(cells, cr::shape{4, 8}));
  CHECK(cells.to_vector() == host_sum(values, std::vector<std::uint32_t>(32, 1)));

  cr::device_value<std::uint32_t> total(10);
  cr::launch<1, dim3{4, 8}>(count_threads, total);
  CHECK(total.get() == 42);
}

TEST_CASE("grid sync") {
  const auto values = support::generator(10).values<int>(300'007);
  cr::device_buffer<int> mirrored(values), scratch(values.size());
  const auto everything = cr::resident<128>(square_and_mirror).cooperative();
  cr::launch(everything, square_and_mirror, mirrored, scratch);
  std::vector<int> wanted(values.rbegin(), values.rend());
  for (int& value : wanted) value *= value;
  CHECK(mirrored.to_vector() == wanted);

  const std::size_t most = everything.grid().x;
  CHECK_REFUSED(cr::launch(cr::config(most + 1, 128).cooperative(), square_and_mirror, mirrored, scratch),
                "square_and_mirror", "the largest that fits has " + std::to_string(most) + " blocks");
}

}  // namespace reference_test
