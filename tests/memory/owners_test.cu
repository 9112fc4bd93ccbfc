#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/raw.cuh"

namespace owners_test {

template <class... Owners>
constexpr bool are_move_only = ((!std::is_copy_constructible_v<Owners> && !std::is_constructible_v<Owners, Owners&> &&
                                 std::is_nothrow_move_constructible_v<Owners> &&
                                 std::is_nothrow_move_assignable_v<Owners> && std::is_nothrow_destructible_v<Owners>) &&
                                ...);
static_assert(are_move_only<cr::device_buffer<int>, cr::managed_buffer<int>, cr::pinned_buffer<int>,
                            cr::device_value<int>, cr::pitched_buffer<int, 2>, cr::stream_buffer<int>, cr::memory_pool,
                            cr::stream, cr::event, cr::graph>);
static_assert(std::is_same_v<decltype(cr::device_buffer(std::vector<short>())), cr::device_buffer<short>>);

#define BUFFER_KINDS cr::device_buffer<int>, cr::managed_buffer<int>, cr::pinned_buffer<int>

TEST_CASE_TEMPLATE("constructors read as std::vector's do", Buffer, BUFFER_KINDS) {
  CHECK(Buffer(3, 5).to_vector() == std::vector{5, 5, 5});
  CHECK(Buffer(3).to_vector() == std::vector{0, 0, 0});
  CHECK(Buffer{3}.to_vector() == std::vector{3});
  CHECK(Buffer{3, 5}.to_vector() == std::vector{3, 5});
  CHECK(Buffer(std::array<int, 2>{1, 2}).to_vector() == std::vector{1, 2});
  const int grid[2][2] = {{1, 2}, {3, 4}};
  CHECK(Buffer(grid).to_vector() == std::vector{1, 2, 3, 4});
  CHECK(Buffer(7, cr::uninitialized).size_bytes() == 28);
}

TEST_CASE_TEMPLATE("no elements make a valid, empty buffer", Buffer, BUFFER_KINDS) {
  Buffer none(0), other;
  CHECK((none.empty() && none.data() == nullptr && none.device_index() == -1));
  cr::memcpy(none, other);
  cr::fill(none, 1);
  CHECK(none.clone().to_vector().empty());
  CHECK(Buffer::adopt(nullptr, 0).empty());
}

TEST_CASE_TEMPLATE("a bad count is refused", Buffer, BUFFER_KINDS) {
  CHECK_REFUSED(Buffer(-1), "a count of -1", support::at_line(__LINE__));
  CHECK_REFUSED(Buffer(SIZE_MAX / 2, 1), "outside 0 to 2305843009213693951");
  CHECK_REFUSED(cr::device_buffer<double>((1ULL << 61) + 1), "2305843009213693953 elements of 8 bytes");
}

TEST_CASE_TEMPLATE("memory moves with its owner", Buffer, BUFFER_KINDS) {
  Buffer first{1, 2}, second{3};
  const int* const memory = first.data();
  const Buffer copy = first.clone();
  swap(first, second);
  first = std::move(second);
  Buffer& same = first;
  first = std::move(same);
  CHECK((first.data() == memory && copy.data() != memory));
  CHECK(second.empty());  // NOLINT(bugprone-use-after-move): that is the promise.

  int* const released = first.release();
  CHECK((first.empty() && first.data() == nullptr));
  CHECK(Buffer::adopt(released, 2).to_vector() == copy.to_vector());
}

TEST_CASE("adopt refuses memory of another kind") {
  cr::managed_buffer<int> managed(1);
  int local = 0;
  CHECK_REFUSED(cr::device_buffer<int>::adopt(managed.data(), 1), "as device memory: it is managed memory");
  CHECK_REFUSED(cr::pinned_buffer<int>::adopt(&local, 1), "as pinned memory: it is ordinary host memory");
}

struct no_default {
  explicit no_default(int given) : value(given) {}
  int value;
};

TEST_CASE("elements need only be trivially copyable") {
  CHECK(cr::device_buffer<bool>{true, false, true}.to_vector() == std::vector{true, false, true});
  CHECK(cr::device_buffer<no_default>(2, no_default(4)).to_vector()[1].value == 4);
  CHECK(cr::device_value<no_default>(no_default(6)).get().value == 6);
}

TEST_CASE("a device_value holds one element") {
  cr::device_value<double> value;
  CHECK(value.get() == 0);
  value.set(2.5);
  const cr::device_value<double> moved = std::move(value);
  CHECK(moved.get() == 2.5);
  CHECK_REFUSED(value.get(), "0 elements into 1");  // NOLINT(bugprone-use-after-move): that is the point.
}

TEST_CASE("a managed buffer takes every hint, and keeps its values") {
  cr::managed_buffer<int> cells{1, 2};
  const auto after = [&](cr::advice hint, cudaMemRangeAttribute which) {
    int value = 99;
    cells.advise(hint);
    cr::check(cudaMemRangeGetAttribute(&value, sizeof value, which, cells.data(), cells.size_bytes()));
    return value;
  };
  const int device = cells.device_index();
  CHECK(after(cr::advice::read_mostly, cudaMemRangeAttributeReadMostly) == 1);
  CHECK(after(cr::advice::prefer_device, cudaMemRangeAttributePreferredLocation) == device);
  CHECK(after(cr::advice::prefer_host, cudaMemRangeAttributePreferredLocation) == cudaCpuDeviceId);
  CHECK(after(cr::advice::accessed_by_device, cudaMemRangeAttributeAccessedBy) == device);
  CHECK(after(cr::advice::none, cudaMemRangeAttributeReadMostly) == 0);
  CHECK(after(cr::advice::none, cudaMemRangeAttributePreferredLocation) == cudaInvalidDeviceId);
  CHECK(after(cr::advice::accessed_by_host, cudaMemRangeAttributeAccessedBy) == cudaCpuDeviceId);
  CHECK(after(cr::advice::none, cudaMemRangeAttributeAccessedBy) == cudaInvalidDeviceId);
  const cr::stream stream;
  cells.prefetch_to_device_async(stream);
  cr::launch<1, 2>(stream, support::add_to_each<int>, cells, 10);
  cells.prefetch_to_host_async(stream);
  stream.synchronize();
  CHECK((cells[0] == 11 && std::as_const(cells)[1] == 12));
  cr::managed_buffer<int>().prefetch_to_device();
}

using raw::type_of;

TEST_CASE("scoped_pin pins for its scope") {
  std::vector<int> values(100'000, 1);
  {
    cr::scoped_pin pin(values);
    const cr::scoped_pin moved = std::move(pin);
    CHECK(type_of(values.data()) == cudaMemoryTypeHost);
    CHECK_SAYS(cr::error, cr::scoped_pin(values), "pinning a range", "cudaErrorHostMemoryAlreadyRegistered");
  }
  CHECK(type_of(values.data()) == cudaMemoryTypeUnregistered);
}

TEST_CASE("a pool keeps its memory until it is trimmed") {
  const cr::stream stream;
  const cr::memory_pool pool;
  constexpr std::size_t bytes = 4 << 20;
  {
    cr::stream_buffer<char> first(stream, bytes, pool), none(stream, 0, pool);
    none = std::move(first);
    CHECK((none.size() == bytes && pool.usage().used_bytes == bytes));
  }
  stream.synchronize();
  CHECK(pool.usage().used_bytes == 0);
  CHECK(pool.usage().peak_used_bytes == bytes);
  CHECK(pool.usage().reserved_bytes >= bytes);
  pool.trim();
  CHECK(pool.usage().reserved_bytes == 0);

  CHECK_REFUSED(cr::stream_buffer<int>(stream, -1), "a count of -1");
  CHECK_SAYS(cr::out_of_memory, cr::stream_buffer<char>(stream, 1ULL << 44, pool), "17592186044416 bytes");
}

TEST_CASE("a stream_buffer keeps its stream and pool alive") {
  const support::failure_log failures;
  {
    cr::stream_buffer<int> survivor;
    {
      const cr::stream stream(cr::non_blocking);
      const cr::memory_pool pool;
      survivor = cr::stream_buffer<int>(stream, 3, pool);
    }
    cr::fill_async(survivor.stream(), survivor, 4);
    CHECK(survivor.to_vector() == std::vector{4, 4, 4});
  }
  CHECK(support::failure_log::seen.empty());
}

TEST_CASE("a pool takes and gives a native handle") {
  cr::memory_pool pool;
  cudaMemPool_t handle = pool.release();
  CHECK_REFUSED(pool.usage(), "pool is empty");
  CHECK_REFUSED(cr::stream_buffer<int>(cr::stream_ref(), 1, pool), "pool is empty");
  CHECK(cr::memory_pool::adopt(handle).get() == handle);
}

struct settings {
  int scale;
  float offset;
};
__constant__ int table[2][3];
__device__ settings current_settings;

__global__ void use_symbols() { current_settings.scale *= table[1][2]; }

TEST_CASE("symbols are typed and sized") {
  cr::memcpy(cr::symbol(table), std::array{1, 2, 3, 4, 5, 6});
  cr::write_symbol(current_settings, {7, 0.5F});
  cr::launch<1, 1>(use_symbols);
  CHECK(cr::read_symbol(current_settings).scale == 42);
  CHECK(cr::to_vector(cr::symbol(table).subspan(1, 2)) == std::vector{2, 3});
  CHECK_REFUSED(cr::memcpy(cr::symbol(table), std::vector<int>(7)), "7 elements into 6");
  int local = 0;
  CHECK_SAYS(cr::error, cr::symbol(local), "not a __constant__ or __device__ variable");
}

}  // namespace owners_test
