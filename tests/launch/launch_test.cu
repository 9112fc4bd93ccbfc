#include <cooperative_groups.h>

#include <array>
#include <climits>
#include <cstdint>
#include <string>
#include <vector>

#include "support/support.cuh"

namespace launch_test {

__global__ void count(int* threads) { atomicAdd(threads, 1); }

template <class Config>
int threads_of(const Config& config) {
  cr::device_value<int> threads;
  cr::launch(config, count, threads);
  return threads.get();
}

TEST_CASE("every form launches its shape") {
  const cr::stream stream;
  cr::device_value<int> threads;
  cr::launch<4, 5>(count, threads);
  cr::launch<dim3{2, 3}, dim3{2, 2, 2}>(stream, count, threads);
  cr::launch<1, 1>(stream.get(), count, threads);
  CHECK(threads.get() == 69);
  CHECK(threads_of(cr::config<3, 7>()) == 21);
  CHECK(threads_of(cr::config(dim3(2, 2), 3)) == 12);
  CHECK(threads_of(cr::cover<32>(33)) == 64);
  CHECK(threads_of(cr::cover<dim3{4, 2}>(cr::shape{5, 3})) == 32);
  CHECK(threads_of(cr::cover<dim3{2, 2, 2}>(cr::shape{1, 3, 5})) == 48);
  CHECK(threads_of(cr::cover<32>(0)) == 0);
  CHECK(threads_of(cr::cover<dim3{4, 2}>(cr::shape{5, 0})) == 0);
}

TEST_CASE("a bad run-time shape is refused with the kernel, the shape, the rule and the line") {
  CHECK_REFUSED(threads_of(cr::config(1, 1025)), "launch_test::count(int*) with grid 1, block 1025", "at most 1024");
  CHECK_REFUSED(threads_of(cr::config(1, {32, 32, 2})), "32 x 32 x 2", support::at_line(__LINE__));
  CHECK_REFUSED(threads_of(cr::config(1, {1, 1, 65})), "at most 64");
  CHECK_REFUSED(threads_of(cr::config({1, 65536}, 1)), "1 x 65536", "at most 65535");
  CHECK_REFUSED(threads_of(cr::config(1ULL << 32, 1)), "grid 4294967296", "at most 2147483647");
  CHECK_REFUSED(threads_of(cr::config((1ULL << 32) + 1, 1)), "grid 4294967297");
  CHECK_REFUSED(threads_of(cr::config(0, 1)), "at least 1");
  CHECK_REFUSED(threads_of(cr::config(1, -1)), "block -1");
  CHECK_REFUSED(threads_of(cr::config({INT_MAX, 65535, 65535}, 4)), "2^64");
  CHECK_REFUSED(threads_of(cr::cover<256>(-1)), "grid -1");
  CHECK_REFUSED(threads_of(cr::cover<8>(cr::shape{-1, 0})), "grid -1 x 0");
  CHECK_REFUSED(threads_of(cr::cover<1>(1ULL << 31)), "grid 2147483648");
}

__global__ void tiled(cr::block<16, 16> block, unsigned* size) {
  if (cr::global_index<2>() == 0) *size = block.size;
}

TEST_CASE("a kernel's declared block is supplied, and any other refused") {
  cr::device_value<unsigned> size;
  cr::launch(cr::config(1, {16, 16}), tiled, size);
  CHECK(size.get() == 256);
  CHECK_REFUSED(cr::launch(cr::config(1, {32, 8}), tiled, size), "block 32 x 8", "declares a block of 16 x 16");
}

enum class colour : std::uint8_t { red = 3 };
enum plain_enum : std::uint8_t { seven = 7 };
struct point {
  int x, y;
};

__global__ void take_values(std::size_t size, int number, double real, colour hue, point at,
                            std::array<int, 2> /*pair*/, const float* none, const void* anything, double* sum) {
  *sum = static_cast<double>(size) + number + real + static_cast<int>(hue) + at.x + at.y + (none == nullptr ? 100 : 0) +
         (anything != nullptr ? 1000 : 0);
}

TEST_CASE("ordinary arguments need no casts, and a change of sign is checked") {
  cr::device_value<double> sum;
  const cr::device_buffer<char> bytes(1);
  const auto with = [&](auto size, auto number) {
    cr::launch<1, 1>(take_values, size, number, 0.5F, colour::red, point{10, 20}, std::array{0, 0}, nullptr, bytes,
                     sum);
    return sum.get();
  };
  CHECK(with(4, seven) == 1144.5);
  CHECK(with(4U, short{-1}) == 1136.5);
  CHECK_REFUSED(with(-1, 0), "take_values", "in argument 1, -1 is outside 0 to");
  CHECK_REFUSED(with(0, 1U << 31), "in argument 2, 2147483648 is outside");
}

__global__ void which(cr::device_span<float> /*cells*/, std::size_t /*count*/, int* chosen) { *chosen = 1; }
__global__ void which(cr::device_span<const int> /*cells*/, std::size_t /*count*/, int* chosen) { *chosen = 2; }
__global__ void which(const short* /*cells*/, int* chosen) { *chosen = 3; }
__global__ void which(const short* /*cells*/, int /*count*/, int* chosen) { *chosen = 4; }
__global__ void which(cr::block<2> /*block*/, cr::device_view<int, 2> cells) { cells[{threadIdx.x, 0}] = 5; }

template <class T>
__global__ void twice(cr::device_span<const T> in, cr::device_span<T> out) {
  out[0] = 2 * in[0];
}

template <class T>
__global__ void set_first(T* cells, std::size_t count) {
  cells[0] = static_cast<T>(count);
}

TEST_CASE("overloaded, template and function-pointer kernels launch without casts") {
  cr::device_buffer<float> floats{1.5F}, doubled(1);
  cr::device_buffer<int> ints(1);
  cr::device_buffer<short> shorts(1);
  cr::pitched_buffer<int, 2> plane({2, 1});
  cr::device_value<int> chosen;
  const cr::stream stream;
  cr::launch<1, 1>(which, floats, 1, chosen);
  CHECK(chosen.get() == 1);
  cr::launch<1, 1>(stream, which, ints, ints.size(), chosen);
  CHECK(chosen.get() == 2);
  cr::launch(cr::config(1, 1), which, shorts, chosen);
  CHECK(chosen.get() == 3);
  cr::launch(cr::cover<1>(1), which, shorts, 1, chosen);
  CHECK(chosen.get() == 4);
  cr::launch<1, 2>(which, plane);
  CHECK(plane.to_vector() == std::vector{5, 5});

  cr::launch<1, 1>(set_first, cr::unchecked(shorts.data()), std::size_t{4});
  CHECK(shorts.to_vector()[0] == 4);
  cr::launch<1, 1>(twice, floats, doubled);
  auto* const pointer = &twice<float>;
  cr::launch<1, 1>(pointer, doubled, floats);
  CHECK(floats.to_vector()[0] == 6);
}

__global__ void distance(const int* first, const int* last, std::ptrdiff_t* result) { *result = last - first; }

TEST_CASE("a raw pointer must be one that the device can reach") {
  cr::device_buffer<int> device(1 << 19);  // A whole 2 MiB page, so that its end lies in no allocation.
  cr::pinned_buffer<int> pinned(4);
  cr::managed_buffer<int> managed(4);
  std::vector<int> host(4);
  cr::device_value<std::ptrdiff_t> result;
  const auto between = [&](auto first, auto last) {
    cr::launch<1, 1>(distance, first, last, result);
    return result.get();
  };
  CHECK(between(device.data(), device.data() + device.size()) == 1 << 19);
  CHECK(between(pinned.begin(), pinned.end()) == 4);
  CHECK(between(managed.begin(), managed.end()) == 4);
  CHECK(between(static_cast<int*>(nullptr), nullptr) == 0);
  CHECK(between(cr::unchecked(host.data()), cr::unchecked(host.data() + 2)) == 2);
  if (!cr::device::current().properties().pageable_memory_access) {
    CHECK_REFUSED(between(device.data(), host.data()), "distance", "argument 2", "unchecked(pointer)");
  }
}

__global__ void both_kinds(std::size_t* bytes) {
  __shared__ volatile char fixed[20'000];
  fixed[threadIdx.x] = 1;
  const auto dynamic = cr::dynamic_shared<char>();
  dynamic[dynamic.size() - 1] = fixed[0];
  *bytes = dynamic.size();
}

TEST_CASE("shared memory is opted into, counting static bytes") {
  cr::device_value<std::size_t> seen;
  const auto with = [&](auto bytes) {
    cr::launch(cr::config<1, 1>().shared<char>(bytes), both_kinds, seen);
    return seen.get();
  };
  const std::size_t most = cr::device::current().properties().shared_bytes_per_block - 20'000;
  CHECK(with(100) == 100);
  CHECK(with(40'000) == 40'000);
  CHECK(with(most) == most);
  CHECK_REFUSED(with(most + 1), "both_kinds", std::to_string(most + 1) + " dynamic and 20000 static bytes");
  CHECK_REFUSED(with(-1), "-1 elements of 1 bytes");
  CHECK_REFUSED(threads_of(cr::config(1, 1).shared<double>(1ULL << 61)), "2305843009213693952 elements of 8 bytes");
}

TEST_CASE("occupancy sizes a launch") {
  const cr::device_properties gpu = cr::device::current().properties();
  const int all = gpu.multiprocessors * gpu.threads_per_multiprocessor;
  CHECK(threads_of(cr::resident<128>(count)) == all);
  CHECK(threads_of(cr::resident(count)) == all);
  CHECK(cr::resident<32>(count, gpu.shared_bytes_per_block).grid().x == static_cast<std::size_t>(gpu.multiprocessors));
  const auto covering = cr::cover(5000, count);
  CHECK(covering.block().x >= 128);
  CHECK(covering.grid().x == (5000 + covering.block().x - 1) / covering.block().x);
  CHECK(threads_of(covering) >= 5000);
}

__global__ void pass_round([[maybe_unused]] cr::device_span<unsigned> received) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#if defined(__CUDA_ARCH__) || defined(CURAIL_SIMULATOR)
  __shared__ unsigned own;
  const auto cluster = cooperative_groups::this_cluster();
  const auto next = static_cast<int>((cluster.block_rank() + 1) % cluster.num_blocks());
  own = cr::dynamic_shared<unsigned>()[0] = blockIdx.x;
  cluster.sync();
  received[blockIdx.x] =
      *cluster.map_shared_rank(&own, next) + *cluster.map_shared_rank(cr::dynamic_shared<unsigned>().data(), next);
  cluster.sync();
#endif
#endif
}

TEST_CASE("clusters") {
  cr::device_buffer<unsigned> received(6);
  const auto covering = cr::cover<1>(5).shared<unsigned>(1).cluster<3>();
  CHECK(covering.grid().x == 6);
  CHECK_REFUSED(threads_of(cr::config(5, 1).cluster<2>()), "multiple of the cluster, 2");
  CHECK_REFUSED(threads_of(cr::cover<4>(8).cluster<dim3{2, 2}>()), "multiple of the cluster, 2 x 2");
  if (cr::device::current().properties().cluster_launch) {
    cr::launch(covering, pass_round, received);
    CHECK(received.to_vector() == std::vector<unsigned>{2, 4, 0, 8, 10, 6});
  } else {
    CHECK_SAYS(cr::error, cr::launch(covering, pass_round, received), "no clusters");
  }
}

struct store_index {
  cr::device_span<std::size_t> cells;
  __device__ void operator()(std::size_t i) const { cells[i] += i; }
};

TEST_CASE("for_each visits each index or position once") {
  const cr::stream stream;
  cr::device_buffer<std::size_t> line(300);
  cr::for_each(line.size(), store_index{line});
  cr::for_each(stream, 0, store_index{line});
  const auto indices = line.to_vector();
  for (std::size_t i = 0; i < indices.size(); ++i) REQUIRE(indices[i] == i);

  cr::device_buffer<int> deep(cr::is_simulated ? 10 : 140'000);  // More slices than a grid has.
  const cr::device_view box(deep, cr::shape{2, 1, deep.size() / 2});
  cr::for_each(box.shape(), [=] __device__(cr::coord<3> at) { ++box[at]; });
  cr::for_each(stream, cr::shape{2, 1}, [=] __device__(cr::coord<2> at) { box[{at.x, at.y, 0}] += 10; });
  std::vector<int> wanted(deep.size(), 1);
  wanted[0] = wanted[1] = 11;
  CHECK(deep.to_vector() == wanted);
  CHECK_REFUSED(cr::for_each(-1, store_index{line}), "-1");
}

}  // namespace launch_test
